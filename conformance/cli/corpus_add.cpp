#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <set>

#include "conformance/cli/corpus.h"
#include "conformance/corpus/update.h"
#include "conformance/golden/add.h"
#include "conformance/runner/adapter/lines.h"
#include "conformance/runner/own_files.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

using corpus::Source;

std::string count_of_cases(size_t count) {
  return fmt::format("{} case{}", count, count == 1 ? "" : "s");
}

// Runs `change`, which writes nothing if it throws or gives errors, and says so in either event.
golden::Changes change_corpus(const std::string& folder,
                              const std::function<golden::Changes()>& change) {
  const std::string untouched = printable(folder) + " was left as it was";
  const runner::Supervisor supervisor;
  golden::Changes changes;
  try {
    changes = change();
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error::io(fmt::format("cannot write {}: {}; {}", printable(folder),
                                error.code().message(), untouched));
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    // After an interrupt the supervisor ends the process, so nobody else can tell.
    fmt::print(stderr, "ptspec: {}; {}\n", printable(error.what()), untouched);
    throw;
  }
  for (const std::string& line : changes.lines) fmt::print("{}\n", printable(line));
  std::fflush(stdout);
  for (const std::string& line : changes.warnings) fmt::print(stderr, "ptspec: {}\n", line);
  for (const std::string& line : changes.errors) fmt::print(stderr, "ptspec: {}\n", line);
  if (!changes.errors.empty()) fmt::print(stderr, "ptspec: {}\n", untouched);
  return changes;
}

// Shared by `add` and `random`.
struct AdditionOptions {
  std::string folder;
  golden::Addition addition;

  void add_to(Command& command, const std::string& topic) {
    addition.topic = topic;
    command
        .option("--topic", "WORD", addition.topic,
                fmt::format("The middle part of the ids, which are valid/WORD/NAME (default {})",
                            topic))
        .option("--note", "TEXT", addition.note,
                "What the cases are for; it is shown when one fails")
        .flag("--replace", addition.replace, "Replace existing cases of the same names");
  }

  int run() const {
    const auto changes = change_corpus(folder, [&] { return golden::add(folder, addition); });
    return changes.errors.empty() ? kExitFine : kExitFault;
  }
};

// A folder stands for the checkpoints in it, as it does for validate.
std::set<std::filesystem::path> checkpoints_at(const std::string& path) {
  if (!std::filesystem::is_directory(path)) return {path};
  std::set<std::filesystem::path> found;
  for (const corpus::MadeCase& made : runner::cases_of_files({path}).cases)
    found.insert(made.item.file);
  return found;
}

// shrink and explore write NAME.json and NAME.py beside NAME.pt, and people give all three.
bool is_companion(const std::filesystem::path& path, const std::set<std::filesystem::path>& all) {
  if (path.extension() != ".json" && path.extension() != ".py") return false;
  return std::ranges::any_of(all, [&](const std::filesystem::path& other) {
    return other.extension() != ".json" && other.extension() != ".py" &&
           std::filesystem::path(other).replace_extension(path.extension()) == path;
  });
}

struct CorpusAddOptions : AdditionOptions {
  std::vector<std::string> files;
  std::optional<std::string> name;
  std::optional<std::string> expression;
  std::optional<std::string> script;
  std::optional<uint64_t> protocol;
  std::optional<std::string> container;
  bool invalid = false;

  void check() const {
    if (int{!files.empty()} + int{expression.has_value()} + int{script.has_value()} != 1) {
      throw Error::usage("give either checkpoint files, or --name with --expr, or --expr-file");
    }
    if (expression && !name) throw Error::usage("--expr needs --name");
    if (name && script) throw Error::usage("with --expr-file, the keys of `cases` are the names");
    if ((protocol || container) && !files.empty()) {
      throw Error::usage("--protocol and --container need --expr or --expr-file");
    }
    if (invalid && files.empty()) throw Error::usage("--invalid needs a file");
    if (protocol.value_or(2) > 5) throw Error::usage("--protocol takes a number from 0 to 5");
    if (container && container != "zip" && container != "legacy") {
      throw Error::usage("--container takes zip or legacy, not " + repr(*container));
    }
  }

  std::vector<golden::Recipe> recipes() const {
    Source source{.protocol = static_cast<int>(protocol.value_or(2)),
                  .legacy = container == "legacy"};
    if (expression) {
      source.kind = Source::Kind::Expression;
      return {{source, *expression}};
    }
    if (script) {
      if (!std::filesystem::is_regular_file(*script))
        throw Error::usage(printable(*script) + " is not a file");
      source.kind = Source::Kind::Script;
      source.script = corpus::id_for_name(std::filesystem::path(*script).stem().string()) + ".py";
      return {{source, "", *script}};
    }
    std::set<std::filesystem::path> paths;
    for (const std::string& file : files) paths.merge(checkpoints_at(file));
    std::vector<golden::Recipe> all;
    for (const std::filesystem::path& path : paths) {
      if (!is_companion(path, paths)) all.push_back({.path = path, .invalid = invalid});
    }
    if (name && all.size() > 1) throw Error::usage("--name needs a single file");
    return all;
  }
};

