#pragma once

#include <cstddef>
#include <string_view>

#include "reference/repair/members.h"
#include "reference/support/error.h"

// Tells what a file is from its contents. Its name is never asked: a .pth.tar is rarely a tar.
namespace ptspec {

// How much of a file the functions below want to see.
inline constexpr size_t kHeadSize = 1024;

enum class FileFormat { Zip, Legacy, Gzip, Tar, Other };

FileFormat identify(std::string_view head);

// The same for a file inside an archive. An .npz, which often lies beside a checkpoint, is Other.
FileFormat identify_member(const Record& member);
bool is_checkpoint_file(const Record& member);

// For a ZIP or tar archive of which either member may be the one that was meant.
Error two_checkpoints_error(const Record& one, const Record& other);

// Says what a file of another format is, and what to do about it.
Error explain_other_file(std::string_view head);

// The same for a ZIP or tar archive that neither is a checkpoint nor holds one.
Error explain_other_archive(const Members& members, std::string_view format);

// Throws if these are the members of an archive that torch writes, but not with today's torch.save.
void refuse_other_torch_archive(const Members& members, FileFormat format);

}  // namespace ptspec
