#include "conformance/golden/add.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>
#include <set>

#include "conformance/corpus/locate.h"
#include "conformance/corpus/manifest.h"
#include "conformance/corpus/update.h"
#include "conformance/golden/random_case.h"
#include "conformance/trace/locate.h"
#include "reference/io/file.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::golden {
namespace {

namespace fs = std::filesystem;

// shrink and explore leave a case's JSON file beside the checkpoint.
std::optional<corpus::Case> case_beside(const corpus::Case& item) {
  try {
    corpus::Case found = corpus::read_case(fs::path(item.file).replace_extension(".json")).item;
    if (found.sha256 == item.sha256) return found;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // There is none, or it is something else, such as a model's settings.
  }
}

void label_checkpoint(corpus::Case& item) {
  const std::string name = item.file.filename().string();
  const std::optional<corpus::Case> beside = case_beside(item);
  if (beside) item.expression = beside->expression;
  if (beside) item.catches = beside->catches;
  if (item.catches.empty()) {
    constexpr std::array kMistakes = {"Misreads or refuses", "Accepts", "Misreads"};  // By Expect.
    item.catches = fmt::format("{} {}.", kMistakes.at(static_cast<size_t>(item.expect)), name);
  }
}

// Gives what the case is called after.
std::string label(corpus::Case& item, const Recipe& recipe) {
  switch (recipe.source.kind) {
    case corpus::Source::Kind::File:
      label_checkpoint(item);
      return recipe.path.stem().string();
    case corpus::Source::Kind::Random:
      item.catches = "Misreads or refuses a random checkpoint.";
      return random_name(recipe.source);
    default:
      item.catches = "Misreads or refuses what its expression saves.";
      return item.source.value().key;
  }
}

class Adder {
 public:
  Adder(const fs::path& folder, const Addition& addition) : update_(folder), addition_(addition) {
    for (const corpus::Case& item : update_.corpus().cases)
      ids_by_name_[name_in(item.id)] = item.id;
    if (!fs::exists(folder / "manifest.json")) furnish();
  }

  corpus::Update& update() { return update_; }

  // Gives a line that tells of it.
  std::string add(corpus::MadeCase& made, const Recipe& recipe) {
    corpus::Case& item = made.item;
    const std::string given = label(item, recipe);
    const std::string name = name_for(given);
    item.id = fmt::format("{}/{}", to_string(item.expect), name);
    if (!addition_.note.empty()) item.catches = addition_.note + ": " + item.catches;
    const bool replaces = take_name(
        name, recipe.source.kind == corpus::Source::Kind::File ? recipe.path.string() : given);
    update_.put(made);
    const size_t rows = made.answer.tensors.size(), inside = made.answer.object_tensors.size();
    return fmt::format("{} {}  ({}, {} tensor{}{})", replaces ? "replaced" : "added", item.id,
                       to_string(item.tier), rows, rows == 1 ? "" : "s",
                       inside == 0 ? "" : fmt::format(" and {} inside objects", inside));
  }

  // Records the script that made `cases`, before they are added. One that other cases were made
  // from is never overwritten, so this one may get a number.
  void keep_script(const Recipe& recipe, std::vector<NewCase>& cases, Changes& changes) {
    std::set<std::string> names;
    for (const NewCase& each : cases) names.insert(name_for(each.made.item.source.value().key));
    std::map<std::string, std::vector<std::string>> staying;  // Ids, by their script.
    std::set<std::string> superseded;
    for (const corpus::Case& item : update_.corpus().cases) {
      if (!item.source || item.source->script.empty()) continue;
      if (names.contains(name_in(item.id))) {
        superseded.insert(item.source->script);
      } else {
        staying[item.source->script].push_back(item.id);
      }
    }
    corpus::Source source = recipe.source;
    for (int number = 2;; ++number) {
      const fs::path kept = update_.corpus().folder / corpus::script_path(source);
      if (!fs::exists(kept) ||
          !trace::first_differing_offset(*open_file(kept), *open_file(recipe.path))) {
        break;
      }
      if (!addition_.replace) {
        throw Error::usage(
            fmt::format("the corpus already has another {}; rename {}, or give --replace",
                        corpus::script_path(source).string(), printable(recipe.path.string())));
      }
      if (!staying.contains(source.script)) break;
      superseded.insert(source.script);
      source.script =
          fmt::format("{}-{}.py", fs::path(recipe.source.script).stem().string(), number);
    }
    update_.copy(recipe.path, corpus::script_path(source));
    for (NewCase& each : cases) each.made.item.source.value().script = source.script;
    for (const auto& [script, ids] : staying) {
      if (script == source.script || !superseded.contains(script)) continue;
      changes.warnings.push_back(fmt::format(
          "{} is kept as sources/{}, since sources/{} is still the source of {}; 'ptspec corpus "
          "remove' drops a case",
          printable(recipe.path.string()), source.script, script, fmt::join(ids, ", ")));
    }
  }

