#pragma once

#include <memory>
#include <vector>

#include "reference/support/error.h"
#include "reference/support/scratch.h"
#include "reference/zip/archive.h"
#include "reference/zip/directory.h"

// torch's PyTorchStreamReader.
namespace ptspec::zip {

// The records of a file that torch.load can open. Harmless departures from the rules are added to
// `findings`. A compressed record is inflated into `scratch` once it is read at an offset.
Archive open_archive(const BlobPtr& file, const std::shared_ptr<Scratch>& scratch,
                     std::vector<Finding>& findings);

// The steps of open_archive(), for a caller that has something to put right between them.

// Throws if more bytes follow the archive than a reader looks through for its end record.
void check_trailing_bytes(const Blob& file, const Directory& directory,
                          std::vector<Finding>& findings);

// One record for each entry, in the same order. Each has its full name.
std::vector<Record> read_records(const BlobPtr& archive, std::vector<CentralEntry> entries,
                                 const std::shared_ptr<Scratch>& scratch,
                                 std::vector<Finding>& findings);

// Takes the top folder off each name, drops the entries for folders, and sorts the rest by place.
Archive under_top_folder(std::vector<Record> records);

// Notes what keeps the storages from being mapped into memory.
void note_placement(const Archive& archive, std::vector<Finding>& findings);

}  // namespace ptspec::zip
