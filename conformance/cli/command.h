#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace ptspec::cli {

inline constexpr int kExitFine = 0;
inline constexpr int kExitFault = 1;  // The file or the implementation is at fault.
inline constexpr int kExitUsage = 2;  // Wrong usage, or a failed read or write.

enum class Need : uint8_t {
  Optional,
  NotEmpty,  // Optional, but an empty value, as from an unset variable, does not mean left out.
  Required,
};

// A command and its options. It keeps CLI11, which is slow to compile, inside one source file.
class Command {
 public:
  Command subcommand(const std::string& name, const std::string& summary,
                     const std::string& example);

  // A name without dashes is positional. T is std::string, int, uint64_t, double, a std::optional
  // of std::string, uint64_t or double, or a std::vector of std::string. `value` must outlive the
  // parse.
  template <class T>
  Command& option(const std::string& name, const std::string& placeholder, T& value,
                  const std::string& help, Need need = Need::Optional);
  Command& flag(const std::string& name, bool& value, const std::string& help);

  // --help lists the options that are added from now on under this heading.
  Command& heading(const std::string& text);

  // What to do when this command is chosen. It gives the exit code, or throws Error. The first
  // adds the option --limit, and the second is for a command that reads no checkpoint.
  void action(std::function<int()> run);
  void action_without_limits(std::function<int()> run);

  // Parses the command line and runs the chosen command.
  static int main(int argc, char** argv, void (*define)(Command& ptspec));

 private:
  Command(CLI::App& app, std::function<int()>& chosen) : app_(app), chosen_(chosen) {}

  CLI::App& app_;
  std::function<int()>& chosen_;
};

}  // namespace ptspec::cli
