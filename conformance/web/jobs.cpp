#include "conformance/web/jobs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>
#include <utility>
#include <vector>

#include "conformance/check/explanation.h"
#include "conformance/check/rewrite.h"
#include "conformance/inspect/text.h"
#include "conformance/shrink/python.h"
#include "conformance/shrink/shrink.h"
#include "conformance/shrink/twin.h"
#include "conformance/trace/html.h"
#include "reference/format/zip_checkpoint.h"
#include "reference/save.h"
#include "reference/support/text.h"

namespace ptspec::web {

Json contents(const File& file, bool all) {
  const inspect::Inspection inspection =
      inspect::inspect_file(file.bytes, all ? inspect::Lists::Open : inspect::Lists::Brief);
  const inspect::Parts parts = inspect::to_parts(inspection, all);
  Json lines = Json::array();
  for (size_t i = 0; i < parts.tree.size(); ++i) {
    const inspect::Line& line = parts.tree[i];
    const inspect::Node& node = inspection.nodes[line.node];
    const bool is_prefix = line.kind == inspect::Line::Kind::Prefix;
    lines.push_back({line.depth, line.label, parts.descriptions[i], is_prefix, line.tensors != 0,
                     node.tensor && !is_prefix ? Json(node.object.id) : Json()});
  }
  Json sections = Json::array();
  for (const inspect::Section& section : parts.sections) {
    sections.push_back(
        Json::array({section.heading, fmt::to_string(fmt::join(section.lines, "\n"))}));
  }
  return {{"summary", parts.summary}, {"lines", std::move(lines)}, {"sections", sections}};
}

Json explain(const std::string& rule, const Json& cases) {
  const rules::Rule* found = rules::find(rule);
  if (found == nullptr) throw Error::usage(repr(rule) + " names no rule");
  std::vector<rules::Citation> citations;
  for (const Json& item : cases) citations.push_back({item.at(0), item.at(1)});
  return {{"text", rules::explanation(*found, citations)}};
}

Json trace_page(const File& file, const Json& request) {
  // Making a trace reads the whole file, so it is kept for the next tensor.
  static std::optional<trace::Trace> kept;
  static Json kept_for;
  if (!kept || kept_for != request.at("serial")) {
    kept.emplace(file.bytes, file.name);
    kept_for = request.at("serial");
  }
  Output page;
  if (request.contains("object")) {
    trace::write_html_at(*kept, Ref{request.at("object").get<uint32_t>()}, page);
  } else {
    trace::write_html(*kept, page);
  }
  return Json::object();
}

Json copy(const File& file, const std::string& name, const std::string& profile) {
  Output output;
  const auto load_input = [&](const LoadOptions& options) { return load(file.bytes, options); };
  const auto save_output = [&](Checkpoint& checkpoint) {
    Profile& saved = checkpoint.profile;
    if (!saved.prefix && saved.container == Container::Zip)
      saved.prefix = prefix_for(name, saved.torch);
    save(checkpoint, output);
  };
  return {{"notes", rules::rewrite({file.name, name, profile, load_input, save_output,
                                    [&] { return output.read_back(); }})}};
}

Json twin(const File& file, const std::string& name) {
  shrink::Twin made = shrink::neutral_twin(file.bytes);
  std::optional<std::string>& prefix = made.sample.checkpoint.profile.prefix;
  prefix = prefix.value_or("archive");
  Output output;
  shrink::write_sample(made.sample, output);
  return {{"report", shrink::twin_report(made)},
          {"program", shrink::python_program(made.sample, name)}};
}

}  // namespace ptspec::web
