#include "conformance/shrink/encoding.h"

#include <fmt/format.h>

#include <algorithm>

#include "reference/support/text.h"

namespace ptspec::shrink {

const QuirkInfo& quirk_info(Quirk quirk) {
  using enum Quirk;
  static constexpr QuirkInfo kQuirks[] = {
      {BigEndian, Trait::ByteOrder, "big-endian data"},
      {DeflatedPickle, Trait::Compression, "a deflated data.pkl"},
      {DeflatedStorages, Trait::Compression, "deflated storage records"},
      {Unpadded, Trait::ZipLayout, "local headers without padding"},
      {NoDescriptors, Trait::ZipLayout, "records without data descriptors"},
      {BareDescriptors, Trait::ZipLayout, "data descriptors without a signature"},
      {Zip64Sizes, Trait::ZipLayout, "sizes in zip64 fields"},
      {Zip64Offsets, Trait::ZipLayout, "offsets in zip64 fields"},
      {NoZip64End, Trait::ZipLayout, "no zip64 end record"},
      {CappedEnd, Trait::ZipLayout, "an end record that defers to the zip64 one"},
      {StoragesFirst, Trait::ZipLayout, "storage records before data.pkl"},
      {ReversedStorages, Trait::ZipLayout, "storage records out of order"},
      {ReversedDirectory, Trait::ZipLayout, "a central directory out of order"},
      {FolderEntries, Trait::ZipLayout, "entries for folders"},
      {LocalExtra, Trait::ZipLayout, "other extra fields in local headers"},
      {CentralExtra, Trait::ZipLayout, "other extra fields in the central directory"},
      {EntryComments, Trait::ZipLayout, "comments in the central directory"},
      {ArchiveComment, Trait::ZipLayout, "an archive comment"},
      {TrailingBytes, Trait::ZipLayout, "bytes after the end record"},
      {Python2Strings, Trait::Spelling, "Python 2 strings in the pickle"},
      {MemoFromOne, Trait::Spelling, "memo indices that start at 1"},
      {LongMemoIndices, Trait::Spelling, "LONG_BINPUT and LONG_BINGET for small indices"},
      {WideInts, Trait::Spelling, "BININT for small integers"},
      {IntsAsLongs, Trait::Spelling, "LONG1 for small integers"},
      {Long4, Trait::Spelling, "LONG4 in place of LONG1"},
      {Lengths8, Trait::Spelling, "8-byte lengths of strings and bytes"},
  };
  static_assert(std::size(kQuirks) == static_cast<size_t>(Lengths8) + 1);
  return *std::ranges::find(kQuirks, quirk, &QuirkInfo::quirk);
}

uint64_t Encoding::amount(Quirk quirk) const { return has(quirk) ? quirks.at(quirk) : 0; }

void Encoding::note(Quirk quirk, uint64_t amount) {
  if (amount > this->amount(quirk)) quirks[quirk] = amount;
}

std::vector<std::string> Encoding::phrases() const {
  std::vector<std::string> all;
  for (const auto& [quirk, length] : quirks) {
    const std::string_view text = quirk_info(quirk).text;
    all.push_back(length > 1 ? fmt::format("{} ({} bytes)", text, length) : std::string(text));
  }
  for (const ExtraRecord& record : extra_records) {
    all.push_back("an extra record " + repr(record.name));
  }
  for (const std::string& name : omitted_records) all.push_back("no record " + repr(name));
  return all;
}

}  // namespace ptspec::shrink
