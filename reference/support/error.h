#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace ptspec {

// Where in a file something is: by bytes, by object, or both.
struct Place {
  std::optional<uint64_t> offset;
  std::string path;  // As Python would index it: ['model'][0]
};

// A departure from a rule of SPEC.md.
struct Finding {
  std::string rule;
  std::string message;  // The cause.
  Place place;
  std::string advice = {};  // The cure, where the finder knows one for this very fault.
  // Set when the cure is to repair the file and save it again: the changes to its profile, if any.
  std::optional<std::string> rewrite_with = {};

  std::string text() const { return advice.empty() ? message : message + "; " + advice; }
};

// For bytes that no writer can have meant.
Finding damage(std::string rule, std::string message, Place place = {});

// All that the library throws. what() reads "FILE: PLACE: CAUSE; ADVICE [RULE]".
class Error : public std::exception {
 public:
  enum class Kind {
    Invalid,     // The input breaks a rule.
    Limit,       // The input is past one of limits.h.
    Unsaveable,  // The profile's torch refuses this value, or would lose part of it.
    Io,          // A read or a write failed.
    Usage,       // The caller asked for something that makes no sense.
  };

  Error(Kind kind, Finding finding);

  static Error invalid(std::string rule, std::string message, Place place = {},
                       std::string advice = {});
  static Error damaged(std::string rule, std::string message, Place place = {});
  static Error truncated(const std::string& where, uint64_t offset);
  static Error limit(std::string message, Place place = {});
  static Error unsaveable(std::string rule, std::string message);
  static Error io(std::string message);
  static Error usage(std::string message);

  Kind kind() const { return kind_; }
  bool blames_input() const { return kind_ != Kind::Io && kind_ != Kind::Usage; }
  const Finding& finding() const { return finding_; }
  const std::string& file() const { return file_; }
  const char* what() const noexcept override { return text_.c_str(); }

  // Outer layers add what the thrower could not know. Each keeps a value that is already there.
  void set_file(const std::string& file);
  void set_place(const Place& place);
  void set_advice(std::string advice);

 private:
  void compose();

  Kind kind_;
  Finding finding_;
  std::string file_;
  std::string text_;
};

// Gives what `action` returns. An error that it throws names `file`, unless it names one already.
template <class Action>
auto about_file(const std::string& file, const Action& action) {
  try {
    return action();
  } catch (Error& error) {
    error.set_file(file);
    throw;
  }
}

}  // namespace ptspec
