#include "reference/repair/members.h"
#include "reference/support/limits.h"
#include "reference/zip/inflate.h"

namespace ptspec {
namespace {

using zip::Inflater;

void check_gzip_end(const Inflater& inflater, const Blob& file) {
  if (inflater.state() == Inflater::State::Ended) return;
  if (inflater.state() == Inflater::State::Truncated) {
    throw Error::truncated("it ends in its gzip stream", file.size());
  }
  throw Error::invalid("file.kind", "this is a damaged gzip file", {inflater.position()},
                       "download or compress it again");
}

}  // namespace

std::string gunzip_head(const Blob& file, size_t count) {
  Inflater inflater(file, Inflater::Wrapper::Gzip);
  std::string head = inflater.next(count);
  if (head.size() < count) check_gzip_end(inflater, file);
  return head;
}

BlobPtr gunzip(const Blob& file, const std::shared_ptr<Scratch>& scratch) {
  Inflater inflater(file, Inflater::Wrapper::Gzip);
  for (std::string chunk; !(chunk = inflater.next(Blob::kChunk)).empty();) {
    scratch->write(chunk);
    check_inflated(scratch->size(), file.size());
  }
  check_gzip_end(inflater, file);
  return scratch;
}

}  // namespace ptspec
