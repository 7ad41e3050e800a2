#include "conformance/runner/causes/evidence.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <set>

namespace ptspec::runner {
namespace {

constexpr size_t kWordBits = 64;
// Among many pairs, some fit by chance.
constexpr double kCostOfSecondTrait = 2.5;

// Nearly every bug spares a few files by luck: one for this many failures is not held against it.
constexpr size_t kFailuresPerLuckyPass = 20;
constexpr double kCostOfLuckyPass = 0.01;

// log C(failures + passes, failures)
double cost_of_picking(size_t failures, size_t passes) {
  const auto log_factorial = [](size_t n) { return std::lgamma(static_cast<double>(n) + 1); };
  const size_t lucky = std::min(passes, failures / kFailuresPerLuckyPass);
  passes -= lucky;
  return log_factorial(failures + passes) - log_factorial(failures) - log_factorial(passes) +
         kCostOfLuckyPass * static_cast<double>(lucky);
}

}  // namespace

void Evidence::add_pass(const Traits& traits, bool invalid) {
  const auto set = [&](Bits& bits) {
    bits.resize(size_ / kWordBits + 1);
    bits.back() |= uint64_t{1} << (size_ % kWordBits);
  };
  set(all_);
  if (invalid) set(invalid_);
  invalid_.resize(all_.size());
  for (const Trait& trait : traits) set(files_[trait]);
  ++size_;
}

void Evidence::add_refusal(const Traits& traits, const Wording& wording) {
  refusals_.emplace_back(traits, wording);
}

bool Evidence::is_said_only_of(const Wording& wording, const std::vector<Traits>& subjects) const {
  constexpr size_t kManyMessages = 5;
  std::set<std::vector<std::string>> others;
  for (const auto& refusal : refusals_) {
    const auto has = [&](const Traits& subject) {
      return !subject.empty() && has_all(refusal.first, subject);
    };
    if (!is_worded_alike(wording, refusal.second)) {
      others.insert(refusal.second.words);
    } else if (std::ranges::none_of(subjects, has)) {
      return false;
    }
  }
  return !wording.words.empty() && others.size() >= kManyMessages;
}

const Evidence::Bits& Evidence::files_with(const Trait& trait) const {
  static const Bits none;
  const auto found = files_.find(trait);
  return found == files_.end() ? none : found->second;
}

Tally Evidence::count(const Bits& a, const Bits& b) const {
  Tally tally;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    tally.valid += static_cast<size_t>(std::popcount(a[i] & b[i] & ~invalid_[i]));
    tally.invalid += static_cast<size_t>(std::popcount(a[i] & b[i] & invalid_[i]));
  }
  return tally;
}

Tally Evidence::passes_with(const Traits& traits) const {
  Bits files = all_;
  for (const Trait& trait : traits) {
    const Bits& with = files_with(trait);
    files.resize(std::min(files.size(), with.size()));
    for (size_t i = 0; i < files.size(); ++i) files[i] &= with[i];
  }
  return count(files, files);
}

Trigger Evidence::best_trigger(const Traits& candidates, const Tally& failures) const {
  const auto judged = [&](Tally passes, double extra) {
    if (failures.valid == 0) passes.valid = 0;
    if (failures.invalid == 0) passes.invalid = 0;
    return Trigger{.passes = passes.total(),
                   .cost = extra + cost_of_picking(failures.valid, passes.valid) +
                           cost_of_picking(failures.invalid, passes.invalid)};
  };
  Trigger best = judged(count(all_, all_), 0);
  const auto consider = [&](const Trait& a, const Trait& b, const Tally& passes, double extra) {
    const Trigger trigger = judged(passes, extra);
    if (trigger.cost < best.cost) best = {{a, b}, trigger.passes, trigger.cost};
  };
  std::vector<std::pair<const Trait*, const Bits*>> columns;
  for (const Trait& trait : candidates) {
    const Bits& files = files_with(trait);
    consider(trait, trait, count(files, files), 0);
    columns.emplace_back(&trait, &files);
  }
  for (auto a = columns.begin(); a != columns.end() && best.cost > kCostOfSecondTrait; ++a) {
    for (auto b = std::next(a); b != columns.end(); ++b) {
      consider(*a->first, *b->first, count(*a->second, *b->second), kCostOfSecondTrait);
    }
  }
  return best;
}

}  // namespace ptspec::runner
