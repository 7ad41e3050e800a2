#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reference/object/python_values.h"
#include "reference/object/ref.h"
#include "reference/object/torch_values.h"

namespace ptspec {

// Calls X(Name) for each kind of object, Name being also the struct that holds its value.
// clang-format off
#define PTSPEC_KINDS(X)                                                                         \
  X(None) X(Bool) X(Int) X(BigInt) X(Float) X(Str) X(Bytes) X(ByteArray) X(Tuple) X(List)       \
  X(Dict) X(Set) X(FrozenSet) X(Global) X(Object) X(Storage) X(TypedStorage) X(Tensor)          \
  X(MetaTensor) X(SparseTensor) X(NestedTensor) X(WrapperTensor) X(Parameter) X(Subclassed)     \
  X(Size) X(Device) X(Layout)
// clang-format on

#define PTSPEC_ENUMERATOR(Name) Name,
enum class Kind : uint8_t { PTSPEC_KINDS(PTSPEC_ENUMERATOR) };
#undef PTSPEC_ENUMERATOR

std::string_view to_string(Kind kind);

template <class T>
inline constexpr Kind kKindOf = Kind::None;
#define PTSPEC_KIND_OF(Name) \
  template <>                \
  inline constexpr Kind kKindOf<Name> = Kind::Name;
PTSPEC_KINDS(PTSPEC_KIND_OF)
#undef PTSPEC_KIND_OF

// An arena of Python objects. A Ref stays valid, and so does a reference to a value, while more
// objects are added. Sharing and cycles are simply the same Ref in several places.
class Graph {
 public:
  Graph();
  Graph(const Graph& other);  // Every Ref means the same in the copy.
  Graph(Graph&& other) noexcept;
  Graph& operator=(Graph other) noexcept;
  ~Graph();

  // A graph that sees all of `base`, which must outlive it and not change, and adds its own
  // objects. A save keeps its temporaries in one, and so leaves the saved graph alone.
  static Graph on_top_of(const Graph& base);

  // Removes the newest objects of an overlay until it has `size`, or until it comes to one that
  // is kept: a named one, such as a global, or any from before the last keep_all().
  void forget_down_to(size_t size);
  void keep_all();

  size_t size() const { return index_->first_id + index_->kinds.size(); }
  Kind kind(Ref ref) const;

  // T is one of PTSPEC_KINDS.
  template <class T>
  Ref add(T value);
  template <class T>
  const T* get_if(Ref ref) const;  // Null for another kind and for an absent Ref.
  template <class T>
  const T& get(Ref ref) const;  // Throws for another kind.
  template <class T>
  T& edit(Ref ref);
  template <class T>
  void replace(Ref ref, T value);  // Keeps the identity, so this is how to close a cycle.

  // Python never memoises these, so their identity does not matter.
  static Ref none() { return {0}; }
  static Ref boolean(bool value) { return {value ? 2U : 1U}; }
  Ref integer(int64_t value);
  Ref floating(double value) { return add(Float{value}); }

  // A string computed at run time: fresh, except where CPython keeps one object for the text.
  Ref str(std::string text);
  Ref intern(std::string_view text);
  Ref own_str(std::string_view text);

  Ref tuple(std::vector<Ref> items) { return add(Tuple{std::move(items)}); }
  Ref list(std::vector<Ref> items) { return add(List{std::move(items)}); }
  Ref dict(std::vector<Entry> entries) { return add(Dict{std::move(entries)}); }
  Ref ordered_dict(std::vector<Entry> entries, Ref state = {});
  Ref call(Ref callable, std::vector<Ref> args);

  // One object for each name.
  Ref global(std::string_view module, std::string_view name);
  Ref layout(std::string_view name);

  // Makes a fresh Str the interned one for its text, unless another already is. True if it now is.
  bool adopt_as_interned(Ref str);
  Ref find_interned(std::string_view text) const;

  // What dill writes to finish a class or a function. Null for nearly every object.
  const Effects* effects(Ref ref) const;
  Effects& edit_effects(Ref ref);
  void remove_effects(Ref ref);
  std::vector<Ref> objects_with_effects() const;

  std::vector<Ref> globals() const;  // Every Global of this graph's own, in use or not.
  bool is_global(Ref ref, std::string_view module, std::string_view name) const;
  bool is_ordered_dict(Ref ref) const;

 private:
  // Where each object is. Every step of a load or a save looks here, so it is in the header.
  struct Index {
    const Index* base = nullptr;
    uint32_t first_id = 0;
    std::vector<Kind> kinds;
    std::vector<void*> values;

    const Index& owner(Ref ref) const {
      const Index* index = this;
      while (ref.id < index->first_id) index = index->base;
      return *index;
    }
  };
  struct Arena;

  [[noreturn]] static void refuse_absent();
  [[noreturn]] void refuse_kind(Ref ref, Kind expected) const;

  std::unique_ptr<Arena> arena_;
  Index* index_;  // The arena's.
};

inline Kind Graph::kind(Ref ref) const {
  const Index& owner = index_->owner(ref);
  if (ref.id - owner.first_id >= owner.kinds.size()) refuse_absent();
  return owner.kinds[ref.id - owner.first_id];
}

template <class T>
inline const T* Graph::get_if(Ref ref) const {
  const Index& owner = index_->owner(ref);
  const size_t place = ref.id - owner.first_id;
  if (place >= owner.kinds.size() || owner.kinds[place] != kKindOf<T>) return nullptr;
  return static_cast<const T*>(owner.values[place]);
}

template <class T>
inline const T& Graph::get(Ref ref) const {
  if (const T* value = get_if<T>(ref)) return *value;
  refuse_kind(ref, kKindOf<T>);
}

inline bool Graph::is_global(Ref ref, std::string_view module, std::string_view name) const {
  const auto* global = get_if<Global>(ref);
  return global != nullptr && global->name == name && global->module == module;
}

// True for '' and chr(0) to chr(255), of which CPython keeps one object each.
bool is_singleton_text(std::string_view text);

}  // namespace ptspec
