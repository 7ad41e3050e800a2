#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "reference/pickle/unpickle.h"
#include "reference/support/error.h"
#include "reference/torch/profile.h"

namespace ptspec {

// A storage that a pickle names. The container has its bytes.
struct WantedStorage {
  std::string key;
  Ref storage;                 // Without data so far.
  DType dtype = DType::UInt8;  // Of its first use.
  uint64_t bytes = 0;
  std::optional<DType> second_dtype;
  Ref location;                  // The Str of its first use.
  bool location_varies = false;  // Another use has another Str.
};

// torch.load's persistent_load: turns each persistent id into a storage, or into a module's class.
class PersistentLoader {
 public:
  PersistentLoader(Graph& graph, Container container)
      : graph_(graph), legacy_(container == Container::Legacy) {}

  // Reads the pickle that starts at `start`.
  pickle::Unpickled unpickle(const Blob& source, uint64_t start, uint64_t file_bytes);

  const std::deque<WantedStorage>& storages() const { return storages_; }  // By first use.
  const WantedStorage* find(const std::string& key) const;
  bool has_views() const { return !views_.empty(); }

 private:
  std::optional<size_t> index_of(const std::string& key) const;
  Ref persistent_load(Ref pid);
  Ref load_storage(const std::vector<Ref>& pid);
  Ref load_module(const std::vector<Ref>& pid);
  std::optional<DType> storage_class(Ref cls) const;
  std::optional<StorageView> view_metadata(Ref metadata, int64_t numel) const;
  void remember_view(const TypedStorage& use);
  Ref storage_for(WantedStorage use);
  void settle_location(const WantedStorage& wanted, const pickle::Unpickled& unpickled);

  Graph& graph_;
  bool legacy_;
  std::deque<WantedStorage> storages_;
  std::unordered_map<std::string, size_t> uncounted_;
  std::map<std::string, TypedStorage> views_;
};

// The error for a storage that is used under two dtypes.
Error two_dtypes_error(const WantedStorage& wanted);

}  // namespace ptspec
