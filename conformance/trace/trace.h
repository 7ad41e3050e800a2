#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "conformance/trace/opcodes.h"
#include "conformance/trace/row.h"
#include "reference/format/load_report.h"
#include "reference/io/progress.h"
#include "reference/support/error.h"
#include "reference/torch/checkpoint.h"

namespace ptspec::trace {

// How a file came to be. For a canonical file, that is the steps of the save that gives its bytes.
// No save gives any other file, so then it is the opcodes that the file holds.
class Trace {
 public:
  // Throws for a file that cannot be read, is past a limit, or has no pickle to show.
  explicit Trace(const std::filesystem::path& path, const ReadWatcher& on_read = {});
  Trace(const BlobPtr& file, std::string name);

  const std::string& name() const { return name_; }
  const std::string& verdict() const { return verdict_; }  // "canonical for profile 2.14,linux"
  std::string caption() const;                             // What the rows are.
  bool is_canonical() const { return canonical_.has_value(); }
  const std::optional<Error>& fault() const { return fault_; }
  const LoadReport& report() const { return report_; }

  void list(const RowConsumer& consume) const;

 private:
  void examine(const BlobPtr& file);
  void judge(Checkpoint checkpoint, const Blob& file);

  std::string name_;
  std::string verdict_;
  LoadReport report_;
  std::optional<Checkpoint> canonical_;
  std::optional<Pickles> pickles_;
  std::optional<Error> fault_;
};

}  // namespace ptspec::trace
