#include "reference/torch/persistent_load.h"

#include <fmt/format.h>

#include <charconv>

#include "reference/object/walk.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"
#include "reference/torch/torch_pickler.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

// A key or a location is copied for each id that fetches it. Real ones have under 20 bytes.
constexpr size_t kLongestName = 256;

[[noreturn]] void refuse_id(const std::string& cause) {
  throw Error::invalid("storage.persistent-id", "the persistent id " + cause);
}

[[noreturn]] void refuse_reused_key(const std::string& key) {
  throw Error::invalid(
      "storage.view", "the key " + repr(key) + " names a view, and also another view or a storage");
}

const std::string& id_text(const Graph& graph, Ref ref, std::string_view what) {
  const auto* str = graph.get_if<Str>(ref);
  if (str == nullptr || str->text.size() > kLongestName) {
    refuse_id(fmt::format("has {} where its {} should be", summary(graph, ref), what));
  }
  return str->text;
}

int64_t id_count(const Graph& graph, Ref ref) {
  const auto* count = graph.get_if<Int>(ref);
  if (count == nullptr || count->value < 0) {
    refuse_id(fmt::format("has {} where a number of elements should be", summary(graph, ref)));
  }
  return count->value;
}

// torch puts the key into a format string, so it also takes a number.
std::string id_key(const Graph& graph, Ref ref) {
  const auto* number = graph.get_if<Int>(ref);
  if (number != nullptr) return std::to_string(number->value);
  const std::string& key = id_text(graph, ref, "key");
  // torch would look for the record whose name ends there.
  if (key.find('\0') != std::string::npos) refuse_id("has a NUL in its key");
  return key;
}

}  // namespace

pickle::Unpickled PersistentLoader::unpickle(const Blob& source, uint64_t start,
                                             uint64_t file_bytes) {
  const Budget budget(std::min(source.size(), file_bytes));
  pickle::Unpickled unpickled = pickle::unpickle(
      graph_, source, start, [this](Ref pid) { return persistent_load(pid); }, budget);
  // Only one string of a text can be the interned one, and one that recurs has the better claim.
  for (const bool shared : {true, false}) {
    for (const WantedStorage& wanted : storages_) {
      if (unpickled.history.is_shared(wanted.location) == shared)
        settle_location(wanted, unpickled);
    }
  }
  return unpickled;
}

const WantedStorage* PersistentLoader::find(const std::string& key) const {
  const std::optional<size_t> index = index_of(key);
  return index ? &storages_[*index] : nullptr;
}

// torch counts its keys up from 0, so nearly every key is its own index and needs no table.
std::optional<size_t> PersistentLoader::index_of(const std::string& key) const {
  size_t number = 0;
  std::from_chars(key.data(), key.data() + key.size(), number);
  if (number < storages_.size() && storages_[number].key == key) return number;
  const auto found = uncounted_.find(key);
  return found == uncounted_.end() ? std::nullopt : std::optional(found->second);
}

Ref PersistentLoader::persistent_load(Ref pid) {
  const auto* tuple = graph_.get_if<Tuple>(pid);
  if (tuple == nullptr || tuple->items.empty())
    refuse_id("is " + summary(graph_, pid) + ", not a tuple");
  const std::string& type = id_text(graph_, tuple->items[0], "type");
  // The tag is a literal in torch's source, so a user's equal literal is this very object.
  graph_.adopt_as_interned(tuple->items[0]);
  if (type == "storage") return load_storage(tuple->items);
  if (type == "module" && legacy_) return load_module(tuple->items);
  refuse_id("starts with " + repr(type) + ", not 'storage'");
}

Ref PersistentLoader::load_storage(const std::vector<Ref>& pid) {
  const size_t length = legacy_ ? 6 : 5;
  if (pid.size() != length) refuse_id(fmt::format("has {} items, not {}", pid.size(), length));
  const std::optional<DType> typed = storage_class(pid[1]);
  const DType dtype = typed.value_or(DType::UInt8);
  const int64_t numel = id_count(graph_, pid[4]);
  const Ref storage = storage_for({.key = id_key(graph_, pid[2]),
                                   .dtype = dtype,
                                   .bytes = saturating_product(numel, info(dtype).itemsize),
                                   .location = pid[3]});
  TypedStorage use{storage, dtype, legacy_ ? view_metadata(pid[5], numel) : std::nullopt};
  if (use.view) remember_view(use);
  return typed || use.view ? graph_.add(std::move(use)) : storage;
}

