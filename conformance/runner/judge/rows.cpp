#include "conformance/runner/judge/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "conformance/runner/judge/diagnosis.h"
#include "conformance/runner/judge/elements.h"
#include "conformance/runner/judge/mixups.h"
#include "conformance/runner/judge/skips.h"
#include "conformance/support/sha256.h"
#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

// The later wrong tensors of a file are tried only for the mistakes that these showed.
constexpr size_t kFullyDiagnosed = 4;

bool is_half(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }

// Only for a row of the expected shape, which bounds what a view can cost.
Given given_by(const Row& row, DType dtype) {
  if (!row.view) return {*row.sha256, row.bytes};
  BlobPtr bytes = gather(
      row.view->bytes,
      {.dtype = dtype, .offset = row.view->offset, .size = row.shape, .stride = row.view->stride});
  std::string digest = digest_of(*bytes);
  return {std::move(digest), std::move(bytes)};
}

std::string digest_with_nans(const Blob& floats, uint32_t kept, uint32_t set) {
  Sha256 hash;
  floats.stream([&](std::string_view chunk) {
    hash.update(map_elements<uint32_t>(chunk, [=](uint32_t bits) {
      return (bits & 0x7FFF'FFFFU) > 0x7F80'0000U ? (bits & kept) | set : bits;
    }));
  });
  return hash.hex_digest();
}

// Processors differ in what they make of a NaN that they widen.
bool is_widened(const Blob& exact, const Given& given) {
  constexpr uint32_t kPlainNan = 0x7FC0'0000U;
  const std::string plain = digest_with_nans(exact, 0, kPlainNan);
  if (given.bytes) {
    return given.bytes->size() == exact.size() &&
           digest_with_nans(*given.bytes, 0, kPlainNan) == plain;
  }
  return given.sha256 == plain || given.sha256 == digest_of(exact) ||
         given.sha256 == digest_with_nans(exact, ~0U, 0x0040'0000U);
}

class RowJudge {
 public:
  RowJudge(const std::vector<Expected>& expected, const std::vector<Row>& rows,
           const RowOptions& options)
      : expected_(expected), rows_(rows), options_(options) {
    for (const Expected& each : expected)
      namesakes_[key_of(each.path, each.part)].expected.push_back(&each);
    for (const Row& row : rows) namesakes_[key_of(row)].rows.push_back(&row);
  }

  Outcome judge() {
    for (const Expected& expected : expected_) judge_tensor(expected);
    const auto missing = std::ranges::count(failures_, Verdict::Missing, &TensorFailure::verdict);
    if (gravest_.verdict == Verdict::Missing && missing > 1) {
      gravest_.detail += fmt::format("; {} are missing in all", missing);
    }
    if (excused_ && failures_.empty()) gravest_.corrected_in = "0.2.0";
    gravest_.tensors = std::move(failures_);
    return std::move(gravest_);
  }

 private:
  using Key = std::pair<std::string, std::string>;

  // Several paths can have one dotted name: {'a.b': x, 'a': {'b': y}}.
  struct Namesakes {
    std::vector<const Expected*> expected;
    std::vector<const Row*> rows;
  };

  Key key_of(Path path, const std::string& part) const {
    if (options_.by_last_key && !path.empty()) path.erase(path.begin(), path.end() - 1);
    for (PathElement& step : path) step.text = comparable(step.text);
    return {dotted(path), part};
  }

  Key key_of(const Row& row) const {
    return row.path ? key_of(*row.path, row.part) : Key(row.name, row.part);
  }

  // Whether the row claims to be this tensor, given that their names agree.
  bool claims(const Row& row, const Expected& expected) const {
    return !row.path || options_.by_last_key ||
           std::ranges::equal(*row.path, expected.path, [](const auto& a, const auto& b) {
             return a.is_integer == b.is_integer && a.text == comparable(b.text);
           });
  }

  void judge_tensor(const Expected& expected) {
    const Namesakes& namesakes = namesakes_[key_of(expected.path, expected.part)];
    bool found = false;
    for (const Row* row : namesakes.rows) {
      if (!claims(*row, expected)) continue;
      const auto explains = [&](const Expected* other) {
        return other != &expected && claims(*row, *other) && agrees(*other, *row);
      };
      if (agrees(expected, *row)) {
        found = true;
      } else if (std::ranges::none_of(namesakes.expected, explains)) {
        return note(expected, judge_disagreement(expected, *row));
      }
    }
    if (!found && (expected.part.empty() || options_.needs_parts))
      note(expected, judge_absence(expected));
  }

  void note(const Expected& expected, Outcome outcome) {
    // A row that is malformed must not hide behind one that is merely absent.
    const auto rank = [](Verdict verdict) {
      return verdict == Verdict::Crash ? Verdict::Wrong : verdict;
    };
    const bool is_graver = rank(outcome.verdict) < rank(gravest_.verdict);
    if (is_graver) {
      for (TensorFailure& earlier : failures_) {
        if (earlier.other_symptom.empty()) earlier.other_symptom = headline(gravest_);
      }
    }
    if (is_failure(outcome.verdict)) {
      failures_.push_back({expected.path, outcome.verdict, outcome.detail,
                           is_graver || is_like_gravest(outcome) ? "" : headline(outcome)});
    }
    if (is_graver) gravest_ = std::move(outcome);
  }

  bool is_like_gravest(const Outcome& outcome) const {
    // Only the first absent tensor is looked for under another name.
    if (outcome.verdict == Verdict::Missing) return gravest_.verdict == Verdict::Missing;
    const std::vector<Mistake>& known = gravest_.mistakes;
    if (known.empty() || known[0].fit == Fit::Loose) return outcome.symptom == gravest_.symptom;
    return std::ranges::count(outcome.mistakes, known[0].name, &Mistake::name) > 0;
  }

  const OwnReading* reading() {
    if (!has_read_ && !options_.file.empty())
      reading_ = OwnReading::of(options_.file, options_.inside_objects);
    has_read_ = true;
    return reading_.get();
  }

  const Tensor* own_tensor(const Expected& expected) {
    return expected.part.empty() && reading() != nullptr ? reading_->tensor_at(expected.path)
                                                         : nullptr;
  }

  // Of a large tensor a case gives only the digest, and that vouches for our own reading.
  BlobPtr right_values(const Expected& expected) {
    if (expected.bytes) return memory_blob(*expected.bytes);
    const Tensor* tensor = own_tensor(expected);
    if (tensor == nullptr) return nullptr;
    BlobPtr values = spooled_values(reading_->graph(), *tensor);
    return digest_of(*values) == expected.sha256 ? values : nullptr;
  }

  bool may_be_widened(DType dtype, const Row& row) const {
    return options_.widens_floats && is_half(dtype) &&
           (row.dtype == "float32" || row.dtype == info(dtype).name);
  }

  bool agrees(const Expected& expected, const Row& row) {
    if (!row.flaw.empty() || row.shape != expected.shape) return false;
    if (row.dtype == info(expected.dtype).name &&
        given_by(row, expected.dtype).sha256 == expected.sha256) {
      return true;
    }
    const BlobPtr right = may_be_widened(expected.dtype, row) ? right_values(expected) : nullptr;
    return right && is_widened(*widen(expected.dtype, *right), given_by(row, DType::Float32));
  }

  Outcome judge_disagreement(const Expected& expected, const Row& row) {
    if (!row.flaw.empty()) {
      return {Verdict::Crash, Symptom::Malformed, "malformed output: " + row.flaw,
              "in the row of " + place_of(expected)};
    }
    const bool in_full = ++disagreements_ <= kFullyDiagnosed;
    const bool widened = may_be_widened(expected.dtype, row);
    const Tensor* tensor = own_tensor(expected);
    Outcome outcome;
    if (!widened && row.dtype != info(expected.dtype).name) {
      outcome = diagnose_dtype(expected, row);
    } else if (row.shape != expected.shape) {
      outcome = diagnose_shape(expected, row);
    } else {
      outcome = diagnose_values({expected, right_values(expected), reading(), tensor, widened},
                                given_by(row, widened ? DType::Float32 : expected.dtype),
                                in_full ? nullptr : &shown_);
      if (in_full) shown_.insert(shown_.end(), outcome.mistakes.begin(), outcome.mistakes.end());
    }
    if (disagreements_ == 1 && tensor != nullptr && outcome.advice.empty()) {
      const auto is_answer = [&](const Tensor& other) {
        return other.size == row.shape && agrees(tensor_row(reading_->graph(), {}, other), row);
      };
      std::ranges::move(find_mixups(*reading_, *tensor, is_answer),
                        std::back_inserter(outcome.mistakes));
    }
    outcome.detail = fmt::format("{}: {}", place_of(expected), outcome.detail);
    return outcome;
  }

  Outcome judge_absence(const Expected& expected) {
    if (!options_.skipped.empty() && reading() != nullptr) {
      if (const auto feature =
              feature_on_path(reading_->checkpoint, expected.path, options_.skipped)) {
        return {Verdict::Unsupported, Symptom::Skipped, "declares that it skips " + *feature,
                "no row for " + place_of(expected)};
      }
    }
    const bool is_optional = options_.is_optional != nullptr && options_.is_optional(expected.path);
    if (!failures_.empty()) return is_optional ? Outcome() : diagnose_missing(expected, nullptr);
    const auto stray = std::ranges::find_if(rows_, [&](const Row& row) {
      const auto claimed = [&](const Expected* each) { return claims(row, *each); };
      return std::ranges::none_of(namesakes_[key_of(row)].expected, claimed) &&
             agrees(expected, row);
    });
    if (is_optional && stray == rows_.end()) {
      excused_ = true;
      return {};
    }
    return diagnose_missing(expected, stray == rows_.end() ? nullptr : &*stray);
  }

  const std::vector<Expected>& expected_;
  const std::vector<Row>& rows_;
  const RowOptions& options_;
  std::map<Key, Namesakes> namesakes_;
  bool has_read_ = false;
  std::unique_ptr<OwnReading> reading_;

  Outcome gravest_;
  std::vector<TensorFailure> failures_;
  size_t disagreements_ = 0;
  bool excused_ = false;
  std::vector<Mistake> shown_;
};

}  // namespace

Outcome judge_rows(const std::vector<Expected>& expected, const std::vector<Row>& rows,
                   const RowOptions& options) {
  return RowJudge(expected, rows, options).judge();
}

}  // namespace ptspec::runner
