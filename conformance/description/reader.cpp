#include "conformance/description/reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/description/numbers.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"

namespace ptspec::description {
namespace {

// 7 and "7" are the same id.
std::string id_text(const Json& id) {
  if (id.is(JsonType::Integer)) return id.digits();
  if (!id.is(JsonType::String)) id.fail_expecting("an integer or a string");
  return id.string();
}

const Form& form_of(const Json& object) {
  for (const std::span<const Form> forms : {torch_forms(), python_forms()}) {
    for (const Form& form : forms) {
      if (!object.find(form.tag())) continue;
      object.allow_only(std::string(form.keys) + " id");
      return form;
    }
  }
  std::string tags = "ref";
  for (const std::span<const Form> forms : {python_forms(), torch_forms()}) {
    for (const Form& form : forms) tags += fmt::format(" {}", form.tag());
  }
  object.fail("this object has no tag. A Python dict is {\"dict\": {...}}; the tags are: " + tags);
}

}  // namespace

Ref Reader::value(const Json& json) {
  // Only the guard's own refusal is caught here: an error from further in has its place already.
  json.blame([&] { NestingGuard::check(depth_); });
  const NestingGuard guard(depth_);
  switch (json.type()) {
    case JsonType::Null:
      return Graph::none();
    case JsonType::Boolean:
      return Graph::boolean(json.boolean());
    case JsonType::Integer:
      if (json.fits_int64()) return graph.integer(json.integer());
      return *parse_integer(graph, json.digits());
    case JsonType::Real:
      return graph.floating(json.real());
    case JsonType::String:
      return interned(json.string());
    case JsonType::Array:
      return graph.list(values(json));
    case JsonType::Object:
      break;
  }
  return tagged(json);
}

// The graph's table would hold a second copy of a long text, and torch has no such literal.
Ref Reader::interned(std::string text) {
  if (text.size() < Blob::kChunk) return graph.intern(text);
  if (const auto known = long_texts_.find(text); known != long_texts_.end()) return known->second;
  const Ref ref = graph.str(std::move(text));
  long_texts_.emplace(graph.get<Str>(ref).text, ref);
  return ref;
}

Ref Reader::tagged(const Json& object) {
  return object.find("ref") ? resolve(object) : form_of(object).read(*this, object);
}

Ref Reader::value(const Json& json, std::initializer_list<Kind> kinds, std::string_view what) {
  const Ref ref = value(json);
  if (std::ranges::find(kinds, graph.kind(ref)) == kinds.end()) {
    json.fail(fmt::format("expected {}", what));
  }
  return ref;
}

Ref Reader::callable(const Json& json) {
  return value(json, {Kind::Global, Kind::Object},
               R"(a class or a function, such as {"global": "argparse.Namespace"})");
}

Ref Reader::optional_value(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found ? value(*found) : Ref{};
}

std::vector<Ref> Reader::values(const Json& array) {
  std::vector<Ref> refs;
  for (const Json& item : array.items()) refs.push_back(value(item));
  return refs;
}

Ref Reader::hashable(const Json& json) {
  const Ref ref = value(json);
  json.blame([&] { hash_check_.require(ref); });
  return ref;
}

template <class Item>
void Reader::require_distinct(const std::vector<Item>& items, const std::vector<Json>& places) {
  if (is_dump) return;
  if (const auto repeat = repeated_keys_.first_in(items)) {
    places[*repeat].fail("this key is given twice, and a Python dict or set holds each key once");
  }
}

std::vector<Ref> Reader::set_items(const Json& array) {
  std::vector<Ref> refs;
  for (const Json& item : array.items()) refs.push_back(hashable(item));
  require_distinct(refs, array.items());
  return refs;
}

std::vector<Entry> Reader::entries(const Json& json) {
  std::vector<Entry> found;
  if (json.is(JsonType::Object)) {
    for (const auto& [key, item] : json.members()) found.push_back({hashable(key), value(item)});
    return found;
  }
  if (!json.is(JsonType::Array)) json.fail_expecting("an object, or an array of [key, value]");
  for (const Json& entry : json.items()) {
    const std::vector<Json> pair = entry.is(JsonType::Array) ? entry.items() : std::vector<Json>{};
    if (pair.size() != 2) entry.fail("an entry is [key, value]");
    found.push_back({hashable(pair[0]), value(pair[1])});
  }
  require_distinct(found, json.items());
  return found;
}

Ref Reader::bind(const Json& object, Ref ref) {
  const auto id = object.find("id");
  if (id && !ids_.emplace(id_text(*id), ref).second) {
    id->fail(fmt::format("the id {} is given twice", repr(id_text(*id))));
  }
  return ref;
}

Ref Reader::resolve(const Json& object) {
  object.allow_only("ref");
  const Json id = object.at("ref");
  const auto found = ids_.find(id_text(id));
  if (found == ids_.end()) {
    id.fail(fmt::format("no value before this one has the id {}", repr(id_text(id))));
  }
  // Pickle shares no int, so a save writes all its bytes at each use.
  if (const auto* big = graph.get_if<BigInt>(found->second)) {
    id.blame([&] { repeats_.spend(big->bytes.size()); });
  }
  return found->second;
}

Ref Reader::storage(const Json& name) const {
  const auto found = storages_.find(id_text(name));
  if (found == storages_.end()) {
    name.fail(fmt::format("\"storages\" has none named {}", repr(id_text(name))));
  }
  return found->second;
}

Ref Reader::short_bytes(const std::string& data) {
  Ref& ref = short_bytes_[data];
  if (!ref) ref = graph.add(Bytes{data});
  return ref;
}

}  // namespace ptspec::description
