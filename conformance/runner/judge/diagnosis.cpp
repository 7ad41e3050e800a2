#include "conformance/runner/judge/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/runner/judge/elements.h"
#include "conformance/runner/judge/mistakes.h"
#include "reference/support/text.h"
#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

Dims without_ones(Dims shape) {
  std::erase(shape, 1);
  return shape;
}

std::optional<Mistake> shape_mistake(const Dims& right, const Dims& given) {
  const auto blame = [](std::string_view name, std::string_view doing) {
    return mistake(name, doing, "tensor.arguments");
  };
  if (right.empty() && given == Dims{1}) {
    return blame("rank-zero-as-vector", "reading rank 0 as shape [1]");
  }
  if (given == without_ones(right)) return blame("squeezes", "dropping dimensions of size 1");
  if (std::equal(right.rbegin(), right.rend(), given.begin(), given.end())) {
    return blame("reverses-shape", "reversing the shape");
  }
  if (element_count(right) == 0 && element_count(given) <= 1) {
    return blame("loses-empty-shape", "losing the shape of an empty tensor");
  }
  if (given.size() == 1 && element_count(given) == element_count(right)) {
    return blame("flattens", "flattening the shape");
  }
  if (given.size() < right.size() && given.size() >= 4) {
    return blame("caps-rank", "keeping only a fixed number of dimensions");
  }
  return std::nullopt;
}

std::optional<Mistake> dtype_mistake(DType right, DType given) {
  const DTypeInfo& from = info(right);
  const DTypeInfo& to = info(given);
  const auto blame = [&](std::string_view name, std::string_view doing) {
    return mistake(name, doing, from.route == Route::V3 ? "tensor.dtype" : "storage.class",
                   Fit::Broad);
  };
  if (from.route == Route::V3 && given == DType::UInt8) {
    return blame("ignores-dtype-argument", "ignoring the dtype argument of _rebuild_tensor_v3");
  }
  if (from.number == Number::Complex && to.number == Number::Floating) {
    return blame("complex-as-real", "taking a complex dtype for a real one");
  }
  if (from.itemsize == to.itemsize) {
    return blame("confuses-dtypes", "taking one dtype for another of the same size");
  }
  if (from.number == to.number) return blame("converts-dtype", "converting to another width");
  return std::nullopt;
}

Outcome wrong(Symptom symptom, std::string summary, std::string detail,
              std::optional<Mistake> likely = {}) {
  Outcome outcome{Verdict::Wrong, symptom, std::move(summary), std::move(detail)};
  if (likely) outcome.mistakes.push_back(std::move(*likely));
  return outcome;
}

// Whether every element but infinities, NaNs and subnormals was widened right.
bool widens_only_normal_numbers(DType dtype, const Blob& halves, std::string_view given) {
  const std::string right = widen(dtype, halves)->read_all();
  const uint16_t mask = dtype == DType::Float16 ? 0x7C00 : 0x7F80;
  const std::string is_normal = map_elements<uint16_t>(halves.read_all(), [=](uint16_t half) {
    return (half & mask) != 0 && (half & mask) != mask;
  });
  if (given.size() != right.size()) return false;
  for (size_t byte = 0; byte < right.size(); ++byte) {
    if (is_normal[byte / sizeof(float)] != 0 && given[byte] != right[byte]) return false;
  }
  return true;
}

std::string compare_values(const Truth& truth, const Given& given) {
  const Expected& expected = truth.expected;
  if (!truth.bytes) {
    return fmt::format("the SHA-256 should be {}, and is {}", expected.sha256, given.sha256);
  }
  const DType dtype = truth.widened ? DType::Float32 : expected.dtype;
  const BlobPtr right = truth.widened ? widen(expected.dtype, *truth.bytes) : truth.bytes;
  if (given.bytes) return first_differing_element(dtype, expected.shape, *right, *given.bytes);
  return fmt::format(R"(the SHA-256 is not that of [{}]; print "hex" to see which element differs)",
                     first_elements(dtype, *right));
}

}  // namespace

