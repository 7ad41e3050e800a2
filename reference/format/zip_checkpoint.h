#pragma once

#include <string>
#include <string_view>

#include "reference/format/load_report.h"
#include "reference/support/observer.h"
#include "reference/support/sink.h"
#include "reference/torch/checkpoint.h"

// A checkpoint as the records of an archive: torch's _save and _load.
namespace ptspec {

// The top folder that torch gives an archive saved to `path`.
std::string prefix_for(std::string_view path, Version torch);

void save_zip(const Checkpoint& checkpoint, const std::string& prefix, Sink& sink,
              Observer* observer);

// Reads `report.archive`. See LoadOptions for `read_storages`.
Checkpoint load_zip(LoadReport& report, bool read_storages);

}  // namespace ptspec
