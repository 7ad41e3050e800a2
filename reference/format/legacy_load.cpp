#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reference/format/legacy_checkpoint.h"
#include "reference/format/signature.h"
#include "reference/object/walk.h"
#include "reference/support/endian.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"
#include "reference/torch/persistent_load.h"
#include "reference/torch/rebuild.h"

namespace ptspec {
namespace {

// Takes the order of a dict's keys, if they are the usual ones.
void read_order(const Graph& graph, const Dict& dict, std::vector<std::string>& order) {
  if (dict.entries.size() != order.size()) return;
  std::vector<std::string> keys;
  for (const Entry& entry : dict.entries) {
    if (const auto* key = graph.get_if<Str>(entry.key)) keys.push_back(key->text);
  }
  if (std::ranges::is_permutation(keys, order)) order = std::move(keys);
}

// torch.load ignores this pickle, so nothing in it is a fault.
SysInfo read_sys_info(const Graph& graph, Ref root) {
  SysInfo sys_info;
  const auto* dict = graph.get_if<Dict>(root);
  if (dict == nullptr) return sys_info;
  read_order(graph, *dict, sys_info.order);
  for (const Entry& entry : dict->entries) {
    if (const auto* sizes = graph.get_if<Dict>(entry.value))
      read_order(graph, *sizes, sys_info.size_order);
    if (entry.value == Graph::boolean(false)) sys_info.little_endian = false;
  }
  return sys_info;
}

class LegacyLoader {
 public:
  LegacyLoader(const BlobPtr& file, LoadReport& report) : file_(file), report_(report) {}

  Checkpoint load() {
    Profile& profile = checkpoint_.profile;
    profile.container = Container::Legacy;
    report_.pickle = file_;
    report_.pickle_file_offset = 0;
    expect_number("magic number", kMagicNumber);
    expect_number("protocol version", std::to_string(kProtocolVersion));
    profile.sys_info = read_sys_info(header_, next_pickle().root);

    report_.pickle_file_offset = report_.pickle_start = position_;
    const pickle::Unpickled object = loader_.unpickle(*file_, position_);
    position_ = object.end;
    read_storages();
    if (position_ < file_->size()) judge_trailing_bytes();
    rebuild(checkpoint_, object, evidence_);
    return std::move(checkpoint_);
  }

 private:
  pickle::Unpickled next_pickle() {
    pickle::Unpickled unpickled = pickle::unpickle(header_, *file_, position_);
    position_ = unpickled.end;
    adjust(checkpoint_.profile.pickle, unpickled);
    return unpickled;
  }

  void expect_number(std::string_view what, std::string_view number) {
    const uint64_t start = position_;
    const std::string found = summary(header_, next_pickle().root);
    if (found == number) return;
    throw Error::invalid("legacy.header", fmt::format("the {} is {}, not {}", what, found, number),
                         {start});
  }

  void read_storages() {
    const Place place{position_};
    const auto* keys = header_.get_if<List>(next_pickle().root);
    if (keys == nullptr)
      throw Error::invalid("legacy.keys", "the fifth pickle is not a list of keys", place);
    for (const Ref key : keys->items) {
      const auto* text = header_.get_if<Str>(key);
      const WantedStorage* wanted =
          loader_.find(text != nullptr ? text->text : summary(header_, key));
      if (wanted == nullptr || storage_of(*wanted).data) {
        const char* cause =
            wanted == nullptr ? "names no storage of the object" : "is listed twice";
        throw Error::invalid("legacy.keys",
                             fmt::format("the key {} {}", summary(header_, key), cause), place);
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
    storage_of(wanted).key = wanted.key;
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
  Graph header_;  // Of the four pickles that are not the user's.
  Checkpoint checkpoint_;
  ReleaseEvidence evidence_;
  PersistentLoader loader_{checkpoint_.graph, Container::Legacy, evidence_};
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
