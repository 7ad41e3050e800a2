#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>

#include "conformance/corpus/corpus.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::corpus {
namespace {

std::optional<std::string_view> after(std::string_view pattern, std::string_view kind) {
  if (!pattern.starts_with(kind)) return std::nullopt;
  return pattern.substr(kind.size());
}

bool glob_covers(std::string glob, const std::string& id) {
  if (glob.ends_with('/')) glob.pop_back();
  return fnmatch(glob.c_str(), id.c_str(), 0) == 0 ||
         fnmatch((glob + "/*").c_str(), id.c_str(), 0) == 0;
}

std::string advice_for(const Corpus& corpus, std::string_view pattern) {
  if (after(pattern, "tier:")) return "the tiers are core, extended and exotic";
  if (after(pattern, "feature:")) {
    std::vector<std::string_view> names;
    names.reserve(corpus.features.size());
    for (const FeatureTag& feature : corpus.features) names.emplace_back(feature.name);
    return fmt::format("the features are {}", fmt::join(names, ", "));
  }
  return "give an id glob, tier:NAME, feature:NAME or rule:NAME; see 'ptspec corpus list'";
}

}  // namespace

bool Case::has_feature(std::string_view name) const {
  return std::ranges::find(features, name) != features.end();
}

bool Case::cites(std::string_view rule) const {
  return std::ranges::find(rules, rule) != rules.end();
}

bool matches(const Case& item, std::string_view pattern) {
  if (const auto tier = after(pattern, "tier:")) return to_string(item.tier) == *tier;
  if (const auto feature = after(pattern, "feature:")) return item.has_feature(*feature);
  if (const auto rule = after(pattern, "rule:")) return item.cites(*rule);
  const std::string glob(pattern);
  return glob_covers(glob, item.id) || glob_covers(glob, item.id.substr(item.id.find('/') + 1));
}

const Case* Corpus::find(std::string_view id) const {
  const auto found = std::ranges::find(cases, id, &Case::id);
  return found == cases.end() ? nullptr : &*found;
}

const FeatureTag* Corpus::find_feature(std::string_view name) const {
  const auto found = std::ranges::find(features, name, &FeatureTag::name);
  return found == features.end() ? nullptr : &*found;
}

std::vector<const Case*> Corpus::select(const std::vector<std::string>& patterns) const {
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(cases, [&](const Case& item) { return matches(item, pattern); })) {
      throw Error::usage(
          fmt::format("no case matches {}: {}", repr(pattern), advice_for(*this, pattern)));
    }
  }
  std::vector<const Case*> chosen;
  for (const Case& item : cases) {
    const auto selects = [&](const std::string& pattern) { return matches(item, pattern); };
    if (patterns.empty() || std::ranges::any_of(patterns, selects)) chosen.push_back(&item);
  }
  return chosen;
}

}  // namespace ptspec::corpus
