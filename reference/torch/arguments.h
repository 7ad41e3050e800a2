#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reference/object/graph.h"
#include "reference/pickle/history.h"

namespace ptspec {

// The arguments of a call in a file, taken one by one. What does not fit is an Error under `rule`.
// So is one that changes after `now`, the offset of the call.
class Arguments {
 public:
  Arguments(const Graph& graph, Ref tuple, std::string_view function, const char* rule,
            const pickle::History& history, uint64_t now);

  size_t remaining() const { return items_.size() - taken_; }
  uint64_t dims_copied() const { return dims_copied_; }

  Ref any(std::string_view what);
  Ref state(std::string_view what);  // In a cycle it is still being filled, which is no fault.
  Ref tuple(std::string_view what);
  Ref tensor(std::string_view what);  // Of any form, or a call that may give one.
  int64_t integer(std::string_view what);
  bool boolean(std::string_view what);
  bool flag_or_none(std::string_view what);
  Dims dims(std::string_view what);
  Dims natural_dims(std::string_view what);  // None is negative.
  Ref type();
  DType dtype();
  const std::string& layout();
  void finish() const;

  // For the argument that was taken last.
  [[noreturn]] void refuse(std::string_view what, const char* rule = nullptr) const;

 private:
  const Graph& graph_;
  const std::vector<Ref>& items_;
  std::string_view function_;
  const char* rule_;
  const pickle::History& history_;
  uint64_t now_;
  size_t taken_ = 0;
  uint64_t dims_copied_ = 0;
};

}  // namespace ptspec
