#include <algorithm>

#include "reference/format/legacy_checkpoint.h"
#include "reference/object/integer.h"
#include "reference/support/endian.h"
#include "reference/torch/dtype.h"
#include "reference/torch/torch_pickler.h"

namespace ptspec {
namespace {

Ref sys_info_dict(Graph& graph, const SysInfo& sys_info) {
  std::vector<Entry> sizes;
  sizes.reserve(sys_info.size_order.size());
  for (const std::string& type : sys_info.size_order) {
    // These are the struct module's standard sizes, and so the same on every machine.
    sizes.push_back({graph.intern(type), graph.integer(type == "short" ? 2 : 4)});
  }
  std::vector<Entry> entries;
  for (const std::string& name : sys_info.order) {
    const Ref value = name == "protocol_version" ? graph.integer(kProtocolVersion)
                      : name == "little_endian"  ? Graph::boolean(sys_info.little_endian)
                                                 : graph.dict(sizes);
    entries.push_back({graph.intern(name), value});
  }
  return graph.dict(std::move(entries));
}

class LegacyWriter {
 public:
  LegacyWriter(const Checkpoint& checkpoint, Sink& sink, Observer* observer)
      : checkpoint_(checkpoint), sink_(sink), observer_(observer) {}

  void write() {
    dump("magic number", *from_decimal(graph_, kMagicNumber));
    dump("protocol version", graph_.integer(kProtocolVersion));
    dump("sys_info", sys_info_dict(graph_, checkpoint_.profile.sys_info));
    std::vector<SavedStorage> storages = dump_object();
    std::ranges::sort(storages, {}, &SavedStorage::key);
    dump("storage keys", key_list(storages));
    for (const SavedStorage& storage : storages) write_storage(storage);
  }

 private:
  void dump(std::string_view what, Ref value) {
    const InStep in(observer_, {"write_pickle", what});
    pickle::Pickler(graph_, sink_, checkpoint_.profile.pickle, observer_).dump(value);
  }

  std::vector<SavedStorage> dump_object() {
    const InStep in(observer_, {"write_pickle", "the object"});
    return TorchPickler(checkpoint_, sink_, observer_).dump_checkpoint();
  }

  Ref key_list(const std::vector<SavedStorage>& storages) {
    std::vector<Ref> keys;
    keys.reserve(storages.size());
    for (const SavedStorage& storage : storages) keys.push_back(graph_.add(Str{storage.key}));
    return graph_.list(std::move(keys));
  }

  void write_storage(const SavedStorage& storage) {
    const InStep in(observer_, {"write_storage", storage.key, {}, StepKind::LegacyStorage});
    const uint64_t itemsize = info(storage.dtype).itemsize;
    if (storage.data->size() % itemsize != 0) {
      throw Error::unsaveable("legacy.data",
                              "a legacy file cannot hold a storage that ends in "
                              "part of an element");
    }
    emit(little_endian(storage.data->size() / itemsize, 8), "element count", WriteKind::Number);
    storage.data->stream([this](std::string_view chunk) { emit(chunk, "data", WriteKind::Data); });
  }

  void emit(std::string_view bytes, std::string_view field, WriteKind kind) {
    sink_.write(bytes);
    if (observer_ != nullptr) observer_->wrote({bytes, field, {}, kind});
  }

  const Checkpoint& checkpoint_;
  Sink& sink_;
  Observer* observer_;
  Graph graph_;  // Of the four pickles that are not the user's.
};

}  // namespace

void save_legacy(const Checkpoint& checkpoint, Sink& sink, Observer* observer) {
  LegacyWriter(checkpoint, sink, observer).write();
}

}  // namespace ptspec
