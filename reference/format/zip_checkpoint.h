#pragma once

#include <filesystem>
#include <string>

#include "reference/format/load_report.h"
#include "reference/repair/input.h"
#include "reference/support/observer.h"
#include "reference/support/sink.h"
#include "reference/torch/checkpoint.h"

// A checkpoint as the records of an archive: torch's _save and _load.
namespace ptspec {

// The top folder that torch gives an archive saved to `path`.
std::string prefix_for(const std::filesystem::path& path, Version torch);

void save_zip(const Checkpoint& checkpoint, const std::string& prefix, Sink& sink,
              Observer* observer);

// Reads `report.archive`.
Checkpoint load_zip(LoadReport& report, Repair repair);

}  // namespace ptspec
