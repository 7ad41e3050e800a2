#include "conformance/golden/random_case.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "conformance/check/checker.h"
#include "conformance/random/generate.h"
#include "conformance/random/series.h"
#include "conformance/support/sha256.h"
#include "reference/load.h"
#include "reference/object/walk.h"
#include "reference/save.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"

namespace ptspec::golden {
namespace {

using tags::Features;

constexpr int kMostDraws = 20'000;
constexpr std::string_view kTierPrefix = "tier:";

bool is_container(std::string_view name) { return name == "zip" || name == "legacy"; }
bool is_protocol(std::string_view name) { return name.starts_with("protocol-"); }

bool is_plain_dtype(std::string_view name) {
  const std::optional<DType> dtype = dtype_named(name);
  return dtype && info(*dtype).route != Route::Quantized;
}

// Less those that need a class that torch.load would not find.
Features drawable_features() {
  Features all = random::exact_features();
  all.insert(random::explorable_features().begin(), random::explorable_features().end());
  for (const char* name : {"subclass", "wrapper-subclass", "unknown-classes"}) all.erase(name);
  return all;
}

std::optional<tags::Tier> tier_in(std::string_view word) {
  if (!word.starts_with(kTierPrefix)) return std::nullopt;
  if (const auto tier = tags::tier_named(word.substr(kTierPrefix.size()))) return tier;
  throw Error::usage(repr(word) + " is not a tier; the tiers are core, extended and exotic");
}

Features excluded_by(const std::vector<std::string>& words) {
  Features excluded;
  for (const std::string& word : words) {
    const std::optional<tags::Tier> tier = tier_in(word);
    if (!tier && tags::find_tag(word) == nullptr) {
      throw Error::usage(fmt::format(
          "--without: {} is not a feature; see 'ptspec corpus list --features'", repr(word)));
    }
    for (const tags::Tag& tag : tags::vocabulary()) {
      if (tag.name == word || tag.tier == tier) excluded.insert(tag.name);
    }
  }
  return excluded;
}

// What the options of `corpus random` ask of each file.
class Demands {
 public:
  explicit Demands(const corpus::Source& source) : allowed_(drawable_features()) {
    for (const std::string& word : source.features) require(word);
    if (!source.profile.empty()) pin(parse_profile(source.profile));
    // Its tensors are all zeros, which tell little.
    if (!required_.contains("skip-data")) allowed_.erase("skip-data");
    // torch negates a complex zero to +0 or to -0, depending on the length of the tensor.
    if (required_.contains("skip-data") && !required_.contains("neg")) allowed_.erase("neg");
    allowed_.insert("old-rebuild");  // Only a profile of that age gives it.
    for (const std::string& name : excluded_by(source.without)) exclude(name);
    if (tier_) {
      std::erase_if(allowed_,
                    [&](const auto& name) { return tags::find_tag(name)->tier > *tier_; });
    }
    for (const auto is_of_kind : {is_container, is_protocol}) {
      if (std::ranges::count_if(required_, is_of_kind) > 1) {
        throw Error::usage(
            fmt::format("a file has one container and one protocol, and these are asked for: {}",
                        fmt::join(required_, ", ")));
      }
      keep_only_required(allowed_, is_of_kind);
    }
  }

  // Absent if what it chose first, such as the container, leaves the generator nothing to make.
  std::optional<Checkpoint> draw(random::Choices& choices) const {
    random::Plan plan{.allowed = allowed_, .base = profile_.value_or(Profile{})};
    plan.size = static_cast<int>(choices.between(2, 30));
    // Among thirty dtypes, a few given ones would seldom meet.
    if (choices.one_in(2)) keep_only_required(plan.allowed, is_plain_dtype);
    Checkpoint checkpoint;
    try {
      checkpoint = random::generate(choices, plan);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Usage) throw;
      return std::nullopt;
    }
    Profile& drawn = checkpoint.profile;
    if (profile_ && !profile_->crc) drawn.crc = false;
    if (profile_ && profile_->skip_data) drawn.skip_data = true;
    if (profile_ && profile_->alignment != Profile{}.alignment)
      drawn.alignment = profile_->alignment;
    return checkpoint;
  }

  bool are_met_by(const Checkpoint& checkpoint) const {
    return are_met_by(tags::of_checkpoint(checkpoint)) && random::is_within(checkpoint, allowed_);
  }

  bool are_met_by(const Features& found) const {
    return std::ranges::includes(found, required_) && std::ranges::includes(allowed_, found) &&
           (!tier_ || tags::tier_of(found) == *tier_);
  }

