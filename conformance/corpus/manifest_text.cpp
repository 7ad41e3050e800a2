#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "conformance/corpus/manifest.h"
#include "reference/support/text.h"

namespace ptspec::corpus {
namespace {

using nlohmann::ordered_json;

std::string compact(const ordered_json& json) {
  return json.dump(-1, ' ', true, ordered_json::error_handler_t::replace);
}

// On one line, with a space after each comma and colon.
std::string spaced(const ordered_json& json) {
  if (json.is_number_float()) return fmt::format("{:.0f}", json.get<double>());  // A long integer.
  if (!json.is_structured()) return compact(json);
  std::vector<std::string> parts;
  for (const auto& part : json.items()) {
    parts.push_back((json.is_object() ? compact(part.key()) + ": " : "") + spaced(part.value()));
  }
  return json.is_object() ? fmt::format("{{{}}}", fmt::join(parts, ", "))
                          : fmt::format("[{}]", fmt::join(parts, ", "));
}

class Lines {
 public:
  void field(std::string_view key, std::string_view value) {
    fields_.push_back(fmt::format(R"( "{}": {})", key, value));
  }

  template <class Items, class Convert>
  void list(std::string_view key, const Items& items, const Convert& convert) {
    std::vector<std::string> lines;
    lines.reserve(items.size());
    for (const auto& item : items) lines.push_back(spaced(convert(item)));
    field(key, lines.empty() ? "[]" : fmt::format("[\n  {}\n ]", fmt::join(lines, ",\n  ")));
  }

  std::string text() const { return fmt::format("{{\n{}\n}}\n", fmt::join(fields_, ",\n")); }

 private:
  std::vector<std::string> fields_;
};

// Few JSON libraries read a lone surrogate or an integer that fits neither 64 bits nor a double, so
// those take the forms that the adapter protocol allows for them.
ordered_json step_json(const PathElement& step) {
  if (step.is_integer) {
    const ordered_json number = ordered_json::parse(step.text, nullptr, false);
    return spaced(number) == step.text ? number : ordered_json{{"int", step.text}};
  }
  std::string text;
  std::string_view rest = step.text;
  while (const std::optional<char32_t> c = take_code_point(rest, Surrogates::Allow)) {
    append_code_point(text, *c >= 0xD800 && *c <= 0xDFFF ? 0xFFFD : *c);
  }
  return text + std::string(rest);
}

ordered_json row_json(const ExpectedTensor& row) {
  ordered_json json = {{"path", ordered_json::array()},
                       {"dtype", row.dtype},
                       {"shape", row.shape},
                       {"sha256", row.sha256}};
  for (const PathElement& step : row.path) json["path"].push_back(step_json(step));
  if (row.hex) json["hex"] = *row.hex;
  return json;
}

ordered_json source_json(const Source& source) {
  using enum Source::Kind;
  ordered_json json = {{"kind", kSourceKindNames.at(static_cast<size_t>(source.kind))}};
  if (source.kind == Script) json.update({{"script", source.script}, {"key", source.key}});
  if (source.kind == Script || source.kind == Expression) {
    json.update({{"protocol", source.protocol}, {"legacy", source.legacy}});
  }
  if (source.kind == Random) {
    json.update({{"seed", source.seed},
                 {"index", source.index},
                 {"features", source.features},
                 {"without", source.without},
                 {"profile", source.profile}});
  }
  return json;
}

// What the manifest and the case's own file both say.
ordered_json shared_fields(const Case& item) {
  ordered_json json = {{"id", item.id},
                       {"expect", to_string(item.expect)},
                       {"tier", to_string(item.tier)},
                       {"features", item.features},
                       {"rules", item.rules},
                       {"catches", item.catches},
                       {"expression", item.expression}};
  if (!item.fault.empty()) json["fault"] = item.fault;
  json.update({{"provenance", item.provenance},
               {"canonical", item.canonical},
               {"torch_loads", item.torch_loads},
               {"weights_only", item.weights_only},
               {"size", item.size},
               {"sha256", item.sha256}});
  if (!item.source) json["added"] = item.added;
  if (!item.control.empty()) json["control"] = item.control;
  if (item.series) json["series"] = {{"name", item.series->name}, {"count", item.series->count}};
  if (item.source) json["source"] = source_json(*item.source);
  return json;
}

ordered_json entry_json(const Case& item) {
  ordered_json json = shared_fields(item);
  json["json_sha256"] = item.json_sha256;
  if (!item.marks.unsupported.empty()) json["unsupported"] = item.marks.unsupported;
  if (!item.marks.known_failure.empty()) json["known_failure"] = item.marks.known_failure;
  if (item.marks.newer_than_baseline) json["newer_than_baseline"] = true;
  return json;
}

}  // namespace

std::string case_text(const MadeCase& made) {
  const Answer& answer = made.answer;
  Lines lines;
  lines.field("version", std::to_string(kVersion));
  const ordered_json fields = shared_fields(made.item);
  for (const auto& field : fields.items()) lines.field(field.key(), compact(field.value()));
  lines.list("tensors", answer.tensors, row_json);
  lines.field("description", answer.description.empty()
                                 ? "null"
                                 : compact(ordered_json::parse(answer.description)));
  if (!answer.object_tensors.empty()) lines.list("object_tensors", answer.object_tensors, row_json);
  if (!answer.extents.empty()) {
    lines.list("extents", answer.extents, [](const auto& extent) {
      return ordered_json{{"offset", extent.first}, {"hex", extent.second}};
    });
  }
  return lines.text();
}

std::string manifest_text(const Corpus& corpus) {
  Lines lines;
  lines.field("version", std::to_string(kVersion));
  lines.field("torch", compact(corpus.torch));
  lines.field("preamble", compact(corpus.preamble));
  lines.list("features", corpus.features, [](const FeatureTag& tag) {
    return ordered_json{
        {"name", tag.name}, {"tier", to_string(tag.tier)}, {"meaning", tag.meaning}};
  });
  lines.list("cases", corpus.cases, entry_json);
  lines.list("on_demand", corpus.on_demand, entry_json);
  return lines.text();
}

}  // namespace ptspec::corpus
