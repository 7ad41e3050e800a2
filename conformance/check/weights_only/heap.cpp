#include "conformance/check/weights_only/heap.h"

#include <algorithm>
#include <utility>

#include "reference/support/error.h"
#include "reference/support/limits.h"

namespace ptspec::rules::weights_only {
namespace {

template <class T>
int64_t keep(std::deque<T>& pool, T item) {
  pool.push_back(std::move(item));
  return static_cast<int64_t>(pool.size()) - 1;
}

}  // namespace

Finding cured_by_zip(std::string rule, std::string message, Place place) {
  return {std::move(rule), std::move(message), std::move(place),
          "convert it to a ZIP file with `ptspec rewrite --profile 2.14`", "2.14"};
}

void refuse(std::string rule, const std::string& message, std::string advice,
            std::optional<std::string> rewrite_with) {
  throw Error(Error::Kind::Invalid,
              {std::move(rule), message, {}, std::move(advice), std::move(rewrite_with)});
}

Ref Heap::add(Value value) {
  spend(1);
  values_.push_back(value);
  return {static_cast<uint32_t>(values_.size() - 1)};
}

Ref Heap::add_text(Type type, std::string_view text) {
  return add({.type = type,
              .hashable = type != Type::ByteArray,
              .number = keep(texts_, std::string(text))});
}

Ref Heap::add_foreign(Type type, std::string_view name) {
  spend(name.size() / 4);
  return add({.type = type, .role = Role::Foreign, .number = keep(texts_, std::string(name))});
}

Ref Heap::add_items(Type type, std::vector<Ref> items) {
  const bool hashable =
      (type == Type::Tuple || type == Type::Size) &&
      std::ranges::all_of(items, [&](Ref item) { return (*this)[item].hashable; });
  return add({.type = type, .hashable = hashable, .number = keep(items_, std::move(items))});
}

Ref Heap::add_storage(DType dtype, StorageState state) {
  return add({.type = Type::Storage, .dtype = dtype, .number = keep(storages_, std::move(state))});
}

Ref Heap::add_tensor(DType dtype, TensorState state) {
  return add({.type = Type::Tensor, .dtype = dtype, .number = keep(tensors_, state)});
}

bool Heap::is_true(Ref ref) const {
  const Type kind = type(ref);
  if (kind <= Type::Int) return (*this)[ref].number != 0;
  if (kind >= Type::Str && kind <= Type::ByteArray) return !text(ref).empty();
  return kind < Type::Tuple || kind > Type::Counter || !items_[index(ref)].empty();
}

bool Heap::is_text(Ref ref, std::string_view wanted) const {
  return (type(ref) == Type::Str || type(ref) == Type::Bytes) && text(ref) == wanted;
}

std::vector<Ref> Heap::iterate(Ref ref, const char* rule, std::string_view what) {
  if (!is_sequence(ref) && !is_mapping(ref) && type(ref) != Type::Set) {
    refuse(rule, std::string(what) + " is not a container");
  }
  const std::vector<Ref>& all = items(ref);
  spend(all.size() / 16);
  if (!is_mapping(ref)) return all;
  std::vector<Ref> keys;
  for (size_t i = 0; i < all.size(); i += 2) keys.push_back(all[i]);
  return keys;
}

int64_t Heap::integer(Ref ref, const char* rule, std::string_view what) const {
  if (type(ref) != Type::Int) refuse(rule, std::string(what) + " is not an int of 64 bits");
  return (*this)[ref].number;
}

Dims Heap::dims(Ref ref, const char* rule, std::string_view what) {
  if (!is_sequence(ref)) refuse(rule, std::string(what) + " is not a tuple");
  const std::vector<Ref>& all = items(ref);
  spend(all.size() / 16);
  Dims numbers;
  numbers.reserve(all.size());
  for (const Ref item : all) {
    if (type(item) != Type::Int)
      refuse(rule, std::string(what) + " holds more than ints of 64 bits");
    numbers.push_back((*this)[item].number);
  }
  return numbers;
}

void Heap::require_hashable(Ref ref) const {
  if (!(*this)[ref].hashable) refuse("pickle.containers", "a key or a set's item is not hashable");
}

}  // namespace ptspec::rules::weights_only
