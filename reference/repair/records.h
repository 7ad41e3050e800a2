#pragma once

#include "reference/format/load_report.h"
#include "reference/repair/repair_log.h"
#include "reference/zip/archive.h"

namespace ptspec {

// Supplies a missing version, and drops an alignment that is no number.
void repair_small_records(Archive& archive, RepairLog& log);

// torch's other archives may hold a data.pkl too. Throws if the unused records show that one does.
void refuse_if_more_than_a_checkpoint(const LoadReport& report);

// Whoever repairs a file is to hear which records the new one will lack.
void note_dropped_records(LoadReport& report);

// Adds the commands that split a legacy file which is followed by another.
void advise_on_joined_files(LoadReport& report);
void advise_on_joined_files(Error& error, const Blob& file);

}  // namespace ptspec
