#include "reference/format/small_records.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "reference/support/text.h"

namespace ptspec {
namespace {

std::string short_text(const Record& record) {
  constexpr uint64_t kLongest = 64;
  return record.data->size() <= kLongest ? record.data->read_all() : record.data->read(0, kLongest);
}

// As C++'s stoull, which torch uses, this ignores what follows the digits.
std::optional<uint64_t> leading_number(const Record& record) {
  const std::string text = short_text(record);
  const size_t start = std::min(text.find_first_not_of(" \t\r\n"), text.size());
  uint64_t number = 0;
  const auto result = std::from_chars(text.data() + start, text.data() + text.size(), number);
  return result.ec == std::errc() ? std::optional(number) : std::nullopt;
}

}  // namespace

const Record* version_record(const Archive& archive) {
  const Record* record = archive.find(".data/version");
  return record != nullptr ? record : archive.find("version");
}

uint64_t read_version(const Archive& archive) {
  if (const auto fault = missing_version(archive)) throw Error(Error::Kind::Invalid, *fault);
  const Record& record = *version_record(archive);
  constexpr uint64_t kNewestVersion = 10;
  const uint64_t version = leading_number(record).value_or(0);
  if (version >= 1 && version <= kNewestVersion) return version;
  throw Error::invalid("record.version",
                       "the version is " + repr(short_text(record)) + ", not 1 to 10",
                       {record.data_offset});
}

bool read_is_big_endian(const Archive& archive) {
  const Record* record = archive.find("byteorder");
  const std::string text = record != nullptr ? short_text(*record) : "little";
  if (text == "little" || text == "big") return text == "big";
  throw Error::invalid("record.byteorder",
                       "the byte order is " + repr(text) + ", not 'little' or 'big'",
                       {record->data_offset});
}

std::optional<uint64_t> read_alignment(const Archive& archive) {
  if (const auto fault = malformed_alignment(archive)) throw Error(Error::Kind::Invalid, *fault);
  const Record* record = archive.find(".storage_alignment");
  return record != nullptr ? leading_number(*record) : std::nullopt;
}

std::optional<Finding> missing_version(const Archive& archive) {
  if (version_record(archive) != nullptr) return std::nullopt;
  return Finding{"record.version", "the archive has no version record"};
}

std::optional<Finding> malformed_alignment(const Archive& archive) {
  const Record* record = archive.find(".storage_alignment");
  if (record == nullptr || leading_number(*record)) return std::nullopt;
  return Finding{"record.storage-alignment",
                 "the alignment is " + repr(short_text(*record)) + ", not a number",
                 {record->data_offset}};
}

}  // namespace ptspec
