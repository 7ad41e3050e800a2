#pragma once

#include <string_view>

#include "reference/format/load_report.h"
#include "reference/support/observer.h"
#include "reference/support/sink.h"
#include "reference/torch/checkpoint.h"

// A checkpoint as five pickles and then its storages: torch's _legacy_save and _legacy_load.
namespace ptspec {

inline constexpr std::string_view kMagicNumber =
    "119547037146038801333356";  // 0x1950a86a20f9469cfc6c
inline constexpr int64_t kProtocolVersion = 1001;

void save_legacy(const Checkpoint& checkpoint, Sink& sink, Observer* observer);
Checkpoint load_legacy(const BlobPtr& file, LoadReport& report);

}  // namespace ptspec
