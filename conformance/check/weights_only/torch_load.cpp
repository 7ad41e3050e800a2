#include "conformance/check/weights_only/torch_load.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "conformance/check/weights_only/invariants.h"
#include "conformance/check/weights_only/unpickler.h"
#include "reference/io/spool.h"
#include "reference/load.h"
#include "reference/repair/layout.h"
#include "reference/repair/members.h"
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

// torch checks no CRC, so nothing here is read through stream().
std::string head_of(const Record& record) {
  return record.data->read(0, std::min<uint64_t>(record.data->size(), 64));
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  return text.starts_with('+') ? text.substr(1) : text;
}

class ZipLoad {
 public:
  explicit ZipLoad(const Archive& archive) : archive_(archive) {}

  void run(uint64_t file_bytes) {
    check_version();
    check_alignment();
    const bool big_endian = is_big_endian();
    const Record* record = archive_.find("data.pkl");
    if (record == nullptr) refuse("record.pickle", "there is no record 'data.pkl'");
    try {
      pickle::Scanner scanner(*record->data);
      unpickle(heap_, scanner, [this](Arguments id) { return load_storage(id); });
    } catch (const Error& error) {
      Finding finding = error.finding();
      if (record->compressed) finding.place.offset.reset();
      if (finding.place.offset) *finding.place.offset += record->data_offset;
      throw Error(error.kind(), std::move(finding));
    }
    check_invariants(heap_, file_bytes, big_endian);
  }

 private:
  void check_version() const {
    const Record* record = archive_.find(".data/version");
    if (record == nullptr) record = archive_.find("version");
    if (record == nullptr) refuse("record.version", "there is no record 'version'");
    const std::string head = head_of(*record);
    const std::string_view digits = trimmed(head);
    uint64_t version = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), version);
    if (version < 1 || version > 10) refuse("record.version", "the version is " + repr(head));
  }

  void check_alignment() const {
    const Record* record = archive_.find(".storage_alignment");
    if (record == nullptr) return;
    const std::string head = head_of(*record);
    std::string_view digits = trimmed(head);
    if (digits.starts_with('-')) digits.remove_prefix(1);
    if (digits.empty() || digits.find_first_not_of("0123456789_") != std::string_view::npos) {
      refuse("record.storage-alignment", "the alignment " + repr(head) + " is not a number");
    }
  }

  bool is_big_endian() const {
    const Record* record = archive_.find("byteorder");
    const std::string order = record != nullptr ? head_of(*record) : "little";
    if (order != "little" && order != "big")
      refuse("record.byteorder", "the byte order is " + repr(order));
    return order == "big";
  }

  // A key that recurs gives its first storage, whatever the id says. An empty one is not kept.
  Ref load_storage(Arguments items) {
    const StorageId id = read_storage_id(heap_, items, 4);
    const std::string name = "data/" + id.key;
    const Record* record = last_storage_ = archive_.find_after(last_storage_, name);
    if (record == nullptr) refuse("storage.record", "there is no record " + repr(name));
    if (record->fault) throw Error(Error::Kind::Invalid, *record->fault);
    Ref& known = loaded_[static_cast<size_t>(record - archive_.records().data())];
    if (known) return known;
    const uint64_t bytes = bytes_of(heap_, id.count, id.dtype);
    if (record->data->size() != bytes) {
      refuse(
          record->data->size() < bytes ? "storage.size" : "storage.excess",
          fmt::format("record {} has {} bytes, not {}", repr(name), record->data->size(), bytes));
    }
    const Ref storage = heap_.add_storage(id.dtype, {.bytes = bytes, .data = record->data});
    if (bytes > 0) known = storage;
    return storage;
  }

  const Archive& archive_;
  Heap heap_;
  const Record* last_storage_ = nullptr;
  std::vector<Ref> loaded_ = std::vector<Ref>(archive_.records().size());
};

class LegacyLoad {
 public:
  explicit LegacyLoad(const BlobPtr& file) : file_(file), scanner_(*file) {}

  void run() {
    unpickle(heap_, scanner_);  // open_input has seen that it is the magic number.
    if (heap_.integer(unpickle(heap_, scanner_), "legacy.header", "the version") != 1001) {
      refuse("legacy.header", "the version is not 1001");
    }
    unpickle(heap_, scanner_);
    unpickle(heap_, scanner_, [this](Arguments id) { return load_storage(id); });
    const std::vector<Ref> keys =
        heap_.iterate(unpickle(heap_, scanner_), "legacy.keys", "the fifth pickle");
    uint64_t offset = scanner_.position();
    for (const Ref key : keys) offset = read_data(key_of(heap_, key), offset);
    check_invariants(heap_, file_->size(), false);
  }

 private:
  Ref load_storage(Arguments items) {
    const StorageId id = read_storage_id(heap_, items, 5);
    if (heap_.is(items[0], Role::UntypedStorageClass)) {
      refuse("legacy.data", "torch cannot load an untyped storage from a legacy file");
    }
    const uint64_t bytes = bytes_of(heap_, id.count, id.dtype);
    const auto [known, is_new] = loaded_.try_emplace(id.key);
    Ref storage = known->second;
    if (is_new || heap_.storage(storage).bytes == 0) {
      storage = heap_.add_storage(id.dtype, {.bytes = is_new ? bytes : 0, .resizable = true});
    }
    if (is_new) known->second = storage;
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

  BlobPtr file_;
  pickle::Scanner scanner_;
  Heap heap_;
  std::unordered_map<std::string, Ref> loaded_;
};

// torch takes either copy of a name. This takes the shortest, with which it is likeliest to fail.
Archive open_with_duplicates(const BlobPtr& file) {
  RepairLog log;
  Members members = zip_members(file, make_spool(), log);
  Members kept;
  std::unordered_map<std::string, size_t> places;
  for (Record& member : members) {
    std::string name = member.name;
    for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    const auto [place, is_new] = places.try_emplace(name, kept.size());
    if (is_new) {
      kept.push_back(std::move(member));
    } else if (member.data->size() < kept[place->second].data->size()) {
      kept[place->second] = std::move(member);
    }
  }
  return arrange_records(std::move(kept), log);
}

Input open_as_torch_does(const BlobPtr& file) {
  try {
    return open_input(file, Repair::No);
  } catch (const Error& error) {
    if (error.finding().rule != "zip.unique-names") throw;
    return {.archive = open_with_duplicates(file)};
  }
}

}  // namespace

std::optional<Finding> refusal(const BlobPtr& file, const Archive* opened) {
  try {
    const Input input = opened != nullptr ? Input{} : open_as_torch_does(file);
    if (input.legacy) {
      LegacyLoad(input.legacy).run();
    } else {
      ZipLoad(opened != nullptr ? *opened : *input.archive).run(file->size());
    }
    return std::nullopt;
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::Io) throw;
    return error.finding();
  }
}

}  // namespace ptspec::rules::weights_only
