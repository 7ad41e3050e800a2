#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "reference/object/graph.h"

namespace ptspec::description {

// What a dump must know about the whole graph before it prints any of it.
class SharingIndex {
 public:
  SharingIndex(const Graph& graph, Ref root);

  // In the order of their first use; a storage's name is its place here.
  const std::vector<Ref>& storages() const { return storages_; }
  size_t storage_name(Ref storage) const { return storage_names_.at(storage.id); }

  // The globals that carry more than their name.
  const std::vector<Ref>& annotated_globals() const { return annotated_globals_; }

  bool is_shared(Ref ref) const { return uses_[ref.id] > 1; }

  // Whether the string may be described as an interned one with no change to the file.
  bool passes_for_interned(const Str& str) const;

  // Whether the object is printed once with an id, and as a ref after that.
  bool needs_id(Ref ref) const;

 private:
  void count(Ref ref);
  void reserve_names(const Global& global);

  const Graph& graph_;
  std::vector<uint8_t> uses_;  // 0, 1 or 2 for more.
  std::vector<Ref> storages_;
  std::unordered_map<uint32_t, size_t> storage_names_;
  std::vector<Ref> annotated_globals_;
  std::unordered_map<std::string_view, size_t> strings_with_text_;
  std::unordered_set<std::string_view> reserved_texts_;
  std::unordered_map<std::string_view, Ref> first_short_bytes_;
  bool has_single_byte_ = false;
};

}  // namespace ptspec::description
