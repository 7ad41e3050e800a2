#include "conformance/runner/causes/cluster.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <utility>

#include "reference/torch/dtype.h"

// Two passes. The first reduces the simplest failure that is not yet explained, and gives it the
// others that fail alike and have its trigger. The second joins clusters while one trigger explains
// two of them about as well as their own do, since one bug may show in several ways.
namespace ptspec::runner {
namespace {

// In nats, as is Trigger::cost: how much worse one cause may fit than two, and still be preferred.
constexpr double kCostOfACause = 4.5;
constexpr double kWorthOfSameWords = 3;
// A trigger stands in for an experiment if it fails this many times for each time that it passes.
constexpr size_t kTrustedOdds = 4;

// One that passes this many times for each failure explains nothing, however poor the others are.
constexpr size_t kWorstOdds = 2;
constexpr size_t kManyPasses = 20;

constexpr double kCertain = std::numeric_limits<double>::infinity();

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

Traits without_cited_rules(Traits traits) {
  std::erase_if(traits, [](const Trait& trait) { return trait.kind == Trait::Kind::CitedRule; });
  return traits;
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

class Joiner {
 public:
  Joiner(std::vector<Cluster>& clusters, const Evidence& evidence)
      : clusters_(clusters), evidence_(evidence) {
    for (Cluster& cluster : clusters_) note_gaps_in_tables(cluster);
    for (const Cluster& cluster : clusters_)
      costs_.push_back(evidence_.best_trigger(cluster.suspects, cluster.tally()).cost);
    for (size_t b = 0; b < clusters_.size(); ++b) {
      for (size_t a = 0; a < b; ++a) weigh(a, b);
    }
  }

  void join_all() {
    while (!gains_.empty()) {
      const auto [a, b] = std::ranges::max_element(gains_, {}, &Gains::value_type::second)->first;
      join(a, b);
      std::erase_if(gains_, [&, first = a, second = b](const auto& gain) {
        const auto [x, y] = gain.first;
        return x == first || x == second || y == first || y == second;
      });
      for (size_t other = 0; other < clusters_.size(); ++other) {
        if (other != a && !clusters_[other].members.empty())
          weigh(std::min(a, other), std::max(a, other));
      }
    }
    std::erase_if(clusters_, [](const Cluster& cluster) { return cluster.members.empty(); });
  }

 private:
  using Gains = std::map<std::pair<size_t, size_t>, double>;

  static const Outcome& outcome_of(const Cluster& cluster) { return cluster.members[0]->outcome(); }

  // A table that lacks several entries is one cause, though their files have no trait in common.
  void note_gaps_in_tables(Cluster& cluster) const {
    const Outcome& outcome = outcome_of(cluster);
    if (cluster.members[0]->is_invalid() || outcome.verdict == Verdict::Wrong) return;
    const bool objects = outcome.verdict != Verdict::Missing && !outcome.wording.words.empty();
    for (const Trait& trait : Traits(cluster.suspects)) {
      if (evidence_.passes_with({trait}).valid > 0) continue;
      if (trait.kind == Trait::Kind::Feature && dtype_named(trait.name))
        cluster.suspects.insert({Trait::Kind::UnreadDType});
      if (trait.kind == Trait::Kind::Global && objects)
        cluster.suspects.insert({Trait::Kind::UnreadGlobal});
    }
  }

  static bool say_the_same(const Cluster& a, const Cluster& b, Globals globals) {
    return outcome_of(a).symptom == outcome_of(b).symptom &&
           is_worded_alike(outcome_of(a).wording, outcome_of(b).wording, globals);
  }

  static Traits shared_suspects(const Cluster& a, const Cluster& b) {
    Traits suspects = common(a.suspects, b.suspects);
    if (!say_the_same(a, b, Globals::Ignore)) {
      suspects.erase({Trait::Kind::UnreadDType});
      suspects.erase({Trait::Kind::UnreadGlobal});
    }
    return suspects;
  }

  // An invalid file gets past a check that the reader's mistake on valid files never lets it make.
  static bool follows_from(const Cluster& effect, const Cluster& cause) {
    const Mistake* mistake = telling_mistake(outcome_of(cause));
    return std::ranges::all_of(effect.members, [&](const Observation* member) {
      return member->is_invalid() &&
             (std::ranges::count(cause.members, member->control) > 0 ||
              (mistake != nullptr && member->result->item.cites(mistake->rule)));
    });
  }

  // Whether the invalid files of one have what makes the valid files of the other fail.
  bool shares_trigger(const Cluster& a, const Cluster& b) const {
    if (a.tally().valid == 0) return shares_trigger(b, a);
    const Trigger trigger = evidence_.best_trigger(a.suspects, {a.tally().valid});
    return !trigger.traits.empty() && has_all(b.suspects, trigger.traits);
  }

  static std::vector<const Specimen*> cures_of(const Cluster& cluster) {
    std::vector<const Specimen*> cures;
    for (const Example& example : cluster.examples) {
      if (!example.reduction) continue;
      for (const Specimen& each : example.reduction->passing) cures.push_back(&each);
    }
    return cures;
  }

  // A trigger may fit by chance. Experiments bear it out if taking it away cures both; without
  // them, it takes many passing files, or failures that are alike.
  bool is_borne_out(const Traits& trigger, const Cluster& a, const Cluster& b) const {
    const bool alike = say_the_same(a, b, Globals::Ignore);
    const std::vector<const Specimen*> first = cures_of(a);
    const std::vector<const Specimen*> second = cures_of(b);
    if (first.empty() || second.empty())
      return alike || (!trigger.empty() && evidence_.passes_with({}).total() >= kManyPasses);
    const auto lacks_it = [&](const Specimen* cure) { return !has_all(cure->traits, trigger); };
    return (alike && first[0]->step == second[0]->step) ||
           (std::ranges::any_of(first, lacks_it) && std::ranges::any_of(second, lacks_it));
  }

  double gain_of_joining(size_t first, size_t second) const {
    const Cluster& a = clusters_[first];
    const Cluster& b = clusters_[second];
    if (blames_adapter(outcome_of(a)) || blames_adapter(outcome_of(b))) return 0;
    if (outcome_of(a).level != outcome_of(b).level ||
        (outcome_of(a).level && outcome_of(a).rule != outcome_of(b).rule))
      return 0;
    if (follows_from(a, b) || follows_from(b, a)) return kCertain;
    if ((a.tally().valid == 0) != (b.tally().valid == 0) && !shares_trigger(a, b)) return 0;
    const bool same_words =
        !outcome_of(a).wording.words.empty() && say_the_same(a, b, Globals::Compare);
    const Tally failures = a.tally() + b.tally();
    const Trigger together = evidence_.best_trigger(shared_suspects(a, b), failures);
    const bool explains = together.passes <= kWorstOdds * failures.total();
    if (!(explains || same_words) || !is_borne_out(together.traits, a, b)) return 0;
    return costs_[first] + costs_[second] + kCostOfACause + (same_words ? kWorthOfSameWords : 0) -
           together.cost;
  }

  void weigh(size_t a, size_t b) {
    if (const double gain = gain_of_joining(a, b); gain > 0) gains_[{a, b}] = gain;
  }

  void join(size_t first, size_t second) {
    Cluster& a = clusters_[first];
    Cluster b = std::exchange(clusters_[second], {});
    if (follows_from(a, b)) std::swap(a, b);
    if (!follows_from(b, a)) a.suspects = shared_suspects(a, b);
    a.members.insert(a.members.end(), b.members.begin(), b.members.end());
    std::ranges::move(b.examples, std::back_inserter(a.examples));
    costs_[first] = evidence_.best_trigger(a.suspects, a.tally()).cost;
  }

  std::vector<Cluster>& clusters_;
  const Evidence& evidence_;
  std::vector<double> costs_;
  Gains gains_;  // Only those above zero.
};

}  // namespace

Tally Cluster::tally() const {
  const auto invalid =
      static_cast<size_t>(std::ranges::count_if(members, &Observation::is_invalid));
  return {members.size() - invalid, invalid};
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
  Joiner(clusters, evidence).join_all();
  return clusters;
}

}  // namespace ptspec::runner
