#include "reference/format/signature.h"

#include <algorithm>

#include "reference/pickle/dialect.h"
#include "reference/zip/headers.h"

namespace ptspec {

bool starts_like_pickle(std::string_view head) {
  return head.size() >= 2 && head[0] == '\x80' && head[1] >= 2 &&
         head[1] <= pickle::kHighestProtocol;
}

std::string_view after_proto_and_frame(std::string_view head) {
  if (!starts_like_pickle(head)) return head;
  head.remove_prefix(2);
  if (head.starts_with('\x95')) head.remove_prefix(std::min<size_t>(9, head.size()));
  return head;
}

bool starts_like_legacy(std::string_view head) {
  const std::string_view body = after_proto_and_frame(head);
  return body.starts_with(kLegacyMagic) || body.starts_with(kLegacyMagicAsText);
}

bool is_zipfile(const Blob& file, uint64_t offset) {
  return has_at(file, offset, zip::kLocalHeader);
}

bool is_legacy_file(const Blob& file, uint64_t offset) {
  constexpr uint64_t kEnough = 64;
  return offset < file.size() &&
         starts_like_legacy(file.read(offset, std::min(kEnough, file.size() - offset)));
}

}  // namespace ptspec
