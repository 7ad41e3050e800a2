#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "reference/format/zip_checkpoint.h"
#include "reference/object/walk.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/byte_order.h"
#include "reference/torch/dtype.h"
#include "reference/torch/persistent_load.h"
#include "reference/torch/rebuild.h"
#include "reference/zip/serialization_id.h"

namespace ptspec {
namespace {

constexpr std::string_view kData = "data/";
constexpr std::string_view kOwnRecords[] = {"data.pkl",
                                            "byteorder",
                                            "version",
                                            ".data/version",
                                            ".format_version",
                                            ".storage_alignment",
                                            ".data/serialization_id"};

// The text of a record that should hold a few characters.
std::string short_text(const Record& record) {
  constexpr uint64_t kLongest = 64;
  return record.data->size() <= kLongest ? record.data->read_all() : record.data->read(0, kLongest);
}

// As C++'s stoull, which torch uses, this ignores what follows the digits.
std::optional<uint64_t> leading_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc())
    return std::nullopt;
  return number;
}

bool is_all_zeros(const Blob& blob) {
  bool zeros = true;
  blob.stream([&](std::string_view chunk) {
    zeros = zeros && chunk.find_first_not_of('\0') == chunk.npos;
  });
  return zeros;
}

const Record* version_record(const Archive& archive) {
  const Record* record = archive.find(".data/version");
  return record != nullptr ? record : archive.find("version");
}

// Other ZIP tools may use a code page, but torch marks every name as UTF-8, and ends one at a NUL.
std::string writable_prefix(const std::string& prefix) {
  if (prefix.find('\0') != std::string::npos) return "archive";
  return is_utf8(prefix) ? prefix : latin1_to_utf8(prefix);
}

class ZipLoader {
 public:
  explicit ZipLoader(LoadReport& report) : report_(report), archive_(*report.archive) {}

  Checkpoint load() {
    if (archive_.find("constants.pkl") != nullptr) {
      throw Error::invalid("file.torchscript", "this is a TorchScript archive");
    }
    const Record& pickle = open_pickle();
    read_version();
    read_byteorder();
    read_alignment();
    // Its presence is all that counts here, but torch.load reads it, and so needs it whole.
    if (const Record* record = archive_.find(".format_version")) record->data->verify();
    const pickle::Unpickled unpickled =
        in_pickle([&] { return loader_.unpickle(*report_.pickle, 0); });
    checkpoint_.root = unpickled.root;
    detect_layout();
    for (const WantedStorage& wanted : loader_.storages()) attach(wanted);
    list_unused_records();
    detect_options(pickle);
    in_pickle([&] { rebuild(checkpoint_, unpickled, evidence_); });
    keep_addresses();
    return std::move(checkpoint_);
  }

 private:
  const Record& open_pickle() {
    const Record* record = archive_.find("data.pkl");
    if (record == nullptr) throw Error::invalid("record.pickle", "the archive has no data.pkl");
    if (record->data->size() > limits::kPickleBytes) {
      throw Error::limit(fmt::format("the pickle is past the limit of {} MiB",
                                     limits::kPickleBytes / limits::kMiB));
    }
    report_.pickle = record->data;
    if (!record->compressed) report_.pickle_file_offset = record->data_offset;
    record->data->verify();
    return *record;
  }

  // Turns an offset in the pickle into one in the file.
  template <class Action>
  std::invoke_result_t<Action> in_pickle(const Action& action) const {
    try {
      return action();
    } catch (const Error& error) {
      Finding finding = error.finding();
      std::optional<uint64_t>& offset = finding.place.offset;
      if (offset && report_.pickle_file_offset) {
        *offset += *report_.pickle_file_offset;
      } else if (offset) {
        finding.message = fmt::format("byte {} of data.pkl: {}", *offset, finding.message);
        offset.reset();
      }
      throw Error(error.kind(), std::move(finding));
    }
  }

  void read_version() {
    if (const auto fault = missing_version(archive_)) throw Error(Error::Kind::Invalid, *fault);
    const Record* record = version_record(archive_);
    const std::string text = short_text(*record);
    constexpr uint64_t kNewestVersion = 10;
    const uint64_t version = leading_number(text).value_or(0);
    if (version < 1 || version > kNewestVersion) {
      throw Error::invalid("record.version", "the version is " + repr(text) + ", not 1 to 10",
                           {record->data_offset});
    }
    if (record == &archive_.records().front() && version < 3) {
      evidence_.without(Feature::VersionThreeLast);
      evidence_.note(Feature::VersionTwo, version == 2);
    }
  }

  void read_byteorder() {
    const Record* record = archive_.find("byteorder");
    if (record == nullptr) return;
    const std::string text = short_text(*record);
    if (text != "little" && text != "big") {
      throw Error::invalid("record.byteorder",
                           "the byte order is " + repr(text) + ", not 'little' or 'big'",
                           {record->data_offset});
    }
    report_.big_endian = text == "big";
  }

  void read_alignment() {
    if (const auto fault = malformed_alignment(archive_)) throw Error(Error::Kind::Invalid, *fault);
    const Record* record = archive_.find(".storage_alignment");
    const uint64_t alignment = record ? leading_number(short_text(*record)).value_or(0) : 0;
    if (alignment >= 1 && alignment <= kLargestAlignment) checkpoint_.profile.alignment = alignment;
  }

