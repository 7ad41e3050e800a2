#include "conformance/cli/command.h"

#include <CLI/CLI.hpp>
#include <type_traits>
#include <utility>

#include "conformance/cli/large_stack.h"
#include "conformance/support/limit_options.h"
#include "reference/support/error.h"

namespace ptspec::cli {

Command Command::subcommand(const std::string& name, const std::string& summary,
                            const std::string& example) {
  app_.require_subcommand(1);
  return {*app_.add_subcommand(name, summary)->footer("Example:\n  " + example), chosen_};
}

template <class T>
Command& Command::option(const std::string& name, const std::string& placeholder, T& value,
                         const std::string& help, Need need) {
  CLI::Option* added = app_.add_option(name, value, help)->type_name(placeholder);
  added->required(need == Need::Required);
  if (need == Need::NotEmpty) {
    // CLI11 reads "{}" as no value too.
    added->check([](const std::string& text) {
      return text.empty() || text == "{}" ? "the value is empty" : "";
    });
  }
  // A repeated option takes one value each time, and so leaves the positionals alone.
  if (name.starts_with('-')) added->allow_extra_args(false);
  return *this;
}

#define PTSPEC_OPTION_TYPE(T)                                               \
  template Command& Command::option(const std::string&, const std::string&, \
                                    std::add_lvalue_reference_t<T>, const std::string&, Need)
PTSPEC_OPTION_TYPE(std::string);
PTSPEC_OPTION_TYPE(int);
PTSPEC_OPTION_TYPE(uint64_t);
PTSPEC_OPTION_TYPE(double);
PTSPEC_OPTION_TYPE(std::optional<std::string>);
PTSPEC_OPTION_TYPE(std::optional<uint64_t>);
PTSPEC_OPTION_TYPE(std::optional<double>);
PTSPEC_OPTION_TYPE(std::vector<std::string>);
#undef PTSPEC_OPTION_TYPE

Command& Command::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
  return *this;
}

Command& Command::heading(const std::string& text) {
  app_.option_defaults()->group(text);
  return *this;
}

void Command::action(std::function<int()> run) {
  const auto settings = std::make_shared<std::vector<std::string>>();
  option("--limit", "NAME=N", *settings,
         "Change a limit on what a file may cost; N may be 'none'. The names are " + limit_names());
  action_without_limits([settings, run = std::move(run)] {
    const LimitScope scope(parse_limit_options(*settings));
    return on_large_stack(run);
  });
}

void Command::action_without_limits(std::function<int()> run) {
  app_.callback([&chosen = chosen_, run = std::move(run)] { chosen = run; });
}

int Command::main(int argc, char** argv, void (*define)(Command&)) {
  CLI::App app("Test readers and writers of PyTorch checkpoints, and look into such files.",
               "ptspec");
  app.set_version_flag("--version", "ptspec " PTSPEC_VERSION);
  app.footer(
      "Run 'ptspec COMMAND --help' for a command's options and an example.\n\n"
      "Exit codes:\n"
      "  0  success\n"
      "  1  the file or the implementation under test is at fault\n"
      "  2  wrong usage, or a file could not be read or written");
#if CLI11_VERSION_MAJOR > 2 || CLI11_VERSION_MINOR >= 6
  // An example that is wrapped cannot be pasted.
  app.get_formatter()->enable_footer_formatting(false);
#endif
  std::function<int()> chosen;
  Command ptspec(app, chosen);
  define(ptspec);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::vector<std::string> unknown = app.remaining(true);
    const std::string cause =
        unknown.empty() ? error.what() : "did not expect '" + unknown[0] + "'";
    throw Error::usage(cause + "; see --help");
  }
  return chosen();
}

}  // namespace ptspec::cli
