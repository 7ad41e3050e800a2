#include "conformance/random/generate.h"

#include <algorithm>

#include "conformance/random/draft.h"
#include "conformance/random/fixtures.h"
#include "reference/object/walk.h"
#include "reference/support/error.h"
#include "reference/torch/dtype.h"

namespace ptspec::random {
namespace {

Features plus(Features features, std::initializer_list<const char*> more) {
  features.insert(more.begin(), more.end());
  return features;
}

Features with_dtypes(Features features, std::initializer_list<Route> routes) {
  for (const DTypeInfo& dtype : dtypes()) {
    if (std::ranges::count(routes, dtype.route) != 0) features.emplace(dtype.name);
  }
  return features;
}

int any_protocol(Draft& draft) {
  std::vector<int> protocols;
  for (const int protocol : {2, 2, 2, 2, 3, 4, 4, 5, 5, 1}) {
    if (draft.allows("protocol-" + std::to_string(protocol))) protocols.push_back(protocol);
  }
  if (protocols.empty()) throw Error::usage("the features allow no pickle protocol");
  return draft.choose.pick(protocols);
}

void choose_zip_options(Draft& draft, Profile& profile) {
  Choices& choose = draft.choose;
  profile.crc = !(draft.has(Feature::CrcOption) && draft.sometimes("no-crc", 16));
  profile.skip_data = draft.has(Feature::SkipData) && draft.sometimes("skip-data", 32);
  if (draft.has(Feature::AlignmentOption) && draft.sometimes("alignment", 16)) {
    profile.alignment = choose.pick<uint64_t>({16, 1, 100, 128, 4096});
  }
  if (!draft.plan.internals) return;
  profile.late_byteorder = draft.has(Feature::ByteOrderAndId) && choose.one_in(32);
  if (draft.has(Feature::PrefixFromPath) && choose.one_in(16)) {
    // Its length moves every record, and so changes the padding.
    profile.prefix =
        choose.pick({"m", "a.b", ".hidden", "epoch=3 step"}) + std::string(choose.below(64), 'x');
  }
}

void choose_profile(Draft& draft, Profile& profile) {
  if (!draft.allows("zip") && !draft.allows("legacy")) {
    throw Error::usage("the features allow neither container, zip or legacy");
  }
  profile.pickle.protocol = any_protocol(draft);
  if (draft.plan.internals && draft.choose.one_in(4)) {
    profile.pickle.flavour = pickle::Flavour::Python;
  }
  const bool legacy = !draft.allows("zip") || draft.sometimes("legacy", 8);
  profile.container = legacy ? Container::Legacy : Container::Zip;
  if (!legacy) choose_zip_options(draft, profile);
}

const Features& plain_features() {
  static const Features features = with_dtypes({"zip",
                                                "legacy",
                                                "protocol-2",
                                                "protocol-3",
                                                "protocol-4",
                                                "protocol-5",
                                                "no-crc",
                                                "alignment",
                                                "ordered-dict",
                                                "bare-tensor",
                                                "sequences",
                                                "integer-keys",
                                                "other-keys",
                                                "plain-values",
                                                "nested-containers",
                                                "big-ints",
                                                "non-ascii",
                                                "bytes",
                                                "sets",
                                                "cycles",
                                                "offset",
                                                "strided",
                                                "overlapping",
                                                "rank-zero",
                                                "high-rank",
                                                "empty",
                                                "shared-storage",
                                                "shared-objects",
                                                "parameter",
                                                "attributes",
                                                "device",
                                                "conj",
                                                "neg",
                                                "torch-values"},
                                               {Route::V2, Route::V3});
  return features;
}

}  // namespace

const Features& explorable_features() {
  static const Features features =
      plus(plain_features(), {"modules", "numpy", "objects", "other-mappings", "sparse"});
  return features;
}

const Features& exact_features() {
  static const Features features =
      plus(with_dtypes(plain_features(), {Route::Quantized}),
           {"protocol-1", "skip-data", "surrogates", "other-mappings", "objects", "subclass",
            "wrapper-subclass", "bare-storage", "meta", "sparse", "quantized", "nested-tensor",
            "unknown-classes"});
  return features;
}

const Features& all_features() {
  static const Features features = plus(exact_features(), {"numpy", "modules"});
  return features;
}

bool is_exact(const Checkpoint& checkpoint) {
  return std::ranges::none_of(reachable(checkpoint.graph, checkpoint.root), [&](Ref ref) {
    const auto* global = checkpoint.graph.get_if<Global>(ref);
    return global != nullptr && global->name.starts_with(kMakerPrefix);
  });
}

Ref one_of(Draft& draft, std::initializer_list<Option> options) {
  uint64_t total = 0;
  for (const Option& option : options) total += option.possible ? option.weight : 0;
  if (total == 0) return {};
  uint64_t point = draft.choose.below(total);
  for (const Option& option : options) {
    if (!option.possible) continue;
    if (point < option.weight) return option.make(draft);
    point -= option.weight;
  }
  return {};
}

Checkpoint generate(Choices& choices, const Plan& plan) {
  Checkpoint checkpoint{.profile = plan.base};
  Draft draft{choices, plan, checkpoint.graph, checkpoint.profile, plan.size};
  choose_profile(draft, checkpoint.profile);
  if (allowed_dtypes(draft).empty()) throw Error::usage("the features allow no dtype");
  checkpoint.root = one_of(draft, {{12, true, any_container},
                                   {1, draft.allows("bare-tensor"), any_tensor},
                                   {1, plan.internals, any_value}});
  return checkpoint;
}

}  // namespace ptspec::random