Outcome diagnose_dtype(const Expected& expected, const Row& row) {
  const std::string_view right = info(expected.dtype).name;
  const std::string detail =
      fmt::format("the dtype should be {}, and is {}", right, repr(row.dtype));
  const auto given = dtype_named(row.dtype);
  if (!given) {
    Outcome outcome = wrong(Symptom::MisspeltDType, "spells a dtype in a way of its own", detail);
    outcome.advice = fmt::format(R"(print {} as "{}")", repr(row.dtype, 40), right);
    return outcome;
  }
  if (*given == DType::Float32 && (right == "float16" || right == "bfloat16")) {
    Outcome outcome = wrong(Symptom::OtherDType, "gives another dtype", detail,
                            mistake("widens-floats", "widening 16-bit floats to float32", ""));
    outcome.advice = "pass --widened-floats if the reader widens 16-bit floats by design";
    return outcome;
  }
  return wrong(Symptom::OtherDType, "gives another dtype", detail,
               dtype_mistake(expected.dtype, *given));
}

Outcome diagnose_shape(const Expected& expected, const Row& row) {
  constexpr size_t kLongestShape = 200;
  return wrong(Symptom::OtherShape, "gives another shape",
               fmt::format("the shape should be {}, and is {}", show_shape(expected.shape),
                           show_shape(row.shape).substr(0, kLongestShape)),
               shape_mistake(expected.shape, row.shape));
}

Outcome diagnose_values(const Truth& truth, Given given, const std::vector<Mistake>* among) {
  const DType dtype = truth.expected.dtype;
  const auto is_answer = [&](const BlobPtr& values) {
    const BlobPtr guess = truth.widened ? widen(dtype, *values) : values;
    if (digest_of(*guess) != given.sha256) return false;
    given.bytes = guess;  // So even a digest shows its first wrong element.
    return true;
  };
  Outcome outcome = wrong(Symptom::OtherValues, "gives other values", "");
  if (truth.bytes && truth.tensor != nullptr) {
    outcome.mistakes = find_mistakes(*truth.reading, *truth.tensor, is_answer, among);
  }
  if (truth.bytes && is_answer(zero_blob(truth.bytes->size()))) {
    // First, since a mistake that leaves the storage gives zeros only by chance.
    outcome.mistakes.insert(outcome.mistakes.begin(),
                            mistake("leaves-zeros", "returning zeros in place of the data",
                                    "storage.record", Fit::Broad));
  }
  if (outcome.mistakes.empty() && truth.widened && truth.bytes && given.bytes &&
      are_few(given.bytes->size()) && are_few(truth.bytes->size()) &&
      widens_only_normal_numbers(dtype, *truth.bytes, given.bytes->read_all())) {
    outcome.mistakes.push_back(mistake("widens-wrongly",
                                       "widening infinities, NaNs or subnormals as other numbers",
                                       "tensor.dtype"));
  }
  outcome.detail = compare_values(truth, given);
  return outcome;
}

Outcome diagnose_missing(const Expected& expected, const Row* stray) {
  Outcome outcome{Verdict::Missing, Symptom::Absent, "leaves out a tensor",
                  "no row for " + place_of(expected)};
  if (stray == nullptr) return outcome;
  outcome.symptom = Symptom::OtherName;
  outcome.summary = "gives a tensor under another name";
  outcome.detail += ", whose values are under " +
                    (stray->path ? "the path " + to_string(*stray->path) : repr(stray->name));
  if (stray->path && stray->name == dotted(expected.path)) {
    outcome.advice = R"(in "path", give each key whole and each integer as a JSON number, )"
                     R"(or else print a dotted "name")";
  } else if (expected.path.size() > 1 && stray->name == expected.path.back().text) {
    outcome.advice = "pass --last-key if the reader names a tensor by its last key by design";
  }
  return outcome;
}

}  // namespace ptspec::runner
