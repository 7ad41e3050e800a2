#pragma once

#include <string>
#include <vector>

#include "conformance/runner/adapter/output.h"
#include "conformance/runner/judge/expected.h"
#include "conformance/runner/judge/outcome.h"
#include "conformance/runner/judge/stored_tensor.h"

// Says how a row departs from the expected one, and which known mistakes give exactly that.
namespace ptspec::runner {

// A row's logical values.
struct Given {
  std::string sha256;
  BlobPtr bytes;  // Null if the reader printed only their digest.
};

// What is known of the tensor that a row should have been.
struct Truth {
  const Expected& expected;
  BlobPtr bytes;  // Null if only their digest is known.
  const OwnReading* reading = nullptr;
  const Tensor* tensor = nullptr;  // In `reading`. Null if that has none at the path.
  bool widened = false;            // The reader gives it as float32.
};

Outcome diagnose_dtype(const Expected& expected, const Row& row);
Outcome diagnose_shape(const Expected& expected, const Row& row);
// Unless `among` is null, only those mistakes are tried.
Outcome diagnose_values(const Truth& truth, Given given, const std::vector<Mistake>* among);

// `stray` is a row with the right values under a name that nothing has, if there is one.
Outcome diagnose_missing(const Expected& expected, const Row* stray);

}  // namespace ptspec::runner
