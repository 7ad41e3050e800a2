#include "conformance/runner/judge/writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/check/checker.h"
#include "conformance/compare/compare.h"
#include "conformance/description/description.h"
#include "conformance/runner/judge/flat.h"
#include "conformance/runner/judge/message.h"
#include "conformance/runner/judge/rows.h"
#include "conformance/trace/locate.h"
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
  check_expansion(written.graph, tensors);
  std::vector<Row> rows;
  for (Expected& row : dense_rows(written)) {
    for (PathElement& step : row.path) step.text = comparable(step.text);
    rows.push_back({.path = row.path,
                    .name = dotted(row.path),
                    .dtype = std::string(info(row.dtype).name),
                    .shape = row.shape,
                    .sha256 = row.sha256,
                    .bytes = std::move(row.bytes)});
  }
  const std::vector<Expected> wanted = flat_rows(expected);
  Outcome outcome = judge_rows(wanted, rows, {});
  // Those are the mistakes of readers.
  outcome.mistakes.clear();
  outcome.advice.clear();
  const size_t entries = mapping_entries(written.graph, written.root).size();
  if (outcome.verdict != Verdict::Pass || entries == wanted.size()) return outcome;
  return {Verdict::Wrong, "adds entries of its own",
          fmt::format("there should be {}, and there are {}", wanted.size(), entries)};
}

Outcome judge_value(const Implementation& implementation, const Checkpoint& expected,
                    const rules::Judgement& judgement) {
  if (!judgement.valid) {
    const Finding& fault = judgement.findings.at(0);
    return {Verdict::Wrong,
            "writes a file that breaks " + (fault.rule.empty() ? "a limit" : fault.rule),
            show_finding(fault)};
  }
  try {
    Checkpoint written = *judgement.checkpoint;
    remove_type_tags(written);
    if (implementation.flat) return compare_flat(expected, written);
    const auto difference = ptspec::compare(expected, written);
    if (!difference) return {};
    return {Verdict::Wrong, "writes another value",
            "the description against the file: " + to_string(*difference)};
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Limit) throw;
    return {Verdict::Wrong, "writes a file that breaks a limit", error.what()};
  }
}

// A flat input leaves the writer to choose the kind of mapping and the release, so any file that
// torch could have written will do.
std::optional<std::string> first_other_byte(const Implementation& implementation,
                                            const corpus::Case& item,
                                            const rules::Judgement& judgement,
                                            const BlobPtr& file) {
  if (implementation.flat && judgement.canonical) return std::nullopt;
  try {
    const auto difference = trace::first_difference(
        implementation.flat ? *judgement.checkpoint : load(item.file), *file);
    if (difference) return to_string(*difference);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Unsaveable) throw;
    return error.what();
  }
  return implementation.flat ? std::optional<std::string>("no profile writes it") : std::nullopt;
}

Outcome climb_levels(const Implementation& implementation, const corpus::Case& item,
                     const Checkpoint& expected, const BlobPtr& file) {
  const rules::Judgement judgement = rules::check(file);
  if (Outcome outcome = judge_value(implementation, expected, judgement);
      outcome.verdict != Verdict::Pass) {
    outcome.level = Level::None;
    return outcome;
  }
  // Where default torch.load refuses torch's own file, no writer can do better.
  if (const auto& refusal = judgement.why_not_weights_only;
      refusal && (item.weights_only || implementation.flat)) {
    return {.verdict = Verdict::Wrong,
            .cause = "default torch.load refuses the file: " + gist(refusal->message),
            .detail = show_finding(*refusal),
            .level = Level::Value};
  }
  if (auto difference = first_other_byte(implementation, item, judgement, file)) {
    return {.verdict = Verdict::Wrong,
            .cause = "writes other bytes than torch.save",
            .detail = std::move(*difference),
            .level = Level::Loads};
  }
  return {.level = Level::Bytes};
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
            .cause = "reports success, and leaves no file",
            .advice = "write to the path in the last argument, or in {out}",
            .level = Level::None};
  }
  Checkpoint expected = description::parse(answer.description);
  if (expected.profile.skip_data) expected = load(item.file);  // Its data is not to be written.
  Outcome outcome = climb_levels(implementation, item, expected, open_file(written));
  if (outcome.level >= implementation.level) outcome.verdict = Verdict::Pass;
  return outcome;
}

}  // namespace ptspec::runner
