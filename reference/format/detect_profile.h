#pragma once

#include "reference/format/load_report.h"
#include "reference/pickle/unpickle.h"
#include "reference/torch/checkpoint.h"
#include "reference/torch/persistent_load.h"

// The pass that works out which profile writes a file again, and who wrote it. No value depends on
// it. Each function sets `checkpoint.profile` and `report.writer`, once the storages have their
// data.
namespace ptspec {

void detect_zip_profile(Checkpoint& checkpoint, LoadReport& report, const pickle::Unpickled& pickle,
                        const PersistentLoader& loader, bool read_storages);

// What the four pickles around a legacy file's object show.
struct LegacyHeader {
  Graph graph;
  Ref sys_info;
  std::vector<pickle::DialectEvidence> dialects;
};

void detect_legacy_profile(Checkpoint& checkpoint, LoadReport& report,
                           const pickle::Unpickled& pickle, const PersistentLoader& loader,
                           const LegacyHeader& header);

}  // namespace ptspec
