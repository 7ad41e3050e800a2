#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "reference/pickle/pickler.h"
#include "reference/torch/checkpoint.h"

namespace ptspec {

// A storage that the pickle names, and whose bytes the container must therefore hold.
struct SavedStorage {
  std::string key;
  BlobPtr data;
  DType dtype = DType::UInt8;  // Of its first use.
};

// The pickler as torch.save sets it up: storages become persistent ids, and tensors reduce.
class TorchPickler final : private pickle::Pickler {
 public:
  TorchPickler(const Checkpoint& checkpoint, Sink& sink, Observer* observer);

  // Writes the pickle, and gives its storages in the order of their first use.
  std::vector<SavedStorage> dump_checkpoint();

 private:
  static constexpr uint32_t kUnseen = UINT32_MAX;

  Ref persistent_id(Ref obj) override;
  pickle::Reduction reduce_ex(Ref obj) override;
  Ref module_of(Ref global) override;
  Ref qualname_of(Ref global) override;

  Ref storage_id(const TypedStorage& use, Ref storage_class);
  Ref detached(const TypedStorage& use);
  Ref view_metadata(const TypedStorage& use);
  Ref module_id(Ref cls);
  Ref storage_key(const TypedStorage& use);
  void make_counted_keys();
  std::string new_address(const Storage& storage);
  void require_one_dtype(const SavedStorage& saved, DType dtype) const;

  const Checkpoint& checkpoint_;
  const Profile& profile_;
  bool legacy_;
  bool counted_;
  std::vector<SavedStorage> storages_;
  std::vector<uint32_t> number_of_;  // By Ref: the place in storages_.
  std::vector<Ref> counted_keys_;
  std::set<std::string> addresses_;
  std::set<Ref> modules_;
  std::map<std::tuple<Ref, int64_t, int64_t>, Ref> detached_;
  Ref at_;  // The caller's object that was last reduced, for the place of an error.
};

// As torch has it: a tag such as 'cpu' is a literal, and 'cuda:0' is formatted at each use.
inline bool is_interned_location(const std::string& location) {
  return location.find(':') == std::string::npos;
}

}  // namespace ptspec
