#include "conformance/runner/judge/writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/check/checker.h"
#include "conformance/check/departures.h"
#include "conformance/compare/compare.h"
#include "conformance/description/description.h"
#include "conformance/runner/judge/flat.h"
#include "conformance/runner/judge/message.h"
#include "conformance/runner/judge/rows.h"
#include "reference/io/file.h"
#include "reference/load.h"
#include "reference/object/walk.h"
#include "reference/torch/contents.h"
#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

// The name under which a writer that takes the prefix from the path, as torch does, gets it right.
std::string output_name(const corpus::Case& item) {
  const std::string prefix = load(item.file).profile.prefix.value_or("");
  const bool usable = !prefix.empty() && prefix.size() < 200 &&
                      prefix.find_first_of({"/\0", 2}) == std::string::npos;
  return (usable ? prefix : "archive") + ".pt";
}

void remove_type_tags(Checkpoint& checkpoint) {
  Graph& graph = checkpoint.graph;
  for (const Ref ref : reachable(graph, checkpoint.root)) {
    const Ref inner = untagged(graph, ref);
    if (inner == ref) continue;
    if (const auto* dict = graph.get_if<Dict>(inner)) graph.replace(ref, *dict);
    if (const auto* list = graph.get_if<List>(inner)) graph.replace(ref, *list);
  }
}

std::string show_finding(const Finding& finding) {
  return Error(Error::Kind::Invalid, finding).what();
}

Outcome compare_flat(const Checkpoint& expected, const Checkpoint& written) {
  std::vector<const Tensor*> tensors;
  for (const FoundTensor& found : list_tensors(written.graph, written.root)) {
    tensors.push_back(found.dense);
  }
  check_expansion(written.graph, tensors, written.file_bytes);
  std::vector<Row> rows;
  for (Expected& row : dense_rows(written)) {
    for (PathElement& step : row.path) step.text = comparable(step.text);
    rows.push_back({.path = row.path,
                    .name = dotted(row.path),
                    .dtype = std::string(info(row.dtype).name),
                    .shape = row.shape,
                    .sha256 = row.sha256,
                    .bytes = memory_blob(std::move(*row.bytes))});
  }
  const std::vector<Expected> wanted = flat_rows(expected);
  Outcome outcome = judge_rows(wanted, rows, {});
  // Those are the mistakes of readers.
  outcome.mistakes.clear();
  outcome.advice.clear();
  const size_t entries = mapping_entries(written.graph, written.root).size();
  if (outcome.verdict != Verdict::Pass || entries == wanted.size()) return outcome;
  return {Verdict::Wrong, Symptom::ExtraEntries, "adds entries of its own",
          fmt::format("there should be {}, and there are {}", wanted.size(), entries)};
}

// Leaves out or respells what is no part of the value: the _metadata of a state_dict, without which
// its tensors load all the same, and the choice between Outer.Inner and getattr(Outer, 'Inner').
Checkpoint essence_of(Checkpoint checkpoint) {
  Graph& graph = checkpoint.graph;
  const std::vector<Ref> all = reachable(graph, checkpoint.root);
  for (const Ref ref : all) {
    const auto* object = graph.get_if<Object>(ref);
    if (object == nullptr || !graph.is_ordered_dict(ref) || !object->state) continue;
    const std::vector<Entry> attributes = mapping_entries(graph, object->state);
    const auto* name = attributes.size() == 1 ? graph.get_if<Str>(attributes[0].key) : nullptr;
    if (name != nullptr && name->text == "_metadata") graph.edit<Object>(ref).state = {};
  }
  for (const Ref ref : all) {
    const auto* global = graph.get_if<Global>(ref);
    if (global == nullptr) continue;
    for (Ref inner = ref; global->name.find('.') != std::string::npos;) {
      const size_t dot = global->name.rfind('.');
      const Ref outer = graph.add(Global{global->module, global->name.substr(0, dot)});
      const Ref args = graph.tuple({outer, graph.str(global->name.substr(dot + 1))});
      graph.replace(inner, Object{.callable = graph.global("builtins", "getattr"), .args = args});
      inner = outer;
      global = &graph.get<Global>(outer);
    }
  }
  return checkpoint;
}

// The rule at the first byte that is not torch's, if that byte belongs to the value at `path`.
std::string rule_within(const std::string& path, const corpus::Case& item, const BlobPtr& file) {
  const auto departure = rules::first_departure(load(item.file), file);
  const bool belongs = departure && !departure->difference.path.empty() &&
                       departure->difference.path.starts_with(path);
  return belongs ? departure->rule->name : "";
}

