// The input is data.pkl. It goes into a sound archive, so that no mutation is lost to a CRC and
// tensors find their storages.
#include <numeric>

#include "fuzz/properties.h"
#include "fuzz/target.h"
#include "reference/zip/writer.h"

namespace {

ptspec::BlobPtr archive_around(std::string_view pickle) {
  std::string storage(256, '\0');
  std::iota(storage.begin(), storage.end(), '\1');
  ptspec::StringSink sink;
  ptspec::ZipWriter writer(sink, {});
  writer.write_record("data.pkl", pickle);
  writer.write_record(".format_version", "1");
  writer.write_record(".storage_alignment", "64");
  writer.write_record("byteorder", "little");
  for (const char* name : {"data/0", "data/1", "data/2", "data/3"}) {
    writer.write_record(name, storage);
  }
  writer.write_record("version", "3\n");
  writer.write_end_of_file();
  return ptspec::memory_blob(std::move(sink.bytes));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const ptspec::BlobPtr file = archive_around(ptspec::fuzz::as_text(data, size));
  if (ptspec::fuzz::judge_and_read(file).checkpoint) ptspec::fuzz::require_rewritable(file);
  return 0;
}
