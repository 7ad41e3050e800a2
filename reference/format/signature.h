#pragma once

#include <cstdint>
#include <string_view>

#include "reference/support/blob.h"

// How each of the two layouts starts.
namespace ptspec {

// The first pickle of a legacy file, less PROTO and FRAME: from protocol 2 on, and before it.
inline constexpr std::string_view kLegacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
inline constexpr std::string_view kLegacyMagicAsText = "L119547037146038801333356";

bool starts_like_pickle(std::string_view head);  // Of protocol 2 or later.
std::string_view after_proto_and_frame(std::string_view head);
bool starts_like_legacy(std::string_view head);

bool is_zipfile(const Blob& file, uint64_t offset = 0);
bool is_legacy_file(const Blob& file, uint64_t offset = 0);

}  // namespace ptspec
