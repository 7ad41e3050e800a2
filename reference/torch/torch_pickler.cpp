#include "reference/torch/torch_pickler.h"

#include <fmt/format.h>

#include "reference/support/error.h"
#include "reference/torch/dtype.h"
#include "reference/torch/reduce.h"
#include "reference/torch/release.h"
#include "reference/torch/values.h"

namespace ptspec {

TorchPickler::TorchPickler(const Checkpoint& checkpoint, Sink& sink, Observer* observer)
    : Pickler(checkpoint.graph, sink, checkpoint.profile.pickle, observer),
      checkpoint_(checkpoint),
      profile_(checkpoint.profile),
      legacy_(profile_.container == Container::Legacy),
      counted_(!legacy_ && has(profile_.torch, Feature::CountedKeys)) {
  if (counted_) make_counted_keys();
}

std::vector<SavedStorage> TorchPickler::dump_checkpoint() {
  try {
    dump(checkpoint_.root);
  } catch (Error& error) {
    const bool of_value =
        error.kind() == Error::Kind::Unsaveable || error.kind() == Error::Kind::Invalid;
    if (of_value) error.set_place({.path = path_to(checkpoint_.graph, checkpoint_.root, at_)});
    throw;
  }
  return std::move(storages_);
}

pickle::Reduction TorchPickler::reduce_ex(Ref obj) {
  if (graph().kind(obj) == Kind::Object) return Pickler::reduce_ex(obj);
  return reduce_torch_value(graph(), obj, profile_);
}

Ref TorchPickler::persistent_id(Ref obj) {
  const Kind kind = graph().kind(obj);
  // The hook sees every object. A tensor is a better place to name than the storage inside it.
  if (obj.id < checkpoint_.graph.size() && kind != Kind::Global && kind != Kind::Storage) at_ = obj;

  if (kind == Kind::Storage) {
    require(profile_.torch, Feature::UntypedStorage);
    return storage_id({obj, DType::UInt8}, graph().global("torch.storage", "UntypedStorage"));
  }
  if (kind == Kind::TypedStorage) {
    const auto& typed = graph().get<TypedStorage>(obj);
    const DTypeInfo& facts = info(typed.dtype);
    if (facts.storage_class.empty()) {
      throw Error::unsaveable("storage.class", fmt::format("{} has no storage class", facts.name));
    }
    require(profile_.torch, facts.since, facts.name);
    const bool detach = typed.view && has(profile_.torch, Feature::NoStorageViews);
    return storage_id(detach ? TypedStorage{detached(typed), typed.dtype} : typed,
                      graph().global("torch", facts.storage_class));
  }
  return legacy_ ? module_id(obj) : Ref{};
}

Ref TorchPickler::storage_id(const TypedStorage& use, Ref storage_class) {
  const auto& storage = graph().get<Storage>(use.storage);
  if (!storage.data) throw Error::usage("a storage has no data");
  const bool interned = storage.location_interned.value_or(is_interned_location(storage.location));
  const uint64_t numel = storage.data->size() / info(use.dtype).itemsize;
  std::vector<Ref> pid = {
      graph().intern("storage"), storage_class, storage_key(use),
      interned ? graph().intern(storage.location) : graph().add(Str{storage.location}),
      graph().integer(static_cast<int64_t>(numel))};
  if (legacy_) pid.push_back(view_metadata(use));
  return graph().tuple(std::move(pid));
}

// A release without views saves a bare one as a storage of its own, as it does after loading it.
Ref TorchPickler::detached(const TypedStorage& use) {
  Ref& known = detached_[{use.storage, use.view->offset, use.view->size}];
  if (known) return known;
  const auto& whole = graph().get<Storage>(use.storage);
  const uint64_t itemsize = info(use.dtype).itemsize;
  check_view(*use.view, whole.data->size() / itemsize);
  BlobPtr data = slice_blob(whole.data, use.view->offset * itemsize, use.view->size * itemsize);
  known = graph().add(Storage{std::move(data), whole.location, whole.location_interned});
  graph().keep_all();
  return known;
}

Ref TorchPickler::view_metadata(const TypedStorage& use) {
  if (!use.view) return Graph::none();
  return graph().tuple({graph().add(Str{use.view->key}), graph().integer(use.view->offset),
                        graph().integer(use.view->size)});
}

// A legacy file keeps the source of each nn.Module class, to warn when the class has changed.
Ref TorchPickler::module_id(Ref cls) {
  const auto id_of = [&](const auto& node) {
    if (!node.source || !modules_.insert(cls).second) return Ref{};
    return graph().tuple({graph().intern("module"), cls, node.source_file, node.source});
  };
  if (const auto* global = graph().get_if<Global>(cls)) return id_of(*global);
  const auto* made = graph().get_if<Object>(cls);
  return made != nullptr ? id_of(*made) : Ref{};
}

// A counted key is looked up, and so is one object. An address is formatted at every use.
Ref TorchPickler::storage_key(const TypedStorage& use) {
  if (use.storage.id >= number_of_.size()) number_of_.resize(graph().size(), kUnseen);
  uint32_t& number = number_of_[use.storage.id];
  if (number == kUnseen) {
    number = static_cast<uint32_t>(storages_.size());
    const auto& storage = graph().get<Storage>(use.storage);
    storages_.push_back(
        {counted_ ? std::to_string(number) : new_address(storage), storage.data, use.dtype});
  }
  require_one_dtype(storages_[number], use.dtype);
  return counted_ ? counted_keys_[number] : graph().add(Str{storages_[number].key});
}

// The keys outlive the reductions that first use them, so they are made before any. str(int) makes
// a new string even of one digit, so a key is never the user's '0'.
void TorchPickler::make_counted_keys() {
  for (Ref ref{0}; ref.id < checkpoint_.graph.size(); ++ref.id) {
    const auto* typed = checkpoint_.graph.get_if<TypedStorage>(ref);
    if (checkpoint_.graph.kind(ref) != Kind::Storage && (typed == nullptr || !typed->view))
      continue;
    counted_keys_.push_back(graph().add(Str{std::to_string(counted_keys_.size())}));
  }
  storages_.reserve(counted_keys_.size());
}

// The storage's own key if it can serve; otherwise one that looks like an address.
std::string TorchPickler::new_address(const Storage& storage) {
  constexpr uint64_t kFirstAddress = 94'000'000'000'000;
  const bool is_number = storage.key.find_first_not_of("0123456789") == std::string::npos;
  std::string key = legacy_ || is_number ? storage.key : "";
  for (uint64_t n = addresses_.size(); key.empty() || !addresses_.insert(key).second; ++n) {
    key = std::to_string(kFirstAddress + 64 * n);
  }
  return key;
}

void TorchPickler::require_one_dtype(const SavedStorage& saved, DType dtype) const {
  if (saved.dtype == dtype || saved.data->size() == 0) return;
  if (!legacy_ && !has(profile_.torch, Feature::OneDtypePerStorage)) return;
  throw Error::unsaveable("storage.one-dtype",
                          fmt::format("one storage is used as both {} and {}, which torch refuses "
                                      "to save; give one of the tensors a copy",
                                      to_string(saved.dtype), to_string(dtype)));
}

Ref TorchPickler::module_of(Ref global) {
  const auto& named = graph().get<Global>(global);
  if (named.module_str) return named.module_str;
  if (as_dtype(graph(), global) && has(profile_.torch, Feature::OwnDtypeModule)) {
    return graph().own_str("torch");
  }
  const bool of_rebuilds = named.module == "torch._utils" || named.module == "torch._tensor";
  if (of_rebuilds && has(profile_.torch, Feature::InternedUtilsModule)) {
    return graph().intern(named.module);
  }
  return Pickler::module_of(global);
}

// Of the names directly in torch, only Tensor and the storage classes are written in Python.
Ref TorchPickler::qualname_of(Ref global) {
  const auto& named = graph().get<Global>(global);
  const bool in_c =
      named.module == "torch" && named.name != "Tensor" && !named.name.ends_with("Storage");
  return in_c && !named.name_str ? graph().str(named.name) : Pickler::qualname_of(global);
}

}  // namespace ptspec
