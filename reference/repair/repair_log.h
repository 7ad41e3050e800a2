#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reference/repair/input.h"
#include "reference/support/error.h"

namespace ptspec {

// What the steps of one open_input() share, however many wrappers they go through.
class RepairLog {
 public:
  RepairLog(Repair repair, uint64_t file_bytes);

  // A departure that torch.load takes in its stride.
  void note(Finding finding) { findings_.push_back(std::move(finding)); }

  // A fault that torch.load refuses although no data is lost. Returns only if it is to be repaired.
  void repair(Finding fault);

  // Throws unless `bytes` are within what this input may inflate to.
  void check_inflated(uint64_t bytes) const;

  std::vector<Finding> take_findings() { return std::move(findings_); }

 private:
  Repair repair_;
  uint64_t file_bytes_;
  std::vector<Finding> findings_;
};

void check_record_count(uint64_t count);

// "the file is truncated: WHERE; ..." with the cure.
Error truncated_file(const std::string& where, uint64_t offset);

}  // namespace ptspec