 private:
  void require(const std::string& word) {
    if (const std::optional<tags::Tier> tier = tier_in(word)) {
      if (tier_ && tier_ != tier) throw Error::usage("a case has one tier, and two are asked for");
      tier_ = tier;
    } else if (allowed_.contains(word)) {
      required_.insert(word);
    } else {
      throw Error::usage(fmt::format(
          "--feature: {} is not a feature that a random case can have; give tier:NAME or any of {}",
          repr(word), fmt::join(allowed_, ", ")));
    }
  }

  void exclude(const std::string& name) {
    if (required_.contains(name)) {
      throw Error::usage(fmt::format("--without rules out {}, which {} asks for", name,
                                     profile_ ? "--feature or --profile" : "--feature"));
    }
    allowed_.erase(name);
  }

  // The profile decides the container, the protocol and the options, where --feature does not.
  void pin(const Profile& profile) {
    validate(profile);
    profile_ = profile;
    if (profile.pickle.flavour == pickle::Flavour::Python) allowed_.insert("unusual-pickle");
    Checkpoint empty{.profile = profile};
    empty.root = empty.graph.dict({});
    for (const std::string& name : tags::of_checkpoint(empty)) {
      const bool yields = (name == "zip" && std::ranges::any_of(required_, is_container)) ||
                          (name == "protocol-2" && std::ranges::any_of(required_, is_protocol));
      if (!yields) required_.insert(name);
    }
    for (const char* option : {"no-crc", "alignment"}) {
      if (!required_.contains(option) && !required_.contains("skip-data")) allowed_.erase(option);
    }
  }

  void keep_only_required(Features& features, bool (*is_of_kind)(std::string_view)) const {
    if (std::ranges::none_of(required_, is_of_kind)) return;
    std::erase_if(features, [&](const std::string& name) {
      return is_of_kind(name) && !required_.contains(name);
    });
  }

  Features allowed_;
  Features required_;
  std::optional<tags::Tier> tier_;
  std::optional<Profile> profile_;
};

// torch.save writes some files that torch.load reads only by chance, or with a loss.
bool torch_loads_whole(const Checkpoint& checkpoint) {
  const Graph& graph = checkpoint.graph;
  const bool legacy = checkpoint.profile.container == Container::Legacy;
  for (const Ref ref : reachable(graph, checkpoint.root)) {
    const Kind kind = graph.kind(ref);
    // It fills the storages of a legacy file last, and checks the values of these before that.
    const bool needs_values =
        kind == Kind::NestedTensor ||
        (kind == Kind::SparseTensor && checkpoint.profile.torch < Version{1, 9});
    if (legacy && needs_values) return false;
    // A tensor among its own attributes is built while they are still incomplete.
    const Ref state = kind == Kind::Parameter    ? graph.get<Parameter>(ref).state
                      : kind == Kind::Subclassed ? graph.get<Subclassed>(ref).state
                                                 : Ref{};
    if (state && std::ranges::count(reachable(graph, state), ref) != 0) return false;
  }
  return true;
}

// Absent if the release cannot save it, if torch.load would fail, or if the file shows more than
// the graph did.
std::optional<std::string> file_that_meets(const Demands& demands, const Checkpoint& checkpoint) {
  std::string bytes;
  try {
    bytes = save_to_string(checkpoint);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Unsaveable) throw;
    return std::nullopt;
  }
  const BlobPtr file = memory_blob(bytes);
  if (rules::check(file).torch_load.failure) return std::nullopt;
  LoadReport report;
  const Checkpoint loaded = load(file, {.report = &report});
  if (!demands.are_met_by(tags::of_file(loaded, report, *file))) return std::nullopt;
  return bytes;
}

}  // namespace

std::string random_file(const corpus::Source& source) {
  const Demands demands(source);
  random::Choices choices(
      random::Choices(random::Choices(source.seed).bits() + source.index).bits());
  for (int draw = 0; draw < kMostDraws; ++draw) {
    const std::optional<Checkpoint> drawn = demands.draw(choices);
    if (!drawn || !demands.are_met_by(*drawn) || !torch_loads_whole(*drawn)) continue;
    if (std::optional<std::string> bytes = file_that_meets(demands, *drawn)) return *bytes;
  }
  throw Error::usage(
      fmt::format("none of {} random checkpoints meets all the options together; "
                  "ask for fewer features, or rule out fewer",
                  kMostDraws));
}

std::string random_name(const corpus::Source& source) {
  const std::string options = fmt::format("{};{};{}", fmt::join(source.features, ","),
                                          fmt::join(source.without, ","), source.profile);
  const bool is_plain = source.features.empty() && source.without.empty() && source.profile.empty();
  return fmt::format("{}{}-{:03}", source.seed, is_plain ? "" : "-" + sha256(options).substr(0, 6),
                     source.index);
}

}  // namespace ptspec::golden