Outcome compare_whole(const corpus::Case& item, const Checkpoint& described,
                      const Checkpoint& written, const BlobPtr& file) {
  // Under skip_data torch leaves the data out, and a writer may do that or write it.
  if (described.profile.skip_data && !ptspec::compare(load(item.file), written)) return {};
  const auto difference = ptspec::compare(described, written);
  if (!difference && !described.profile.skip_data) return {};
  if (!ptspec::compare(essence_of(described), essence_of(written)))
    return {.corrected_in = "0.2.0"};
  return {.verdict = Verdict::Wrong,
          .symptom = Symptom::OtherValues,
          .summary = "writes another value",
          .detail = "the description against the file: " + to_string(difference.value()),
          .rule = rule_within(difference->path, item, file)};
}

Outcome judge_value(const Implementation& implementation, const corpus::Case& item,
                    const Checkpoint& described, const rules::Judgement& judgement,
                    const BlobPtr& file) {
  const auto invalid = [](const Finding& fault) -> Outcome {
    return {.verdict = Verdict::Wrong,
            .symptom = Symptom::InvalidFile,
            .summary = "writes a file that breaks " + (fault.rule.empty() ? "a limit" : fault.rule),
            .detail = show_finding(fault),
            .rule = fault.rule};
  };
  if (!judgement.valid) return invalid(judgement.findings.at(0));
  try {
    Checkpoint written = *judgement.checkpoint;
    remove_type_tags(written);
    return implementation.flat ? compare_flat(described, written)
                               : compare_whole(item, described, written, file);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Limit) throw;
    return invalid(error.finding());
  }
}

// A flat input leaves the writer to choose the kind of mapping and the release, so any file that
// torch could have written will do.
Outcome judge_bytes(const Implementation& implementation, const corpus::Case& item,
                    const rules::Judgement& judgement, const BlobPtr& file) {
  if (implementation.flat && judgement.canonical) return {.level = Level::Bytes};
  Outcome outcome{.verdict = Verdict::Wrong,
                  .symptom = Symptom::OtherBytes,
                  .summary = "writes other bytes than torch.save",
                  .detail = "no profile writes it",
                  .level = Level::Loads};
  try {
    const auto departure =
        rules::first_departure(implementation.flat ? *judgement.checkpoint : load(item.file), file);
    if (!departure) return implementation.flat ? outcome : Outcome{.level = Level::Bytes};
    outcome.rule = departure->rule->name;
    outcome.summary += ", against " + outcome.rule;
    outcome.detail = to_string(departure->difference);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Unsaveable) throw;
    outcome.detail = error.what();
  }
  return outcome;
}

Outcome judge_loading(const Implementation& implementation, const corpus::Case& item,
                      const rules::Judgement& judgement, const BlobPtr& file) {
  const auto& refusal = judgement.why_not_weights_only;
  // Where default torch.load refuses torch's own file, no writer can do better.
  if (!refusal || !(item.weights_only || implementation.flat))
    return judge_bytes(implementation, item, judgement, file);
  return {.verdict = Verdict::Wrong,
          .symptom = Symptom::NotLoadable,
          .summary = "default torch.load refuses the file: " + gist(refusal->message),
          .detail = show_finding(*refusal),
          .rule = refusal->rule,
          .wording = wording_of(refusal->message, {}),
          .level = Level::Value};
}

Outcome climb_levels(const Implementation& implementation, const corpus::Case& item,
                     const Checkpoint& described, const BlobPtr& file) {
  const rules::Judgement judgement = rules::check(file);
  Outcome value = judge_value(implementation, item, described, judgement, file);
  if (value.verdict != Verdict::Pass) {
    value.level = Level::None;
    return value;
  }
  Outcome outcome = judge_loading(implementation, item, judgement, file);
  outcome.corrected_in = value.corrected_in;
  return outcome;
}

}  // namespace

Request prepare_writing(const Implementation& implementation, const corpus::Case& item,
                        const corpus::Answer& answer, const std::filesystem::path& folder) {
  Request request{folder / "description.json", folder / output_name(item)};
  write_file(request.input, implementation.flat
                                ? flat_input(flat_rows(description::parse(answer.description)))
                                : answer.description);
  return request;
}

Outcome judge_writing(const Implementation& implementation, const corpus::Case& item,
                      const corpus::Answer& answer, const std::filesystem::path& written) {
  if (!std::filesystem::is_regular_file(written)) {
    return {.verdict = Verdict::Missing,
            .symptom = Symptom::NoFile,
            .summary = "reports success, and leaves no file",
            .advice = "write to the path in the last argument, or in {out}",
            .level = Level::None};
  }
  Outcome outcome = climb_levels(implementation, item, description::parse(answer.description),
                                 open_file(written));
  if (outcome.level >= implementation.level) outcome.verdict = Verdict::Pass;
  return outcome;
}

}  // namespace ptspec::runner
