#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <unordered_set>

#include "conformance/check/weights_only/prediction.h"

namespace ptspec::rules::weights_only {

// What the default torch.load refuses although Python's own unpickler goes on.
enum class Obstacle : uint8_t {
  Protocol,
  Opcode,
  Python2Text,
  Python2Binary,
  BlockedModule,
  SetItems,
  Append,
  Call,
  Build,
  ModuleId,
  SparseIndices,
};

// torch stops at its first refusal. The model of it notes each one here and goes on, so that the
// user hears of them all at once.
class Refusals {
 public:
  // The place in the file of the instruction at work, if it has one.
  std::optional<uint64_t> offset;

  void need(const std::string& global);
  void obstacle(Obstacle kind, const std::string& message);
  void failure(const Error& error);
  void wrong_values(Finding finding);
  void unread_storage(Finding finding);

  Prediction finish() &&;

 private:
  void refuse_first(const Finding& finding);

  Prediction prediction_;
  std::unordered_set<std::string> needed_;
  std::set<Obstacle> met_;
  bool curable_ = true;
};

}  // namespace ptspec::rules::weights_only