void add_corpus_add(Command& parent) {
  auto options = std::make_shared<CorpusAddOptions>();
  Command command = parent.subcommand(
      "add", "Add checkpoints, or objects that your torch saves, to a corpus of your own",
      "ptspec corpus add golden model.pt --note 'bug 42'\n"
      "  ptspec corpus add golden --name transposed --expr \"{'w': torch.rand(2, 3).t()}\"");
  command
      .option("folder", "FOLDER", options->folder,
              "The corpus, which is created if it does not exist", Need::Required)
      .option("files", "FILE", options->files, "Checkpoints, or folders of them, to copy in")
      .option("--name", "NAME", options->name, "The name of the case (default: the file's name)",
              Need::NotEmpty)
      .option("--expr", "EXPRESSION", options->expression,
              "Python to run; its last line is the object to save")
      .option("--expr-file", "FILE", options->script,
              "A Python file to run; its dict `cases` maps names to the objects to save",
              Need::NotEmpty)
      .option("--python", "PYTHON", options->addition.python,
              "A Python that has torch (default for expressions: python3). With files, torch "
              "confirms the expected values without running their code",
              Need::NotEmpty)
      .option("--protocol", "N", options->protocol,
              "The pickle protocol for expressions (default 2)")
      .option("--container", "KIND", options->container,
              "The container for expressions: zip (default) or legacy", Need::NotEmpty)
      .flag("--invalid", options->invalid, "The files are damaged, and a reader must refuse them");
  options->add_to(command, "own");
  command.action([options] {
    options->check();
    options->addition.name = options->name.value_or("");
    options->addition.recipes = options->recipes();
    return options->run();
  });
}

struct CorpusRandomOptions : AdditionOptions {
  Source source{.kind = Source::Kind::Random};
  uint64_t count = 0;
};

// Sorted and without repeats, so that their order changes neither files nor names.
std::vector<std::string> feature_words(const std::vector<std::string>& arguments) {
  std::set<std::string> words;
  for (std::string_view rest : arguments) {
    while (!rest.empty()) words.emplace(runner::take_until(rest, ", "));
  }
  words.erase("");
  return {words.begin(), words.end()};
}

void add_corpus_random(Command& parent) {
  auto options = std::make_shared<CorpusRandomOptions>();
  Source& source = options->source;
  Command command = parent.subcommand(
      "random", "Add random cases to a corpus of your own (needs no torch)",
      "ptspec corpus random golden --count 50 --seed 7 --feature strided --without tier:exotic");
  command
      .option("folder", "FOLDER", options->folder,
              "The corpus, which is created if it does not exist", Need::Required)
      .option("--count", "N", options->count, "How many cases to add", Need::Required)
      .option("--seed", "S", source.seed,
              "The random seed; the same options always give the same files", Need::Required)
      .option("--feature", "NAME", source.features,
              "Every case must have this feature, or be in this tier:NAME")
      .option("--without", "NAME", source.without,
              "No case may have this feature, or any feature of this tier:NAME")
      .option("--profile", "SETTINGS", source.profile,
              "The torch release and options to save with, such as 1.13,protocol=4");
  options->add_to(command, "random");
  command.action([options] {
    constexpr uint64_t kMostCases = 10'000;
    if (options->count == 0 || options->count > kMostCases) {
      throw Error::usage(fmt::format("--count takes a number from 1 to {}", kMostCases));
    }
    Source each = options->source;
    each.features = feature_words(each.features);
    each.without = feature_words(each.without);
    for (; each.index < options->count; ++each.index) options->addition.recipes.push_back({each});
    return options->run();
  });
}

struct CorpusRegenerateOptions {
  std::string folder;
  std::optional<std::string> python;
  bool update = false;
};

int regenerate_cases(const CorpusRegenerateOptions& options) {
  const golden::Changes changes = change_corpus(options.folder, [&] {
    return golden::regenerate(options.folder, options.python, options.update);
  });
  if (!changes.errors.empty()) return kExitFault;
  const size_t changed = changes.lines.size();
  fmt::print("{} {}, {} unchanged{}\n", count_of_cases(changed),
             options.update ? "updated" : "changed", changes.unchanged,
             changed != 0 && !options.update
                 ? "; nothing was written, so add --update to keep the changes"
                 : "");
  return changed == 0 || options.update ? kExitFine : kExitFault;
}

void add_corpus_regenerate(Command& parent) {
  auto options = std::make_shared<CorpusRegenerateOptions>();
  parent
      .subcommand("regenerate",
                  "Regenerate your cases and report what changed. This runs the recorded "
                  "expressions as Python code",
                  "ptspec corpus regenerate golden --python .venv/bin/python")
      .option("folder", "FOLDER", options->folder, "A corpus that you trust", Need::Required)
      .option("--python", "PYTHON", options->python,
              "A Python that has torch (default for expressions: python3)", Need::NotEmpty)
      .flag("--update", options->update, "Write the cases that changed, and exit with 0")
      .action([options] { return regenerate_cases(*options); });
}

golden::Changes remove_cases(const std::string& folder, const std::vector<std::string>& ids) {
  const corpus::Corpus before = corpus::open(folder);
  corpus::Update update(folder);
  golden::Changes changes;
  for (const std::string& id : ids) {
    if (before.find(id) == nullptr) {
      throw Error::usage(
          fmt::format("the corpus has no case {}; 'ptspec corpus list' gives the ids", repr(id)));
    }
    update.remove(id);
    changes.lines.push_back("removed " + id);
  }
  update.commit();
  return changes;
}

void add_corpus_remove(Command& parent) {
  auto options = std::make_shared<std::pair<std::string, std::vector<std::string>>>();
  parent
      .subcommand("remove", "Delete cases from a corpus",
                  "ptspec corpus remove golden valid/own/model")
      .option("folder", "FOLDER", options->first, "The corpus", Need::Required)
      .option("ids", "ID", options->second, "The full id of each case to delete", Need::Required)
      .action([options] {
        change_corpus(options->first,
                      [&] { return remove_cases(options->first, options->second); });
        return kExitFine;
      });
}

}  // namespace

void add_corpus_editing(Command& parent) {
  add_corpus_add(parent);
  add_corpus_random(parent);
  add_corpus_regenerate(parent);
  add_corpus_remove(parent);
}

}  // namespace ptspec::cli