 private:
  // What a new corpus has besides its cases.
  void furnish() {
    for (const std::string name : {"manifest.schema.json", "case.schema.json"}) {
      update_.copy(corpus::shipped_file("corpus/" + name), name);
    }
    if (fs::exists(update_.corpus().folder / ".gitattributes")) return;
    write_file(update_.stage(".gitattributes"),
               "# The manifest has checksums, so Git must not change line ends.\n* -text\n");
  }

  bool take_name(const std::string& name, const std::string& origin) {
    if (const auto [other, is_new] = origins_.emplace(name, origin); !is_new) {
      throw Error::usage(
          fmt::format("{} and {} would both be called {}; rename one, or add it by itself with "
                      "--name or --topic",
                      repr(other->second), repr(origin), name));
    }
    const auto old = ids_by_name_.find(name);
    if (old == ids_by_name_.end()) return false;
    if (!addition_.replace) {
      throw Error::usage(fmt::format(
          "the corpus already has the case {}; choose another name or --topic, or give --replace",
          old->second));
    }
    update_.remove(old->second);
    return true;
  }

  std::string name_for(const std::string& given) const {
    return addition_.topic + "/" +
           corpus::id_for_name(addition_.name.empty() ? given : addition_.name);
  }

  corpus::Update update_;
  const Addition& addition_;
  std::map<std::string, std::string> ids_by_name_;  // Of the cases that were there before.
  std::map<std::string, std::string> origins_;      // Of the new ones, by name.
};

}  // namespace

std::string name_in(const std::string& id) { return id.substr(id.find('/') + 1); }

void note_disagreement(const NewCase& made, const std::string& torch, Changes& changes) {
  if (made.disagreement.empty()) return;
  changes.warnings.push_back(fmt::format(
      "{}: torch {} and ptspec disagree: {}. The case has torch's file and values. Please send its "
      "two files to ptspec's maintainers.",
      made.made.item.id, printable(torch), printable(made.disagreement)));
}

Changes add(const fs::path& folder, const Addition& addition) {
  if (addition.topic.empty() || addition.topic.find_first_not_of(
                                    "abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    throw Error::usage("--topic takes lower-case letters, digits and hyphens, not " +
                       repr(addition.topic));
  }
  Adder adder(folder, addition);
  Maker maker(addition.python);
  std::vector<Made> all = maker.make(addition.recipes);
  Changes changes;
  for (const Made& made : all) {
    if (!made.error.empty()) changes.errors.push_back(made.error);
  }
  if (!changes.errors.empty()) return changes;
  for (size_t i = 0; i < all.size(); ++i) {
    if (addition.recipes[i].source.kind == corpus::Source::Kind::Script)
      adder.keep_script(addition.recipes[i], all[i].cases, changes);
    for (NewCase& each : all[i].cases) {
      changes.lines.push_back(adder.add(each.made, addition.recipes[i]));
      note_disagreement(each, maker.torch(), changes);
      runner::Supervisor::throw_if_interrupted();
    }
  }
  maker.describe(adder.update().corpus());
  adder.update().commit();
  return changes;
}

}  // namespace ptspec::golden
