#include <nlohmann/json.hpp>

#include "conformance/inspect/inspection.h"
#include "reference/torch/profile.h"

namespace ptspec::inspect {
namespace {

using Json = nlohmann::ordered_json;

// In the order of the enums.
constexpr const char* kKindNames[] = {"value",  "mapping", "sequence", "set",
                                      "module", "object",  "tensor",   "reference"};
constexpr const char* kViaNames[] = {"item", "member", "attribute", "unnamed"};

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json json_of(const TensorFacts& tensor) {
  return {{"form", tensor.form},   {"dtype", tensor.dtype},
          {"shape", tensor.shape}, {"elements", tensor.elements},
          {"bytes", tensor.bytes}, {"storage", or_null(tensor.storage)},
          {"view", tensor.view}};
}

Json json_of(const Node& node) {
  Json json = Json::object();
  if (node.parent) {
    json["parent"] = *node.parent;
    json["via"] = kViaNames[static_cast<size_t>(node.via)];
    json["name"] = node.name.text;
    if (node.name.is_integer) json["integer"] = true;
    if (!node.key.empty()) json["key"] = node.key;
  }
  json["kind"] = kKindNames[static_cast<size_t>(node.kind)];
  json["type"] = node.type;
  if (node.kind == NodeKind::Value) json["value"] = node.value;
  if (node.tensor) json["tensor"] = json_of(*node.tensor);
  if (node.same_as) json["same_as"] = *node.same_as;
  json["tensors"] = node.tensors;
  json["bytes"] = node.bytes;
  return json;
}

Json json_of(const Total& total) {
  return {{"form", total.form},
          {"dtype", total.dtype},
          {"tensors", total.tensors},
          {"elements", total.elements},
          {"bytes", total.bytes}};
}

Json json_of(const StorageUse& use) {
  return {
      {"device", use.device}, {"bytes", use.bytes}, {"unused", use.unused}, {"exact", use.exact}};
}

Json json_of(const UnusedRecord& record) {
  return {{"name", record.name}, {"bytes", record.bytes}};
}

Json json_of(const Writer& writer) {
  return {{"oldest", to_string(writer.oldest)},
          {"newest", to_string(writer.newest)},
          {"host", writer.host ? Json(to_string(*writer.host)) : Json()},
          {"protocol", writer.protocol},
          {"python2", writer.python2},
          {"big_endian", writer.big_endian},
          {"pickler", or_null(writer.pickler)}};
}

template <class T>
Json json_of(const std::vector<T>& items) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(json_of(item));
  return array;
}

}  // namespace

std::string to_json(const Inspection& inspection, std::string_view name) {
  const Json json = {{"version", 1},
                     {"file", name},
                     {"container", inspection.legacy ? "legacy" : "zip"},
                     {"bytes", inspection.file_bytes},
                     {"writer", json_of(inspection.writer)},
                     {"globals", inspection.globals},
                     {"features", inspection.features},
                     {"tier", to_string(tags::tier_of(inspection.features))},
                     {"notes", inspection.notes},
                     {"totals", json_of(inspection.totals)},
                     {"unused_records", json_of(inspection.unused_records)},
                     {"storages", json_of(inspection.storages)},
                     {"nodes", Json::array()}};
  // The nodes go into that last array one by one: as one value they would take ten times the
  // memory.
  const auto dump = [](const Json& value) {
    return value.dump(-1, ' ', true, Json::error_handler_t::replace);
  };
  constexpr std::string_view kEnd = "]}";
  std::string text = dump(json);
  text.resize(text.size() - kEnd.size());
  for (const Node& node : inspection.nodes) text += (node.parent ? "," : "") + dump(json_of(node));
  return text.append(kEnd);
}

}  // namespace ptspec::inspect
