#pragma once

#include <memory>

#include "reference/support/scratch.h"
#include "reference/zip/inflate.h"

namespace ptspec {

// The bytes that the bzip2 stream `stored` holds, decompressed when they are asked for.
BlobPtr bunzipped_blob(BlobPtr stored, zip::SizeClaim claim, std::shared_ptr<Scratch> scratch);

}  // namespace ptspec
