// torch's _load.
#include <fmt/format.h>

#include <algorithm>

#include "reference/format/detect_profile.h"
#include "reference/format/small_records.h"
#include "reference/format/zip_checkpoint.h"
#include "reference/object/walk.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/byte_order.h"
#include "reference/torch/dtype.h"
#include "reference/torch/persistent_load.h"
#include "reference/torch/rebuild.h"
#include "reference/torch/release.h"

namespace ptspec {
namespace {

constexpr std::string_view kOwnRecords[] = {"data.pkl",
                                            "byteorder",
                                            "version",
                                            ".data/version",
                                            ".format_version",
                                            ".storage_alignment",
                                            ".data/serialization_id"};

class ZipLoader {
 public:
  explicit ZipLoader(LoadReport& report) : report_(report), archive_(*report.archive) {}

  Checkpoint load(bool read_storages) {
    if (archive_.find("constants.pkl") != nullptr) {
      throw Error::invalid("file.torchscript", "this is a TorchScript archive");
    }
    open_pickle();
    read_small_records();

    const pickle::Unpickled pickle =
        in_pickle([&] { return loader_.unpickle(*report_.pickle, 0, report_.file_bytes); });
    checkpoint_.file_bytes = report_.file_bytes;
    checkpoint_.root = pickle.root;
    checkpoint_.omission = pickle.omission;
    report_.drops_values = !pickle.history.gaps().empty();
    for (const WantedStorage& wanted : loader_.storages()) load_tensor(wanted);
    list_unused_records();

    detect_zip_profile(checkpoint_, report_, pickle, loader_, read_storages);
    for (const WantedStorage& wanted : loader_.storages()) judge_dtypes(wanted);
    for (Finding& finding : in_pickle([&] { return rebuild(checkpoint_, pickle.history); })) {
      report_.findings.push_back(placed_in_file(std::move(finding)));
    }
    if (checkpoint_.omission) checkpoint_.omission = placed_in_file(*checkpoint_.omission);
    return std::move(checkpoint_);
  }

 private:
  void open_pickle() {
    const Record* record = archive_.find("data.pkl");
    if (record == nullptr) throw Error::invalid("record.pickle", "the archive has no data.pkl");
    check_pickle_size(record->data->size());
    report_.pickle = record->data;
    if (!record->compressed) report_.pickle_file_offset = record->data_offset;
    record->data->verify();
  }

  // Only the byte order bears on a value, but torch.load reads all four, and so needs them whole.
  void read_small_records() {
    read_version(archive_);
    report_.big_endian = read_is_big_endian(archive_);
    read_alignment(archive_);
    if (const Record* record = archive_.find(".format_version")) record->data->verify();
  }

  // torch's name for giving a storage its bytes. None of them is read yet.
  void load_tensor(const WantedStorage& wanted) {
    try {
      BlobPtr data = get_storage_from_record(wanted);
      // Like torch, this goes by the storage's class, and so leaves an untyped storage as it is.
      if (report_.big_endian) data = swap_byte_order(std::move(data), wanted.dtype);
      checkpoint_.graph.edit<Storage>(wanted.storage).data = std::move(data);
    } catch (Error& error) {
      error.set_place(place_of(wanted));
      throw;
    }
  }

  BlobPtr get_storage_from_record(const WantedStorage& wanted) {
    const std::string name = "data/" + wanted.key;
    const Record* record = last_storage_ = archive_.find_after(last_storage_, name);
    if (record == nullptr)
      throw Error::invalid("storage.record", "the archive has no record " + repr(name));
    if (record->fault) throw Error(Error::Kind::Invalid, *record->fault);
    used_[static_cast<size_t>(record - archive_.records().data())] = true;

    // torch rounds the count down, and writes the odd bytes all the same.
    const uint64_t size = record->data->size();
    if (size >= wanted.bytes && size - wanted.bytes < info(wanted.dtype).itemsize)
      return record->data;
    const std::string cause =
        fmt::format("record {} is too {}: it has {} bytes, and the pickle says {}",
                    repr(record->name), size < wanted.bytes ? "short" : "long", size, wanted.bytes);
    if (size < wanted.bytes) throw Error::invalid("storage.size", cause, {record->header_offset});
    report_.findings.push_back({"storage.excess", cause, {record->header_offset}});
    return slice_blob(record->data, 0, wanted.bytes);
  }

  void list_unused_records() {
    for (size_t i = 0; i < used_.size(); ++i) {
      const auto is_its_name = [&](std::string_view name) {
        return same_record_name(archive_.records()[i].name, name);
      };
      if (!used_[i] && std::ranges::none_of(kOwnRecords, is_its_name))
        report_.unused_records.push_back(i);
    }
  }

  // Old releases wrote one storage under two dtypes, so that is a fault only in a newer file.
  void judge_dtypes(const WantedStorage& wanted) {
    if (!wanted.second_dtype) return;
    Error error = two_dtypes_error(wanted);
    if (!has(checkpoint_.profile.torch, Feature::OneDtypePerStorage)) {
      return report_.findings.push_back(error.finding());
    }
    error.set_place(place_of(wanted));
    throw error;
  }

  Place place_of(const WantedStorage& wanted) const {
    return {.path = path_to(checkpoint_.graph, checkpoint_.root, wanted.storage)};
  }

  // Turns an offset in the pickle into one in the file.
  Finding placed_in_file(Finding finding) const {
    std::optional<uint64_t>& offset = finding.place.offset;
    if (offset && report_.pickle_file_offset) {
      *offset += *report_.pickle_file_offset;
    } else if (offset) {
      finding.message = fmt::format("byte {} of data.pkl: {}", *offset, finding.message);
      offset.reset();
    }
    return finding;
  }

  template <class Action>
  std::invoke_result_t<Action> in_pickle(const Action& action) const {
    try {
      return action();
    } catch (const Error& error) {
      throw Error(error.kind(), placed_in_file(error.finding()));
    }
  }

  LoadReport& report_;
  const Archive& archive_;
  Checkpoint checkpoint_;
  PersistentLoader loader_{checkpoint_.graph, Container::Zip};
  const Record* last_storage_ = nullptr;
  std::vector<bool> used_ = std::vector<bool>(archive_.records().size());
};

}  // namespace

Checkpoint load_zip(LoadReport& report, bool read_storages) {
  return ZipLoader(report).load(read_storages);
}

}  // namespace ptspec
