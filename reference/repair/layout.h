#pragma once

#include "reference/repair/members.h"
#include "reference/repair/repair_log.h"
#include "reference/zip/archive.h"

namespace ptspec {

// Whether the members are the records of a checkpoint, however they were packed.
bool has_checkpoint_records(const Members& members);

// Brings such members under the one top folder that torch.load wants.
Archive arrange_records(Members members, RepairLog& log);

// What Finder adds to an archive, beside the files that it was asked to compress.
bool is_macos_metadata(const Record& member);

}  // namespace ptspec
