#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "conformance/runner/judge/message.h"
#include "conformance/runner/verdict.h"
#include "reference/torch/tensors.h"

namespace ptspec::runner {

enum class Fit : uint8_t {
  Close,
  Broad,  // A true account of the answer, but one that different bugs share.
  Loose,  // Other mistakes often give the same answer by chance.
};

// A known way to go wrong.
struct Mistake {
  std::string name;       // "ignores-strides"
  std::string diagnosis;  // "this is what ignoring strides gives"
  std::string rule;       // Empty for a mistake in the adapter.
  Fit fit = Fit::Close;
};

// What was seen, more finely than the verdict says it.
enum class Symptom : uint8_t {
  None,
  // Of any implementation
  Refusal,
  Ended,
  Malformed,
  Flooded,
  StrayEnd,
  Timeout,
  // Of a reader
  Accepted,
  Skipped,  // As it declared that it would.
  MisspeltDType,
  OtherDType,
  OtherShape,
  OtherValues,
  Absent,
  OtherName,
  NoTree,
  OtherTree,
  // Of a writer
  NoFile,
  InvalidFile,
  ExtraEntries,
  NotLoadable,
  OtherBytes,
};

// A tensor that is wrong or missing.
struct TensorFailure {
  Path path;
  Verdict verdict = Verdict::Wrong;
  std::string detail;  // "['w']: element [0, 1] should be 5, and is 2"
  // How it fails, if that is not as the outcome says. A user's file may show several bugs.
  std::string other_symptom;
};

// What came of one case. With several failing tensors, it is about the first of the gravest.
struct Outcome {
  Verdict verdict = Verdict::Pass;
  Symptom symptom = Symptom::None;
  std::string summary;  // The symptom in one line.
  std::string detail;   // Where this one differs.
  // Each mistake that gives exactly this answer, the likeliest first.
  std::vector<Mistake> mistakes;
  std::vector<TensorFailure> tensors;
  std::string rule;            // The one that a written or an accepted file breaks.
  std::string advice;          // How to fix the adapter, when the fault lies there.
  std::string message;         // The adapter's own words.
  Wording wording;             // Of a refusal or a crash.
  std::optional<Level> level;  // What a written file reached.
  // The last release of ptspec that changed how such an answer is judged, if any did.
  std::string corrected_in;
};

// The likeliest diagnosis, or else the symptom.
const std::string& headline(const Outcome& outcome);

// The one definition of "fails in the same way", for shrinking and for finding causes: the same
// verdict, level, symptom and broken rule; a diagnosis in common, if `first` has one that is not
// loose; and the same words from the adapter, but for those that merely repeat the file.
bool fails_alike(const Outcome& first, const Outcome& other);

}  // namespace ptspec::runner