  void attach(const WantedStorage& wanted) {
    try {
      BlobPtr data = storage_data(wanted);
      // Like torch, this goes by the storage's class, and so leaves an untyped storage as it is.
      if (report_.big_endian) data = swap_byte_order(std::move(data), wanted.dtype);
      checkpoint_.graph.edit<Storage>(wanted.storage).data = std::move(data);
      if (wanted.second_dtype) accept_two_dtypes(wanted);
    } catch (Error& error) {
      error.set_place({.path = path_to(checkpoint_.graph, checkpoint_.root, wanted.storage)});
      throw;
    }
  }

  static bool is_storage(const Record& record) {
    return same_record_name(std::string_view(record.name).substr(0, kData.size()), kData);
  }

  bool is_used(const Record& record) const {
    if (is_storage(record)) return loader_.find(record.name.substr(kData.size())) != nullptr;
    return std::ranges::any_of(
        kOwnRecords, [&](std::string_view name) { return same_record_name(record.name, name); });
  }

  void list_unused_records() {
    for (size_t i = 0; i < archive_.records().size(); ++i) {
      if (!is_used(archive_.records()[i])) report_.unused_records.push_back(i);
    }
  }

  BlobPtr storage_data(const WantedStorage& wanted) {
    const Record* record = last_storage_ = archive_.find_after(last_storage_, "data/" + wanted.key);
    if (record == nullptr) {
      throw Error::invalid("storage.record",
                           "the archive has no record " + repr("data/" + wanted.key));
    }
    if (record->fault) throw Error(Error::Kind::Invalid, *record->fault);
    const uint64_t size = record->data->size();
    if (size != 0 && record->crc == 0) without_crc_.push_back(record);
    if (size != 0) ++with_data_;
    // torch rounds the count down, and writes the odd bytes all the same.
    if (size >= wanted.bytes && size - wanted.bytes < info(wanted.dtype).itemsize)
      return record->data;
    const std::string cause =
        fmt::format("record {} is too {}: it has {} bytes, and the pickle says {}",
                    repr(record->name), size < wanted.bytes ? "short" : "long", size, wanted.bytes);
    if (size < wanted.bytes) throw Error::invalid("storage.size", cause, {record->header_offset});
    report_.findings.push_back({"storage.excess", cause, {record->header_offset}});
    return slice_blob(record->data, 0, wanted.bytes);
  }

  // Old releases wrote this without complaint, so it is a fault only in a newer file.
  void accept_two_dtypes(const WantedStorage& wanted) {
    evidence_.without(Feature::OneDtypePerStorage);
    if (has(evidence_.release(), Feature::OneDtypePerStorage)) throw two_dtypes_error(wanted);
    report_.findings.push_back(two_dtypes_error(wanted).finding());
  }

  void detect_layout() {
    const auto holds = [&](std::string_view name) { return archive_.find(name) != nullptr; };
    evidence_.with(Feature::Zip);
    evidence_.note(Feature::ByteOrderAndId, holds("byteorder") || holds(".data/serialization_id"));
    evidence_.note(Feature::FormatVersion, holds(".format_version") || holds(".storage_alignment"));
    const std::vector<WantedStorage>& storages = loader_.storages();
    for (size_t i = 0; i < storages.size(); ++i) {
      if (storages[i].key != std::to_string(i)) evidence_.without(Feature::CountedKeys);
    }
    checkpoint_.profile.prefix = writable_prefix(archive_.prefix());
    checkpoint_.profile.host = detect_host(archive_).value_or(Host::Linux);
  }

  void detect_options(const Record& pickle) {
    Profile& profile = checkpoint_.profile;
    const Record* byteorder = archive_.find("byteorder");
    const Record* version = archive_.find("version");
    profile.late_byteorder = version != nullptr && byteorder == version + 1;  // The next record.
    profile.crc = pickle.crc != 0;
    // Saving with skip_data drops the bytes, so it is believed only if there are none to lose.
    profile.skip_data = profile.crc && with_data_ != 0 && without_crc_.size() == with_data_ &&
                        std::ranges::all_of(without_crc_, [](const Record* record) {
                          return is_all_zeros(*record->data);
                        });
    if (!profile.crc) evidence_.with(Feature::CrcOption);
    if (profile.skip_data) evidence_.with(Feature::SkipData);
  }

  void keep_addresses() {
    if (has(checkpoint_.profile.torch, Feature::CountedKeys)) return;
    for (const WantedStorage& wanted : loader_.storages()) {
      checkpoint_.graph.edit<Storage>(wanted.storage).key = wanted.key;
    }
  }

  LoadReport& report_;
  const Archive& archive_;
  Checkpoint checkpoint_;
  ReleaseEvidence evidence_;
  PersistentLoader loader_{checkpoint_.graph, Container::Zip, evidence_};
  const Record* last_storage_ = nullptr;
  size_t with_data_ = 0;
  std::vector<const Record*> without_crc_;
};

}  // namespace

Checkpoint load_zip(LoadReport& report) { return ZipLoader(report).load(); }

std::optional<Finding> missing_version(const Archive& archive) {
  if (version_record(archive) != nullptr || archive.find("data.pkl") == nullptr)
    return std::nullopt;
  return Finding{"record.version", "the archive has no version record"};
}

std::optional<Finding> malformed_alignment(const Archive& archive) {
  const Record* record = archive.find(".storage_alignment");
  if (record == nullptr || leading_number(short_text(*record))) return std::nullopt;
  return Finding{"record.storage-alignment",
                 "the alignment is " + repr(short_text(*record)) + ", not a number",
                 {record->data_offset}};
}

}  // namespace ptspec
