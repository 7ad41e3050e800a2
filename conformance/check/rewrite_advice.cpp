#include "conformance/check/rewrite_advice.h"

#include <map>
#include <optional>
#include <string>

namespace ptspec::rules {
namespace {

// Absent unless the advice is to rewrite this very file, and not to give something else to rewrite.
std::optional<std::string> advised_profile(std::string_view advice) {
  constexpr std::string_view kCommand = "`ptspec rewrite";
  constexpr std::string_view kOption = " --profile ";
  const size_t start = advice.find(kCommand);
  if (start == std::string_view::npos || advice.substr(0, start).ends_with(" to "))
    return std::nullopt;
  advice.remove_prefix(start + kCommand.size());
  if (advice.starts_with(kOption)) advice.remove_prefix(kOption.size());
  return std::string(advice.substr(0, advice.find('`')));
}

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
    const std::optional<std::string> profile = advised_profile(remark.advice);
    if (!profile) continue;
    const auto [other, is_new] = by_profile.try_emplace(*profile);
    if (is_new) other->second = advice_after(trial, *profile);
    if (!other->second.empty()) remark.advice = other->second;
  }
}

}  // namespace ptspec::rules
