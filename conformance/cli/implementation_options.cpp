#include "conformance/cli/implementation_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <thread>

#include "conformance/cli/progress.h"
#include "conformance/corpus/locate.h"
#include "conformance/runner/adapter/lines.h"
#include "conformance/support/limit_options.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

using runner::Implementation;
using runner::Role;

constexpr double kLongestSeconds = 1e7;

struct Declaration {
  const char* flag;
  bool Implementation::* member;
  std::optional<Role> role;
  const char* help;
};

constexpr auto kDeclarations = std::to_array<Declaration>({
    {"--long-lived", &Implementation::long_lived, std::nullopt,
     "Start the adapter once, and send it one request line for each case"},
    {"--widened-floats", &Implementation::widens_floats, Role::Reader,
     "The reader converts float16 and bfloat16 to float32"},
    {"--root-key", &Implementation::needs_root_key, Role::Reader,
     "The reader must be told the top-level key of the tensors; the key replaces {key} or is "
     "appended"},
    {"--tree", &Implementation::gives_tree, Role::Reader,
     "The reader also prints the values other than tensors, as a tree"},
    {"--parts", &Implementation::gives_parts, Role::Reader,
     "The reader also prints the parts of sparse and quantised tensors"},
    {"--objects", &Implementation::gives_objects, Role::Reader,
     "The reader also prints the tensors inside objects, such as modules"},
    {"--last-key", &Implementation::names_by_last_key, Role::Reader,
     "The reader names a tensor by its last key alone"},
    {"--flat", &Implementation::flat, Role::Writer,
     "Give the writer a flat list of named tensors instead of a description"},
});

// The shortest name that starts this very program from the caller's shell.
std::string own_name() {
  const std::filesystem::path program = own_program();
  const char* path = std::getenv("PATH");
  std::error_code absent;
  for (std::string_view rest = path == nullptr ? "" : path; !rest.empty();) {
    const auto candidate = std::filesystem::path(runner::take_until(rest, ":")) / "ptspec";
    if (!std::filesystem::exists(candidate, absent)) continue;
    if (std::filesystem::equivalent(candidate, program, absent)) return "ptspec";
    break;
  }
  const std::string nearby = program.lexically_relative(std::filesystem::current_path()).string();
  if (nearby.empty() || nearby.starts_with("..")) return program.string();
  return nearby.find('/') == std::string::npos ? "./" + nearby : nearby;
}

void add_features(std::string_view option, std::string_view word, const corpus::Corpus& corpus,
                  tags::Features& features) {
  std::vector<std::string_view> names;
  bool found = false;
  for (const corpus::FeatureTag& tag : corpus.features) {
    names.emplace_back(tag.name);
    if (word != tag.name && word != fmt::format("tier:{}", to_string(tag.tier))) continue;
    features.insert(tag.name);
    found = true;
  }
  if (found) return;
  throw Error::usage(
      fmt::format("{}: {} is not a feature; give tier:extended, tier:exotic, or any of {}", option,
                  repr(word), fmt::join(names, ", ")));
}

}  // namespace

std::filesystem::path own_program() {
  std::error_code unknown;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", unknown);
  return unknown ? corpus::executable_folder() / "ptspec" : program;
}

tags::Features features_in(std::string_view option, const std::vector<std::string>& lists,
                           const corpus::Corpus& corpus) {
  tags::Features features;
  for (std::string_view rest : lists) {
    while (!rest.empty()) {
      const std::string_view word = runner::take_until(rest, ", \t\r\n");
      if (!word.empty()) add_features(option, word, corpus, features);
    }
  }
  return features;
}

void ImplementationOptions::add_to(Command& command) {
  command.heading("The implementation")
      .option("--reader", "CMD", reader_,
              "The command of a reader's adapter; the file's path replaces {} or is appended",
              Need::NotEmpty)
      .option("--writer", "CMD", writer_,
              "The command of a writer's adapter; the input and output paths replace {} and {out}, "
              "or are appended",
              Need::NotEmpty)
      .option("--unsupported", "FEATURES", unsupported_,
              "Features whose files it may refuse, such as legacy,sparse,tier:exotic; see 'ptspec "
              "corpus list --features'")
      .option("--skips", "FEATURES", skipped_,
              "Features whose tensors the reader skips on purpose, with no error");
  for (const Declaration& each : kDeclarations) {
    command.flag(each.flag, declared_.*each.member, each.help);
  }
  command
      .option("--level", "LEVEL", level_,
              "What a writer's file must achieve: value (holds the same values), loads (torch.load "
              "also accepts it; the default) or bytes (equals torch's file)")
      .heading("Running")
      .option("--timeout", "SECONDS", timeout_,
              fmt::format("The time allowed for one case (default {}, and more for a large file)",
                          runner::kDefaultTimeout))
      .option("--time-limit", "SECONDS", time_limit_, "Start no new case after this time")
      .option("-j,--jobs", "N", jobs_,
              "How many cases to run in parallel (default: one for each core, up to 8)")
      .option("--corpus", "FOLDER", corpora_,
              "Use this corpus instead of the shipped one; may be repeated");
}

