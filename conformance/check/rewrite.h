#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/load.h"

// Saving a file again, and what its user must then be told.
namespace ptspec::rules {

// Gives the file that was just written, or null if it cannot be read back.
using ReadBack = std::function<BlobPtr()>;

struct Rewrite {
  std::string input;  // The names, for messages.
  std::string output;
  std::string profile;  // What to change in the detected one.
  std::function<Checkpoint(const LoadOptions&)> load;
  std::function<void(Checkpoint&)> save;
  ReadBack read_back;
  std::function<void(Checkpoint)> dispose = {};  // For a caller that would rather not free it.
};

// The profile that rewrite() saves with. Throws where it refuses without trying to save.
Profile profile_for_rewrite(const Checkpoint& checkpoint, const LoadReport& report,
                            std::string_view settings);

// Repairs what it can. Gives a line for each repair and each warning.
std::vector<std::string> rewrite(const Rewrite& job);

std::string warning_text(const std::string& file, const Finding& finding);

enum class Loads : bool { Any, ByDefault };

// Present if torch.load cannot load the file that `checkpoint` was saved to, or misreads it.
std::optional<Finding> trouble_with_output(const Checkpoint& checkpoint, const std::string& output,
                                           const ReadBack& read_back, Loads wanted);

}  // namespace ptspec::rules
