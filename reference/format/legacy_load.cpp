// torch's _legacy_load.
#include <fmt/format.h>

#include <utility>

#include "reference/format/detect_profile.h"
#include "reference/format/legacy_checkpoint.h"
#include "reference/format/signature.h"
#include "reference/object/walk.h"
#include "reference/pickle/effects.h"
#include "reference/support/endian.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"
#include "reference/torch/persistent_load.h"
#include "reference/torch/rebuild.h"

namespace ptspec {
namespace {

class LegacyLoader {
 public:
  LegacyLoader(const BlobPtr& file, LoadReport& report) : file_(file), report_(report) {}

  Checkpoint load() {
    report_.pickle = file_;
    report_.pickle_file_offset = 0;
    expect_number("magic number", kMagicNumber);
    expect_number("protocol version", std::to_string(kProtocolVersion));
    header_.sys_info = next_pickle();

    report_.pickle_file_offset = report_.pickle_start = position_;
    const pickle::Unpickled object = loader_.unpickle(*file_, position_, report_.file_bytes);
    position_ = object.end;
    checkpoint_.file_bytes = report_.file_bytes;
    checkpoint_.root = object.root;
    report_.drops_values = !object.history.gaps().empty();
    if (object.omission) checkpoint_.omission = object.omission;
    read_storages();
    if (position_ < file_->size()) judge_trailing_bytes();

    detect_legacy_profile(checkpoint_, report_, object, loader_, header_);
    for (Finding& finding : rebuild(checkpoint_, object.history))
      report_.findings.push_back(std::move(finding));
    return std::move(checkpoint_);
  }

 private:
  Ref next_pickle() {
    const pickle::Unpickled unpickled = pickle::unpickle(header_.graph, *file_, position_);
    if (!checkpoint_.omission && !header_.graph.globals().empty()) {
      checkpoint_.omission = {
          "pickle.effects",
          "one of the pickles around the object names a global, which torch.load "
          "imports and a save cannot name again",
          {position_},
          pickle::kEffectAdvice};
    }
    position_ = unpickled.end;
    header_.dialects.push_back(unpickled.dialect);
    return unpickled.root;
  }

  void expect_number(std::string_view what, std::string_view number) {
    const uint64_t start = position_;
    const std::string found = summary(header_.graph, next_pickle());
    if (found == number) return;
    throw Error::invalid("legacy.header", fmt::format("the {} is {}, not {}", what, found, number),
                         {start});
  }

  void read_storages() {
    const Place place{position_};
    const auto* keys = header_.graph.get_if<List>(next_pickle());
    if (keys == nullptr)
      throw Error::invalid("legacy.keys", "the fifth pickle is not a list of keys", place);
    for (const Ref key : keys->items) {
      const auto* text = header_.graph.get_if<Str>(key);
      const WantedStorage* wanted =
          loader_.find(text != nullptr ? text->text : summary(header_.graph, key));
      if (wanted == nullptr || storage_of(*wanted).data) {
        const char* cause =
            wanted == nullptr ? "names no storage of the object" : "is listed twice";
        throw Error::invalid(
            "legacy.keys", fmt::format("the key {} {}", summary(header_.graph, key), cause), place);
      }
      read_storage(*wanted);
    }
    for (const WantedStorage& wanted : loader_.storages()) {
      if (storage_of(wanted).data) continue;
      throw Error::invalid("legacy.keys", "the file has no data for storage " + repr(wanted.key),
                           place);
    }
  }

  void read_storage(const WantedStorage& wanted) {
    if (wanted.second_dtype) throw two_dtypes_error(wanted);
    constexpr size_t kCountSize = 8;
    const uint64_t start = take(kCountSize, wanted);
    const uint64_t count = from_little_endian(file_->read(start, kCountSize));
    const uint64_t expected = wanted.bytes / info(wanted.dtype).itemsize;
    if (count != expected) {
      throw Error::invalid("legacy.data",
                           fmt::format("storage {} has {} elements, and the pickle says {}",
                                       repr(wanted.key), count, expected),
                           {start});
    }
    storage_of(wanted).data = slice_blob(file_, take(wanted.bytes, wanted), wanted.bytes);
  }

  void judge_trailing_bytes() {
    const uint64_t trailing = file_->size() - position_;
    if (is_legacy_file(*file_, position_) || is_zipfile(*file_, position_)) {
      report_.next_checkpoint = position_;
      return report_.findings.push_back(
          {"legacy.data",
           "a second checkpoint starts here, as when torch.save is called twice on one open file",
           {position_}});
    }
    // A whole copy after a truncated one is too long by just the length of the truncated one.
    if (trailing < position_ && is_legacy_file(*file_, trailing)) {
      throw Error::invalid("file.complete",
                           "the file is truncated here and starts again, as when a download is "
                           "appended to its first try",
                           {trailing});
    }
    report_.findings.push_back({"legacy.data",
                                fmt::format("{} trailing bytes follow the last storage", trailing),
                                {position_}});
  }

  // Gives the offset of the next `count` bytes.
  uint64_t take(uint64_t count, const WantedStorage& wanted) {
    if (count > file_->size() - position_) {
      throw Error::truncated("it ends inside storage " + repr(wanted.key), position_);
    }
    return std::exchange(position_, position_ + count);
  }

  Storage& storage_of(const WantedStorage& wanted) {
    return checkpoint_.graph.edit<Storage>(wanted.storage);
  }

  const BlobPtr& file_;
  LoadReport& report_;
  uint64_t position_ = 0;
  LegacyHeader header_;
  Checkpoint checkpoint_;
  PersistentLoader loader_{checkpoint_.graph, Container::Legacy};
};

}  // namespace

Checkpoint load_legacy(const BlobPtr& file, LoadReport& report) {
  // Any other pickle could take gigabytes to read before it turned out not to be the number.
  if (!is_legacy_file(*file)) {
    throw Error::invalid("file.kind", "this is neither a ZIP archive nor a legacy checkpoint");
  }
  try {
    return LegacyLoader(file, report).load();
  } catch (const Error& error) {
    // Only the end of the file can stop one of its pickles short.
    if (error.finding().rule != "pickle.stop") throw;
    throw Error::truncated("it ends inside a pickle", *error.finding().place.offset);
  }
}

}  // namespace ptspec
