#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/shrink/trait.h"
#include "reference/format/load_report.h"
#include "reference/torch/checkpoint.h"

// What a file has in its bytes that saving its checkpoint again would lose, in a form that can be
// given to any other checkpoint. It holds none of the file's text or data.
namespace ptspec::shrink {

enum class Quirk : uint8_t {
  BigEndian,
  DeflatedPickle,
  DeflatedStorages,
  Unpadded,
  NoDescriptors,
  BareDescriptors,
  Zip64Sizes,
  Zip64Offsets,
  NoZip64End,
  CappedEnd,
  StoragesFirst,
  ReversedStorages,
  ReversedDirectory,
  FolderEntries,
  LocalExtra,
  CentralExtra,
  EntryComments,
  ArchiveComment,
  TrailingBytes,
  // Those of the pickle.
  Python2Strings,
  MemoFromOne,
  LongMemoIndices,
  WideInts,
  IntsAsLongs,
  Long4,
  Lengths8,
};

struct QuirkInfo {
  Quirk quirk;
  Trait trait;
  std::string_view text;  // "deflated storages"
};

const QuirkInfo& quirk_info(Quirk quirk);

struct ExtraRecord {
  std::string name;
  bool before_pickle = false;

  friend bool operator==(const ExtraRecord&, const ExtraRecord&) = default;
};

struct Encoding {
  std::map<Quirk, uint64_t> quirks;  // With a length in bytes, or 1.
  std::vector<ExtraRecord> extra_records;
  std::set<std::string> omitted_records;

  uint64_t amount(Quirk quirk) const;
  bool has(Quirk quirk) const { return quirks.contains(quirk); }
  void note(Quirk quirk, uint64_t amount);  // Keeps the largest; 0 changes nothing.
  void note_if(Quirk quirk, bool holds) { note(quirk, holds ? 1 : 0); }

  // One phrase for each thing in it.
  std::vector<std::string> phrases() const;

  friend bool operator==(const Encoding&, const Encoding&) = default;
};

inline bool is_storage_record(const Record& record) { return record.name.starts_with("data/"); }

// zip_layout.cpp
void detect_zip_layout(const Checkpoint& checkpoint, const Archive& archive, const Blob& file,
                       Encoding& encoding);

// zip_rewrite.cpp. `saved` is the archive of a plain save.
std::string with_zip_layout(const Archive& saved, const Profile& profile, const Encoding& encoding);

// spelling.cpp
void detect_spelling(const LoadReport& report, Encoding& encoding);
// Respells the first `count` pickles, and keeps what follows them.
std::string with_spelling(std::string pickles, int count, const Encoding& encoding);

}  // namespace ptspec::shrink
