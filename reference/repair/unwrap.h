#pragma once

#include <functional>

#include "reference/repair/input.h"
#include "reference/repair/members.h"
#include "reference/support/scratch.h"

// From whatever file someone has to the container of a checkpoint. Each throws an Error that says
// what the input is instead, and what to do about it.
namespace ptspec {

Input unwrap_file(const BlobPtr& file, Repair repair, const MakeScratch& make_scratch);

// For the files in a folder, which are named with that folder in front. `list` is called only if
// they are to be repaired.
Input unwrap_folder(const std::function<Members()>& list, Repair repair);

}  // namespace ptspec
