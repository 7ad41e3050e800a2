#pragma once

#include <optional>

#include "reference/container/archive.h"
#include "reference/container/intake.h"
#include "reference/container/members.h"

namespace ptspec {

// Whether the members are the records of a checkpoint, however they were packed.
bool has_checkpoint_records(const Members& members);

// Brings such members under the one top folder that torch.load wants.
Archive arrange_records(Members members, Intake& intake);

// Notes what keeps the storages of an archive from being mapped into memory.
void note_placement(const Archive& archive, Intake& intake);

// What Finder adds to an archive, beside the files that it was asked to compress.
bool is_macos_metadata(const Record& member);

}  // namespace ptspec
