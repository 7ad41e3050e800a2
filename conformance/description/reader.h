#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "conformance/description/json.h"
#include "conformance/support/python_keys.h"
#include "reference/object/graph.h"
#include "reference/pickle/hashable.h"
#include "reference/support/limits.h"

namespace ptspec::description {

// Turns the values of a description into objects, and keeps the ids and the storages' names.
class Reader {
 public:
  Reader(Graph& target, bool from_dump) : graph(target), is_dump(from_dump) {}

  Ref value(const Json& json);
  Ref value(const Json& json, std::initializer_list<Kind> kinds, std::string_view what);
  Ref callable(const Json& json);
  Ref optional_value(const Json& object, std::string_view key);
  std::vector<Ref> values(const Json& array);
  std::vector<Ref> set_items(const Json& array);
  std::vector<Entry> entries(const Json& json);

  // Gives `ref` the id that `object` has, if it has one.
  Ref bind(const Json& object, Ref ref);

  void name_storage(std::string name, Ref storage) { storages_.emplace(std::move(name), storage); }
  Ref storage(const Json& name) const;

  // The one object for a text.
  Ref interned(std::string text);
  // The one object for bytes of length 0 or 1.
  Ref short_bytes(const std::string& data);

  Graph& graph;
  // A dump gives what a file held, so it may have what torch itself cannot write.
  const bool is_dump;

 private:
  Ref tagged(const Json& object);
  Ref resolve(const Json& object);
  Ref hashable(const Json& json);
  template <class Item>
  void require_distinct(const std::vector<Item>& items, const std::vector<Json>& places);

  pickle::HashCheck hash_check_{graph};
  RepeatedKeys repeated_keys_{graph};
  std::unordered_map<std::string, Ref> ids_;
  std::unordered_map<std::string, Ref> storages_;
  std::unordered_map<std::string, Ref> short_bytes_;
  std::unordered_map<std::string_view, Ref> long_texts_;  // The keys lie in the graph.
  Budget repeats_;
  size_t depth_ = 0;
};

// One kind of tagged value.
struct Form {
  std::string_view keys;  // The tag, then the other keys but "id", with spaces between them.
  Ref (*read)(Reader& reader, const Json& object);

  std::string_view tag() const { return keys.substr(0, keys.find(' ')); }
};

// For a form that makes a new object. The object has its id before it is read, which allows cycles.
template <auto Read>
Ref new_object(Reader& reader, const Json& object) {
  using Value = decltype(Read(reader, object));
  const Ref ref = reader.bind(object, reader.graph.add(Value{}));
  reader.graph.replace(ref, Read(reader, object));
  return ref;
}

// For a form that may give an object that exists already.
template <auto Read>
Ref any_object(Reader& reader, const Json& object) {
  return reader.bind(object, Read(reader, object));
}

// Where a tag is also another form's key, that other form comes first.
std::span<const Form> python_forms();
std::span<const Form> torch_forms();

Ref read_global(Reader& reader, const Json& object);

}  // namespace ptspec::description
