#include "conformance/check/weights_only/torch_load.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "conformance/check/weights_only/invariants.h"
#include "conformance/check/weights_only/miniz.h"
#include "conformance/check/weights_only/unpickler.h"
#include "reference/format/signature.h"
#include "reference/support/endian.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"

namespace ptspec::rules::weights_only {
namespace {

constexpr const char* kPersistentId = "storage.persistent-id";

// The items of a persistent id that both containers have.
struct StorageId {
  DType dtype;
  std::string key;
  Ref count;
};

std::string key_of(Heap& heap, Ref key) {
  if (heap.type(key) == Type::Int) return std::to_string(heap[key].number);
  if (heap.type(key) != Type::Str) refuse(kPersistentId, "the key is not a string");
  heap.spend(heap.text(key).size() / 256);
  return heap.text(key);
}

StorageId read_storage_id(Heap& heap, Arguments id, size_t items) {
  if (id.size() != items) {
    refuse(kPersistentId, fmt::format("the persistent id does not have {} items", items + 1));
  }
  if (!heap.is(id[0], Role::StorageClass) && !heap.is(id[0], Role::UntypedStorageClass) &&
      !heap.is(id[0], Role::TensorClass)) {
    refuse("storage.class", "the second item of the persistent id is not a storage class");
  }
  return {heap[id[0]].dtype, key_of(heap, id[1]), id[3]};
}

uint64_t bytes_of(const Heap& heap, Ref count, DType dtype) {
  const int64_t elements = heap.integer(count, kPersistentId, "the count");
  if (elements < 0 || elements > INT64_MAX / info(dtype).itemsize) {
    refuse(kPersistentId, "the count is out of range");
  }
  return static_cast<uint64_t>(elements) * info(dtype).itemsize;
}

// The first use of a key decides the dtype of all the others.
void note_second_dtype(Heap& heap, Ref storage, const StorageId& id) {
  if (heap[storage].dtype == id.dtype) return;
  heap.refusals.wrong_values(
      {"storage.one-dtype",
       fmt::format("torch reads storage {} as {} also where the file says {}", repr(id.key),
                   to_string(heap[storage].dtype), to_string(id.dtype)),
       {heap.refusals.offset},
       "clone one of the tensors before saving"});
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  return text.starts_with('+') ? text.substr(1) : text;
}

class ZipLoad {
 public:
  ZipLoad(Heap& heap, const BlobPtr& file)
      : heap_(heap), file_bytes_(file->size()), archive_(file) {}

  void run() {
    // torch reads these two, and then takes any content.
    for (const char* name : {".data/serialization_id", ".format_version"}) {
      if (const zip::CentralEntry* entry = archive_.find(name)) archive_.open(*entry);
    }
    check_version();
    if (archive_.find("constants.pkl") != nullptr) {
      refuse("file.torchscript", "this is a TorchScript archive");
    }
    check_alignment();
    const std::string order = head_of("byteorder").value_or("little");
    if (order != "little" && order != "big")
      refuse("record.byteorder", "the byte order is " + repr(order));
    const zip::CentralEntry* entry = archive_.find("data.pkl");
    if (entry == nullptr) refuse("record.pickle", "there is no record 'data.pkl'");
    const TorchArchive::Contents pickle = open_needed(*entry);
    pickle::Scanner scanner(*pickle.data, 0, pickle::Scanner::Payloads::Head);
    unpickle(heap_, scanner, pickle.start, [this](Arguments id) { return load_storage(id); });
    check_invariants(heap_, file_bytes_, order == "big");
  }

 private:
  static Finding taken_for_a_folder(const zip::CentralEntry& entry) {
    return {"zip.headers",
            "record " + repr(entry.name) +
                " has the DOS attribute of a directory, so torch does not read it, and takes "
                "uninitialised memory in its place",
            {entry.entry_offset},
            "`ptspec rewrite` clears the attribute",
            ""};
  }

