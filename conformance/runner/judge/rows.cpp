#include "conformance/runner/judge/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "conformance/runner/judge/diagnosis.h"
#include "conformance/runner/judge/elements.h"
#include "conformance/runner/judge/mixups.h"
#include "conformance/support/sha256.h"
#include "reference/load.h"
#include "reference/support/text.h"
#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

bool is_half(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }

// Whether the row claims to be this tensor, given that their dotted names agree.
bool claims(const Row& row, const Expected& expected) {
  return !row.path ||
         std::ranges::equal(*row.path, expected.path, [](const auto& a, const auto& b) {
           return a.is_integer == b.is_integer && a.text == comparable(b.text);
         });
}

// Only for a row of the expected shape, which bounds what a view can cost.
Given given_by(const Row& row, size_t itemsize) {
  if (!row.view) return {*row.sha256, row.bytes};
  std::string bytes =
      gather(row.view->bytes, view_of(itemsize, row.view->offset, row.shape, row.view->stride));
  std::string digest = sha256(bytes);
  return {std::move(digest), std::move(bytes)};
}

// Processors differ in what they make of a NaN that they widen.
bool is_widened(const Expected& expected, const Given& given) {
  const auto with_nans = [](std::string_view floats, uint32_t kept, uint32_t set) {
    return map_elements<uint32_t>(floats, [=](uint32_t bits) {
      return (bits & 0x7FFF'FFFFU) > 0x7F80'0000U ? (bits & kept) | set : bits;
    });
  };
  const std::string exact = widen(expected.dtype, *expected.bytes);
  const std::string plain = with_nans(exact, 0, 0x7FC0'0000U);
  if (given.bytes) {
    return given.bytes->size() == exact.size() && with_nans(*given.bytes, 0, 0x7FC0'0000U) == plain;
  }
  return given.sha256 == sha256(exact) || given.sha256 == sha256(plain) ||
         given.sha256 == sha256(with_nans(exact, ~0U, 0x0040'0000U));
}

class RowJudge {
 public:
  RowJudge(std::vector<Expected> expected, const std::vector<Row>& rows, const RowOptions& options)
      : expected_(std::move(expected)), rows_(rows), options_(options) {
    for (Expected& each : expected_) {
      if (options.widens_floats && is_half(each.dtype)) fetch_bytes(each);
      namesakes_[key_of(each)].expected.push_back(&each);
    }
    for (const Row& row : rows) namesakes_[{row.name, row.part}].rows.push_back(&row);
  }

  Outcome judge() {
    std::vector<const Expected*> missing;
    for (Expected& expected : expected_) {
      const Namesakes& namesakes = namesakes_[key_of(expected)];
      bool found = false;
      for (const Row* row : namesakes.rows) {
        if (!claims(*row, expected)) continue;
        const auto explains = [&](const Expected* other) {
          return claims(*row, *other) && agrees(*other, *row);
        };
        if (agrees(expected, *row)) {
          found = true;
        } else if (std::ranges::none_of(namesakes.expected, explains)) {
          return judge_disagreement(expected, *row);
        }
      }
      if (!found && (expected.part.empty() || options_.needs_parts)) missing.push_back(&expected);
    }
    return missing.empty() ? Outcome{} : judge_missing(*missing.front(), missing.size());
  }

 private:
  using Key = std::pair<std::string, std::string>;

  // Several paths can have one dotted name: {'a.b': x, 'a': {'b': y}}.
  struct Namesakes {
    std::vector<const Expected*> expected;
    std::vector<const Row*> rows;
  };

  static Key key_of(const Expected& expected) {
    Path path = expected.path;
    for (PathElement& step : path) step.text = comparable(step.text);
    return {dotted(path), expected.part};
  }

  // The corpus gives only the digest of a large tensor, and that vouches for our own reading.
  void fetch_bytes(Expected& expected) {
    if (expected.bytes || options_.file.empty() || !is_small(expected)) return;
    if (!own_reading_) own_reading_ = read_own(options_.file);
    const auto same = std::ranges::find(*own_reading_, expected.sha256, &Expected::sha256);
    if (same != own_reading_->end()) expected.bytes = same->bytes;
  }

  static std::vector<Expected> read_own(const std::filesystem::path& file) {
    try {
      return dense_rows(load(file));
    } catch (const Error&) {
      return {};  // A case that may be refused.
    }
  }

  bool may_be_widened(const Expected& expected, const Row& row) const {
    return options_.widens_floats && is_half(expected.dtype) && expected.bytes &&
           (row.dtype == "float32" || row.dtype == info(expected.dtype).name);
  }

  bool agrees(const Expected& expected, const Row& row) const {
    if (!row.flaw.empty() || row.shape != expected.shape) return false;
    const DTypeInfo& dtype = info(expected.dtype);
    if (row.dtype == dtype.name && given_by(row, dtype.itemsize).sha256 == expected.sha256) {
      return true;
    }
    return may_be_widened(expected, row) && is_widened(expected, given_by(row, sizeof(float)));
  }

  Outcome judge_disagreement(Expected& expected, const Row& row) {
    if (!row.flaw.empty()) {
      return {Verdict::Crash, "malformed output: " + row.flaw,
              "in the row of " + place_of(expected)};
    }
    fetch_bytes(expected);
    const bool widened = may_be_widened(expected, row);
    Outcome outcome;
    if (!widened && row.dtype != info(expected.dtype).name) {
      outcome = diagnose_dtype(expected, row);
    } else if (row.shape != expected.shape) {
      outcome = diagnose_shape(expected, row);
    } else {
      const size_t itemsize = widened ? sizeof(float) : info(expected.dtype).itemsize;
      outcome = diagnose_values(expected, given_by(row, itemsize), options_.file, widened);
    }
    if (expected.part.empty() && !options_.file.empty() && outcome.advice.empty()) {
      const auto is_answer = [&](const Expected& other) { return agrees(other, row); };
      std::ranges::move(find_mixups(options_.file, expected, is_answer),
                        std::back_inserter(outcome.mistakes));
    }
    outcome.detail = fmt::format("{}: {}", place_of(expected), outcome.detail);
    return outcome;
  }

  Outcome judge_missing(const Expected& first, size_t count) {
    const auto stray = std::ranges::find_if(rows_, [&](const Row& row) {
      const auto claimed = [&](const Expected* each) { return claims(row, *each); };
      return agrees(first, row) &&
             std::ranges::none_of(namesakes_[{row.name, row.part}].expected, claimed);
    });
    Outcome outcome = diagnose_missing(first, stray == rows_.end() ? nullptr : &*stray);
    if (count > 1) outcome.detail += fmt::format("; {} are missing in all", count);
    return outcome;
  }

  std::vector<Expected> expected_;
  const std::vector<Row>& rows_;
  const RowOptions& options_;
  std::map<Key, Namesakes> namesakes_;
  std::optional<std::vector<Expected>> own_reading_;
};

}  // namespace

Outcome judge_rows(std::vector<Expected> expected, const std::vector<Row>& rows,
                   const RowOptions& options) {
  return RowJudge(std::move(expected), rows, options).judge();
}

}  // namespace ptspec::runner