std::vector<corpus::Corpus> ImplementationOptions::open_corpora() const {
  std::vector<corpus::Corpus> corpora;
  for (const std::string& folder : corpora_) {
    if (folder.empty()) throw Error::usage("--corpus: the value is empty");
    corpora.push_back(corpus::open(std::filesystem::absolute(folder)));
  }
  if (corpora.empty()) corpora.push_back(corpus::open());
  return corpora;
}

corpus::Corpus ImplementationOptions::open_corpus() const { return open_corpora().front(); }

void ImplementationOptions::check_roles() const {
  if (reader_ && writer_) throw Error::usage("give --reader or --writer, not both");
  if (level_ && !writer_) throw Error::usage("--level needs --writer");
  if (!skipped_.empty() && !reader_) throw Error::usage("--skips needs --reader");
  for (const Declaration& each : kDeclarations) {
    if (!(declared_.*each.member)) continue;
    const bool is_ours_too = each.member == &Implementation::gives_objects;
    if ((!names_an_adapter() && !is_ours_too) ||
        each.role == (writer_ ? Role::Reader : Role::Writer)) {
      throw Error::usage(
          fmt::format("{} needs --{}", each.flag, name_of(each.role.value_or(Role::Reader))));
    }
  }
}

Implementation ImplementationOptions::implementation(const corpus::Corpus& corpus) const {
  check_roles();
  Implementation implementation = declared_;
  implementation.role = writer_ ? Role::Writer : Role::Reader;
  implementation.command = names_an_adapter() ? runner::split_words(writer_ ? *writer_ : *reader_)
                                              : runner::Words{own_program().string(), "tensors"};
  if (!names_an_adapter()) {
    implementation.long_lived = true;
    implementation.command.emplace_back("--long-lived");
    if (declared_.gives_objects) implementation.command.emplace_back("--objects");
    std::ranges::copy(limit_options(LimitScope::current()),
                      std::back_inserter(implementation.command));
  }
  implementation.timeout = timeout_;
  if (timeout_ && !(*timeout_ > 0 && *timeout_ <= kLongestSeconds)) {
    throw Error::usage("--timeout takes a number of seconds above 0, and up to ten million");
  }
  if (level_) {
    using runner::Level;
    implementation.level = runner::named<Level>(runner::kLevelNames, *level_).value_or(Level::None);
    if (implementation.level == Level::None) {
      throw Error::usage("--level takes value, loads or bytes, not " + repr(*level_));
    }
  }
  implementation.unsupported = features_in("--unsupported", unsupported_, corpus);
  implementation.skipped = features_in("--skips", skipped_, corpus);
  return implementation;
}

runner::Pace ImplementationOptions::pace() const {
  constexpr uint64_t kMostJobs = 256;
  runner::Pace pace{jobs_.value_or(std::clamp(std::thread::hardware_concurrency(), 1U, 8U))};
  if (pace.jobs == 0 || pace.jobs > kMostJobs) {
    throw Error::usage(fmt::format("--jobs takes a number from 1 to {}", kMostJobs));
  }
  if (!(time_limit_ >= 0)) throw Error::usage("--time-limit takes a number of seconds");
  if (time_limit_ > 0) pace.time_limit = time_limit_;
  if (is_terminal(STDERR_FILENO)) {
    pace.progress = [](size_t done, size_t total) { fmt::print(stderr, "{}/{}\r", done, total); };
  }
  return pace;
}

runner::Words ImplementationOptions::command_line(const std::string& subcommand) const {
  runner::Words words = {own_name(), subcommand};
  const auto add = [&](const char* option, const std::optional<std::string>& value) {
    if (value) words.insert(words.end(), {option, *value});
  };
  add("--reader", reader_);
  add("--writer", writer_);
  for (const Declaration& each : kDeclarations) {
    if (declared_.*each.member) words.emplace_back(each.flag);
  }
  for (const std::string& features : unsupported_) add("--unsupported", features);
  for (const std::string& features : skipped_) add("--skips", features);
  add("--level", level_);
  for (const std::string& folder : corpora_) add("--corpus", folder);
  if (timeout_) add("--timeout", fmt::to_string(*timeout_));
  return words;
}

runner::TerminalStyle terminal_style(bool verbose) {
  const char* plain = std::getenv("NO_COLOR");
  return {is_terminal(STDOUT_FILENO) && (plain == nullptr || *plain == '\0'), verbose};
}

void end_progress() {
  if (is_terminal(STDERR_FILENO)) std::fputs("\033[K", stderr);
}

}  // namespace ptspec::cli
