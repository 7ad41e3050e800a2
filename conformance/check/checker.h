#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/check/remarks.h"
#include "conformance/check/weights_only/prediction.h"
#include "reference/io/progress.h"
#include "reference/support/blob.h"
#include "reference/support/error.h"
#include "reference/torch/checkpoint.h"

// Judges a file by the rules of SPEC.md, without torch.
namespace ptspec::rules {

struct Judgement {
  bool valid = false;         // A conforming reader gets the right values. CRCs were checked.
  bool canonical = false;     // The detected profile writes exactly these bytes.
  bool mmap = false;          // Every storage can be used in place, and torch.load can map it.
  bool weights_only = false;  // torch.load of 2.14 accepts it by default, given map_location="cpu".

  // Of an invalid file, the first says why, and has no rule if the file is past a limit.
  std::vector<Remark> findings;

  // Why not, for each answer that is no.
  std::string why_not_mmap;
  std::optional<Finding> why_not_weights_only;

  Prediction torch_load;
  bool values_in_doubt = false;  // The values that it holds are not those that were saved.

  std::optional<Checkpoint> checkpoint;  // With the detected profile. Present if it loaded.
  std::optional<Finding> unsaveable;     // Why that profile cannot save it.
};

// A fault of the file is part of the answer. These throw only when it cannot be read at all.
Judgement check(const std::filesystem::path& path, const ReadWatcher& on_read = {});
Judgement check(const BlobPtr& file, std::string_view name = {});

// Why default torch.load of 2.14 refuses the file; nothing if it accepts it. Cheaper than check().
std::optional<Finding> weights_only_refusal(const BlobPtr& file);

}  // namespace ptspec::rules
