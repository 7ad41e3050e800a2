#include "conformance/runner/causes/cluster.h"

#include <algorithm>

#include "conformance/runner/causes/join.h"

namespace ptspec::runner {
namespace {

bool share_diagnosis(const Outcome& a, const Outcome& b) {
  const Mistake* first = telling_mistake(a);
  const Mistake* second = telling_mistake(b);
  return first != nullptr && second != nullptr && first->name == second->name;
}

// Whether the two have one cause, whatever their files hold.
bool are_surely_one(const Outcome& a, const Outcome& b) {
  if (!a.rule.empty()) return fails_alike(a, b);
  return share_diagnosis(a, b) || (blames_adapter(a) && a.symptom == b.symptom);
}

Traits suspects_of(const Example& example) {
  Traits suspects = example.failure->traits;
  if (!example.reduction) return suspects;
  std::erase_if(suspects, [&](const Trait& trait) {
    return trait.kind != Trait::Kind::CitedRule && !example.reduction->least.traits.contains(trait);
  });
  return suspects;
}

// What has failed and never passed may have a bug of its own. A reduction that brought it in could
// slip to that one unnoticed, since two bugs may well fail alike.
Traits barred_for(const Observation& failure, const Traits& of_any_failure,
                  const Evidence& evidence) {
  Traits barred = of_any_failure;
  std::erase_if(barred, [&](const Trait& trait) {
    return trait.kind > Trait::Kind::Form || evidence.passes_with({trait}).valid > 0;
  });
  if (evidence.passes_with({}).valid == 0) barred.clear();
  barred.insert(no_tensor());
  std::erase_if(barred, [&](const Trait& trait) { return failure.traits.contains(trait); });
  return barred;
}

void add_member(Cluster& cluster, const Observation* member) {
  cluster.members.push_back(member);
  cluster.suspects = common(cluster.suspects, member->traits);
}

// Takes out of `waiting` the failures that need no experiment of their own.
void gather_like_failures(Cluster& cluster, const Evidence& evidence,
                          std::vector<const Observation*>& waiting) {
  const Observation& first = *cluster.members[0];
  const Trigger trigger =
      evidence.best_trigger(without_cited_rules(cluster.suspects), cluster.tally());
  const auto has_trigger = [&](const Observation* other) {
    return other->is_invalid() == first.is_invalid() && has_all(other->traits, trigger.traits) &&
           fails_alike(first.outcome(), other->outcome());
  };
  const auto alike = static_cast<size_t>(std::ranges::count_if(waiting, has_trigger)) + 1;
  const bool trusted = trigger.passes * kTrustedOdds <= alike;
  std::erase_if(waiting, [&](const Observation* other) {
    const bool belongs =
        are_surely_one(first.outcome(), other->outcome()) || (trusted && has_trigger(other));
    if (belongs) add_member(cluster, other);
    return belongs;
  });
}

}  // namespace

Tally Cluster::tally() const {
  const auto invalid =
      static_cast<size_t>(std::ranges::count_if(members, &Observation::is_invalid));
  return {members.size() - invalid, invalid};
}

bool Cluster::all_fail_like(const Outcome& outcome) const {
  return std::ranges::all_of(
      members, [&](const Observation* each) { return fails_alike(outcome, each->outcome()); });
}

const Mistake* telling_mistake(const Outcome& outcome) {
  return outcome.mistakes.empty() || outcome.mistakes[0].fit != Fit::Close
             ? nullptr
             : outcome.mistakes.data();
}

bool blames_adapter(const Outcome& outcome) {
  switch (outcome.symptom) {
    case Symptom::MisspeltDType:
    case Symptom::Malformed:
    case Symptom::StrayEnd:
    case Symptom::NoTree:
    case Symptom::NoFile:
      return true;
    default:
      return false;
  }
}

std::vector<Cluster> find_clusters(const std::vector<const Observation*>& failures,
                                   Evidence& evidence, Laboratory* laboratory) {
  Traits of_any_failure;
  for (const Observation* each : failures) {
    if (!each->is_invalid()) of_any_failure.insert(each->traits.begin(), each->traits.end());
  }
  std::vector<Cluster> clusters;
  for (std::vector<const Observation*> waiting = failures; !waiting.empty();) {
    Example example{waiting.front()};
    waiting.erase(waiting.begin());
    if (laboratory != nullptr && !blames_adapter(example.failure->outcome())) {
      example.reduction = laboratory->reduce(
          *example.failure->result, barred_for(*example.failure, of_any_failure, evidence));
    }
    if (example.reduction) {
      for (const Specimen& each : example.reduction->passing)
        evidence.add_pass(each.traits, /*invalid=*/false);
    }
    Cluster& cluster =
        clusters.emplace_back(Cluster{{example.failure}, {example}, suspects_of(example)});
    gather_like_failures(cluster, evidence, waiting);
  }
  join_clusters(clusters, evidence);
  return clusters;
}

}  // namespace ptspec::runner