  TorchArchive::Contents open_needed(const zip::CentralEntry& entry) {
    TorchArchive::Contents contents = archive_.open(entry);
    if (!contents.is_read) throw Error(Error::Kind::Invalid, taken_for_a_folder(entry));
    return contents;
  }

  std::optional<std::string> head_of(std::string_view name) {
    const zip::CentralEntry* entry = archive_.find(name);
    if (entry == nullptr) return std::nullopt;
    return open_needed(*entry).data->read(0, std::min<uint64_t>(entry->size, 64));
  }

  void check_version() {
    std::optional<std::string> head = head_of(".data/version");
    if (!head) head = head_of("version");
    if (!head) refuse("record.version", "there is no record 'version'");
    const std::string_view digits = trimmed(*head);
    uint64_t version = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), version);
    if (version < 1 || version > 10) refuse("record.version", "the version is " + repr(*head));
  }

  void check_alignment() {
    const std::string head = head_of(".storage_alignment").value_or("64");
    std::string_view digits = trimmed(head);
    if (digits.starts_with('-')) digits.remove_prefix(1);
    if (digits.empty() || digits.find_first_not_of("0123456789_") != std::string_view::npos) {
      refuse("record.storage-alignment", "the alignment " + repr(head) + " is not a number",
             "`ptspec rewrite` writes a true record", "");
    }
  }

  // A key that recurs gives its first storage, whatever the id says. An empty one is not kept.
  Ref load_storage(Arguments items) {
    const StorageId id = read_storage_id(heap_, items, 4);
    Ref& known = loaded_[id.key];
    if (known) {
      note_second_dtype(heap_, known, id);
      return known;
    }
    const std::string name = "data/" + id.key;
    const zip::CentralEntry* entry = archive_.find(name);
    if (entry == nullptr) refuse("storage.record", "there is no record " + repr(name));
    const TorchArchive::Contents contents = archive_.open(*entry);
    const uint64_t bytes = bytes_of(heap_, id.count, id.dtype);
    if (entry->size != bytes) {
      // Only whole elements are dropped by a rewrite, since torch itself writes a part of one.
      const bool whole = entry->size > bytes && entry->size - bytes >= info(id.dtype).itemsize;
      refuse(entry->size < bytes ? "storage.size" : "storage.excess",
             fmt::format("record {} has {} bytes, not {}", repr(name), entry->size, bytes),
             whole ? "`ptspec rewrite` drops the excess" : "clone the tensor before saving it",
             whole ? std::optional<std::string>("") : std::nullopt);
    }
    if (!contents.is_read) heap_.refusals.unread_storage(taken_for_a_folder(*entry));
    const Ref storage = heap_.add_storage(id.dtype, {.bytes = bytes, .data = contents.data});
    if (bytes > 0) known = storage;
    return storage;
  }

  Heap& heap_;
  uint64_t file_bytes_;
  TorchArchive archive_;
  std::unordered_map<std::string, Ref> loaded_;
};

class LegacyLoad {
 public:
  LegacyLoad(Heap& heap, const BlobPtr& file)
      : heap_(heap), file_(file), scanner_(*file, 0, pickle::Scanner::Payloads::Head) {}

  void run() {
    unpickle(heap_, scanner_, 0);  // The magic number.
    if (heap_.integer(unpickle(heap_, scanner_, 0), "legacy.header", "the version") != 1001) {
      refuse("legacy.header", "the version is not 1001");
    }
    unpickle(heap_, scanner_, 0);
    unpickle(heap_, scanner_, 0, [this](Arguments id) { return load_storage(id); });
    const std::vector<Ref> keys =
        heap_.iterate(unpickle(heap_, scanner_, 0), "legacy.keys", "the fifth pickle");
    uint64_t offset = scanner_.position();
    for (const Ref key : keys) offset = read_data(key_of(heap_, key), offset);
    if (std::ranges::count(heap_.composites, "nested", &Composite::layout) != 0) {
      throw Error(
          Error::Kind::Invalid,
          cured_by_zip(
              "tensor.nested",
              "torch checks a nested tensor's sizes before it has read them from a legacy file, so "
              "the load fails on some runs"));
    }
    check_invariants(heap_, file_->size(), false);
  }

