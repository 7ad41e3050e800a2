#include "conformance/runner/judge/outcome.h"

#include <algorithm>

namespace ptspec::runner {

const std::string& headline(const Outcome& outcome) {
  return outcome.mistakes.empty() ? outcome.summary : outcome.mistakes[0].diagnosis;
}

bool fails_alike(const Outcome& first, const Outcome& other) {
  const auto is_shared = [&](const Mistake& mistake) {
    return std::ranges::count(other.mistakes, mistake.name, &Mistake::name) > 0;
  };
  const bool diagnosed = std::ranges::any_of(
      first.mistakes, [](const Mistake& each) { return each.fit != Fit::Loose; });
  return first.verdict == other.verdict && first.level == other.level &&
         first.symptom == other.symptom && first.rule == other.rule &&
         (!diagnosed || std::ranges::any_of(first.mistakes, is_shared)) &&
         is_worded_alike(first.wording, other.wording);
}

}  // namespace ptspec::runner
