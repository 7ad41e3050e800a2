#include "conformance/check/rewrite_advice.h"

#include <map>
#include <optional>
#include <string>

namespace ptspec::rules {
namespace {

// Empty if the rewrite works, or is stopped only by a limit that the user can lift.
std::string advice_after(const RewriteTrial& trial, std::string_view profile) {
  try {
    trial(profile);
    return "";
  } catch (const Error& error) {
    if (!error.blames_input() || error.kind() == Error::Kind::Limit) return "";
    const Finding& why = error.finding();
    return "the file cannot be rewritten: " + why.message +
           (why.advice.empty() ? "" : "; " + why.advice);
  }
}

}  // namespace

void withdraw_futile_advice(std::vector<Remark>& remarks, const RewriteTrial& trial) {
  std::map<std::string, std::string> by_profile;
  for (Remark& remark : remarks) {
    const std::optional<std::string>& profile = remark.rewrite_with;
    if (!profile || remark.advice.empty()) continue;
    const auto [other, is_new] = by_profile.try_emplace(*profile);
    if (is_new) other->second = advice_after(trial, *profile);
    if (!other->second.empty()) remark.advice = other->second;
  }
}

}  // namespace ptspec::rules