 private:
  Ref load_storage(Arguments items) {
    const StorageId id = read_storage_id(heap_, items, 5);
    if (heap_.is(items[0], Role::UntypedStorageClass)) {
      throw Error(
          Error::Kind::Invalid,
          cured_by_zip(
              "legacy.data",
              "torch cannot load an untyped storage from a legacy file, and dtypes such as float8 "
              "and uint16 have one"));
    }
    const uint64_t bytes = bytes_of(heap_, id.count, id.dtype);
    heap_.storages_are_unfilled = true;
    const auto [known, is_new] = loaded_.try_emplace(id.key);
    Ref storage = known->second;
    if (is_new || heap_.storage(storage).bytes == 0) {
      storage = heap_.add_storage(id.dtype, {.bytes = is_new ? bytes : 0, .resizable = true});
    }
    if (is_new) known->second = storage;
    note_second_dtype(heap_, storage, id);
    return heap_.type(items[4]) == Type::None ? storage : load_view(storage, id.dtype, items[4]);
  }

  // A slice, so a window that reaches too far is cut short and not refused.
  Ref load_view(Ref whole, DType dtype, Ref view) {
    const std::vector<Ref> items = heap_.iterate(view, "storage.view", "the view");
    if (items.size() != 3) refuse("storage.view", "the view does not have three items");
    const uint64_t total = heap_.storage(whole).bytes;
    const uint64_t start = std::min(bytes_of(heap_, items[1], dtype), total);
    const uint64_t bytes = std::min(bytes_of(heap_, items[2], dtype), total - start);
    Ref& known = loaded_[key_of(heap_, items[0])];
    if (!known) known = heap_.add_storage(dtype, {.bytes = bytes});
    return known;
  }

  uint64_t read_data(const std::string& key, uint64_t offset) {
    const auto known = loaded_.find(key);
    if (known == loaded_.end()) refuse("legacy.keys", "no storage has the listed key " + repr(key));
    StorageState& storage = heap_.storage(known->second);
    const uint64_t left = file_->size() - offset;
    if (left < 8 || left - 8 < storage.bytes) refuse("file.complete", "the file is truncated");
    const uint64_t count = from_little_endian(file_->read(offset, 8));
    if (count * info(heap_[known->second].dtype).itemsize != storage.bytes) {
      refuse("legacy.data",
             "storage " + repr(key) + " does not have the length that the pickle needs");
    }
    storage.data = slice_blob(file_, offset + 8, storage.bytes);
    return offset + 8 + storage.bytes;
  }

  Heap& heap_;
  BlobPtr file_;
  pickle::Scanner scanner_;
  std::unordered_map<std::string, Ref> loaded_;
};

void load_by_first_bytes(Heap& heap, const BlobPtr& file) {
  if (is_zipfile(*file)) return ZipLoad(heap, file).run();
  if (!is_legacy_file(*file))
    refuse("file.kind", "this is neither a ZIP archive nor a legacy checkpoint");
  LegacyLoad(heap, file).run();
}

}  // namespace

Prediction predict(const BlobPtr& file, std::string_view name) {
  Heap heap(file->size());
  if (name.ends_with(".safetensors")) {
    heap.refusals.failure(Error::invalid(
        "file.kind", "torch goes by the extension .safetensors, and gives the file to that library",
        {}, "rename the file, for example to end in .pt"));
  }
  try {
    load_by_first_bytes(heap, file);
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::Io) throw;
    heap.refusals.failure(error);
  }
  return std::move(heap.refusals).finish();
}

}  // namespace ptspec::rules::weights_only