Ref PersistentLoader::load_module(const std::vector<Ref>& pid) {
  const auto is_source = [&](Ref ref) {
    // Python 2 may give source text that is not UTF-8.
    return ref == Graph::none() || graph_.kind(ref) == Kind::Str || graph_.kind(ref) == Kind::Bytes;
  };
  if (pid.size() != 4 ||
      (graph_.kind(pid[1]) != Kind::Global && graph_.kind(pid[1]) != Kind::Object) ||
      !is_source(pid[2]) || !is_source(pid[3])) {
    throw Error::invalid("legacy.module",
                         "a module's id must hold a class, a file name and source text");
  }
  const auto set_source = [&](auto& cls) {
    cls.source_file = pid[2];
    cls.source = pid[3];
  };
  graph_.kind(pid[1]) == Kind::Global ? set_source(graph_.edit<Global>(pid[1]))
                                      : set_source(graph_.edit<Object>(pid[1]));
  return pid[1];
}

// Nothing for an untyped storage.
std::optional<DType> PersistentLoader::storage_class(Ref cls) const {
  if (const auto* global = graph_.get_if<Global>(cls)) {
    const bool in_torch = global->module == "torch" || global->module == "torch.cuda";
    if (const auto dtype = dtype_of_storage_class(global->name); dtype && in_torch) {
      return dtype;
    }
    if (global->name == "UntypedStorage" && (in_torch || global->module == "torch.storage")) {
      return std::nullopt;
    }
  }
  throw Error::invalid("storage.class", summary(graph_, cls) + " is not a storage class");
}

std::optional<StorageView> PersistentLoader::view_metadata(Ref metadata, int64_t numel) const {
  if (metadata == Graph::none()) return std::nullopt;
  const auto* tuple = graph_.get_if<Tuple>(metadata);
  if (tuple == nullptr || tuple->items.size() != 3) {
    throw Error::invalid("storage.view", "a view must be None or a key, an offset and a size");
  }
  StorageView view{id_key(graph_, tuple->items[0]), id_count(graph_, tuple->items[1]),
                   id_count(graph_, tuple->items[2])};
  check_view(view, numel);
  return view;
}

// torch keeps views and storages in one table, and gives what a key meant at its first use.
void PersistentLoader::remember_view(const TypedStorage& use) {
  const StorageView& view = *use.view;
  const TypedStorage& first = views_.emplace(view.key, use).first->second;
  if (index_of(view.key) || first.storage != use.storage || first.dtype != use.dtype ||
      first.view->offset != view.offset || first.view->size != view.size) {
    refuse_reused_key(view.key);
  }
}

Ref PersistentLoader::storage_for(WantedStorage use) {
  if (views_.contains(use.key)) refuse_reused_key(use.key);
  const std::string& location = id_text(graph_, use.location, "location");
  const std::optional<size_t> known = index_of(use.key);
  if (!known) {
    if (use.key != std::to_string(storages_.size())) uncounted_.emplace(use.key, storages_.size());
    use.storage = graph_.add(Storage{.location = location});
    return storages_.emplace_back(std::move(use)).storage;
  }
  WantedStorage& first = storages_[*known];
  first.location_varies |= use.location != first.location;
  if (use.dtype != first.dtype && (use.bytes != 0 || first.bytes != 0)) {
    first.second_dtype = use.dtype;
  } else if (use.bytes != first.bytes) {
    throw Error::invalid("storage.sharing",
                         fmt::format("storage {} has {} bytes at one use and {} at another",
                                     repr(use.key), first.bytes, use.bytes));
  }
  return first.storage;
}

// Notes it where the location is shared, or not, against the writer's habit.
void PersistentLoader::settle_location(const WantedStorage& wanted,
                                       const pickle::Unpickled& unpickled) {
  auto& storage = graph_.edit<Storage>(wanted.storage);
  const bool usual = is_interned_location(storage.location);
  const bool likely =
      unpickled.history.is_shared(wanted.location) || (usual && !wanted.location_varies);
  const bool interned = likely && graph_.adopt_as_interned(wanted.location);
  if (interned != usual) storage.location_interned = interned;
}

Error two_dtypes_error(const WantedStorage& wanted) {
  return Error::invalid("storage.one-dtype",
                        fmt::format("storage {} is used as both {} and {}", repr(wanted.key),
                                    to_string(wanted.dtype), to_string(*wanted.second_dtype)));
}

}  // namespace ptspec
