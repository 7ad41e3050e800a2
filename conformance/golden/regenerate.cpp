#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "conformance/corpus/update.h"
#include "conformance/corpus/verify.h"
#include "conformance/golden/add.h"
#include "conformance/runner/adapter/output.h"
#include "conformance/trace/locate.h"
#include "reference/io/file.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::golden {
namespace {

using corpus::Case;
using Rows = std::vector<corpus::ExpectedTensor>;

// The recipes of a corpus. The cases of one script share theirs, so that it runs once.
struct Plan {
  std::vector<Recipe> recipes;
  std::vector<std::pair<const Case*, size_t>> cases;  // Each with the number of its recipe.
  std::vector<std::string> errors;
};

Plan plan_for(const corpus::Corpus& corpus) {
  Plan plan;
  std::map<std::tuple<std::string, int, bool>, size_t> scripts;
  for (const Case& item : corpus.cases) {
    if (!item.source) continue;
    const corpus::Source& source = *item.source;
    if (source.kind == corpus::Source::Kind::File && !std::filesystem::exists(item.file)) {
      plan.errors.push_back(item.id + ": its file is gone, and it has no other source");
      continue;
    }
    Recipe recipe{source, item.expression, item.file, item.expect == corpus::Expect::Invalid};
    size_t number = plan.recipes.size();
    if (source.kind == corpus::Source::Kind::Script) {
      recipe.path = corpus.folder / corpus::script_path(source);
      number = scripts.try_emplace({source.script, source.protocol, source.legacy}, number)
                   .first->second;
    }
    if (number == plan.recipes.size()) plan.recipes.push_back(std::move(recipe));
    plan.cases.emplace_back(&item, number);
  }
  return plan;
}

// The path of the first row that is not in both.
std::optional<Path> first_changed_row(const Rows& before, const Rows& after) {
  // A case's JSON file holds a lone surrogate as U+FFFD.
  const auto text = [](const PathElement& step) { return runner::comparable(step.text); };
  const auto same = [&](const corpus::ExpectedTensor& a, const corpus::ExpectedTensor& b) {
    return std::tie(a.dtype, a.shape, a.sha256) == std::tie(b.dtype, b.shape, b.sha256) &&
           std::ranges::equal(a.path, b.path, {}, text, text);
  };
  const auto [old_row, new_row] = std::ranges::mismatch(before, after, same);
  if (old_row != before.end()) return old_row->path;
  if (new_row != after.end()) return new_row->path;
  return std::nullopt;
}

std::string change_of_values(const corpus::Answer& before, const corpus::Answer& after) {
  std::optional<Path> path = first_changed_row(before.tensors, after.tensors);
  if (!path) path = first_changed_row(before.object_tensors, after.object_tensors);
  if (!path) return "";
  return path->empty() ? "the tensor differs" : "the tensors differ, first at " + to_string(*path);
}

// Who made the case, and with which release, is no change. Empty if there is none.
std::string change_between(const Case& old, const corpus::MadeCase& fresh) {
  if (!corpus::verify(old, true).empty()) return "its files do not match the manifest";
  const Case& item = fresh.item;
  std::vector<std::string> parts;
  const std::string values = change_of_values(old.read_answer(), fresh.answer);
  if (const auto offset =
          trace::first_differing_offset(*open_file(old.file), *open_file(item.file))) {
    parts.push_back(fmt::format("the bytes differ from offset {}{}", *offset,
                                values.empty() ? ", and the tensors are the same" : ""));
  }
  if (!values.empty()) parts.push_back(values);
  if (old.expect != item.expect) parts.push_back(fmt::format("it is now {}", item.id));
  if (old.features != item.features) {
    parts.push_back(fmt::format("the features are now {}", fmt::join(item.features, ", ")));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

// Gives the new case what the user said of the old one.
void inherit(Case& item, const Case& old) {
  item.id = fmt::format("{}/{}", to_string(item.expect), name_in(old.id));
  item.catches = old.catches;
  item.marks = old.marks;
  if (item.expression.empty()) item.expression = old.expression;
}

}  // namespace

Changes regenerate(const std::filesystem::path& folder, const std::optional<std::string>& python,
                   bool update) {
  const corpus::Corpus corpus = corpus::open(folder);
  const Plan plan = plan_for(corpus);
  if (plan.cases.empty() && plan.errors.empty()) {
    throw Error::usage(printable(folder.string()) +
                       " has no case from 'corpus add' or 'corpus random'; ptspec's own cases are "
                       "made by 'corpus generate'");
  }
  std::optional<corpus::Update> writer;
  if (update) writer.emplace(folder);
  Maker maker(python);
  const std::vector<Made> all = maker.make(plan.recipes);
  Changes changes{.errors = plan.errors};
  for (const auto& [old, number] : plan.cases) {
    const std::string& key = old->source.value().key;
    const Made& made = all[number];
    const auto found = std::ranges::find_if(
        made.cases, [&](const NewCase& each) { return each.made.item.source.value().key == key; });
    if (found == made.cases.end()) {
      changes.errors.push_back(fmt::format(
          "{}: {}", old->id,
          !made.error.empty()
              ? made.error
              : fmt::format("its script no longer has {}; 'ptspec corpus remove' drops a case",
                            repr(key))));
      continue;
    }
    NewCase fresh = *found;
    inherit(fresh.made.item, *old);
    note_disagreement(fresh, maker.torch(), changes);
    const std::string change = change_between(*old, fresh.made);
    changes.unchanged += change.empty() ? 1 : 0;
    if (change.empty()) continue;
    changes.lines.push_back(fmt::format("{}: {}", old->id, change));
    if (writer) writer->remove(old->id);
    if (writer) writer->put(std::move(fresh.made));
  }
  runner::Supervisor::throw_if_interrupted();
  if (writer && changes.errors.empty() && !changes.lines.empty()) {
    maker.describe(writer->corpus());
    writer->commit();
  }
  return changes;
}

}  // namespace ptspec::golden
