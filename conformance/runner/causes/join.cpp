#include "conformance/runner/causes/join.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <utility>

#include "reference/torch/dtype.h"

namespace ptspec::runner {
namespace {

// In nats, as is Trigger::cost: how much worse one cause may fit than two, and still be preferred.
constexpr double kCostOfACause = 4.5;
constexpr double kWorthOfSameWords = 3;
// One that passes this many times for each failure explains nothing, however poor the others are.
constexpr size_t kWorstOdds = 2;

constexpr double kLastResort = 1e-3;
constexpr double kCertain = std::numeric_limits<double>::infinity();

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
    const bool is_wrong = outcome.verdict == Verdict::Wrong;
    if (cluster.members[0]->is_invalid() || (is_wrong && outcome.symptom != Symptom::OtherDType))
      return;
    for (const Trait& trait : Traits(cluster.suspects)) {
      // A reader may know a class as an argument, and still say that it cannot call it.
      if (trait.kind == Trait::Kind::Global &&
          outcome.wording.globals.contains(trait.name.substr(trait.name.rfind('.') + 1)))
        cluster.suspects.insert({Trait::Kind::UnreadGlobal});
      if (evidence_.passes_with({trait}).valid > 0) continue;
      if (trait.kind == Trait::Kind::Global && !outcome.wording.words.empty())
        cluster.suspects.insert({Trait::Kind::UnreadGlobal});
      const auto dtype =
          trait.kind == Trait::Kind::Feature ? dtype_named(trait.name) : std::nullopt;
      // Each wrong entry is a bug of its own, unless the dtypes are of one family.
      if (dtype)
        cluster.suspects.insert({Trait::Kind::UnreadDType, is_wrong ? family_of(*dtype) : ""});
    }
  }

  static std::string family_of(DType dtype) {
    return fmt::format("{} {}", static_cast<int>(info(dtype).number), info(dtype).itemsize);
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

  // A case whose control fails alike has that cause, unless an experiment showed one of its own.
  // And an invalid file gets past a check that a mistake on valid files never lets the reader make.
  bool follows_from(const Cluster& effect, const Cluster& cause) const {
    if (has_the_mistake_of(effect, cause)) return true;
    const auto follows = [&](const Observation* member) {
      const bool by_control = std::ranges::count(cause.members, member->control) > 0;
      if (member->is_invalid()) return by_control || breaks_a_rule_of(member->result->item, cause);
      return by_control && member->outcome().symptom == member->control->outcome().symptom &&
             telling_mistake(member->outcome()) == nullptr;
    };
    return std::ranges::all_of(effect.members, follows) && cures_of(effect).empty();
  }

  // A mistake that spares most cases of its rule has not taken the place of that rule's checks.
  bool breaks_a_rule_of(const corpus::Case& item, const Cluster& cause) const {
    const Mistake* mistake = telling_mistake(outcome_of(cause));
    if (mistake != nullptr && item.cites(mistake->rule) &&
        evidence_.passes_with({{Trait::Kind::CitedRule, mistake->rule}}).valid <=
            kWorstOdds * cause.tally().valid)
      return true;
    return cause.tally().valid > 0 &&
           std::ranges::any_of(cause.members, [&](const Observation* each) {
             return each->is_invalid() && item.cites(each->outcome().rule);
           });
  }

  // Several mistakes may give one answer, and a case is first filed under the plainest of them.
  static bool has_the_mistake_of(const Cluster& effect, const Cluster& cause) {
    const Mistake* mistake = telling_mistake(outcome_of(cause));
    return mistake != nullptr && std::ranges::all_of(effect.members, [&](const Observation* each) {
             return std::ranges::count(each->outcome().mistakes, mistake->name, &Mistake::name) > 0;
           });
  }

  // The sizes of two tensors decide only whether a mix-up shows in the values or in the shape.
  static bool are_one(const Reduction& a, const Reduction& b) {
    return a.least.digest == b.least.digest ||
           (a.least.brief == b.least.brief && a.least.traits == b.least.traits &&
            !a.passing.empty() && !b.passing.empty() && a.passing[0].step == b.passing[0].step);
  }

  static bool reduce_to_one_file(const Cluster& a, const Cluster& b) {
    return std::ranges::any_of(a.examples, [&](const Example& first) {
      return first.reduction && std::ranges::any_of(b.examples, [&](const Example& second) {
               return second.reduction && are_one(*first.reduction, *second.reduction);
             });
    });
  }

  // A bug that breaks nearly all of a feature shows differently from one file to the next.
  bool share_a_failing_feature(const Cluster& a, const Cluster& b) const {
    const size_t failures = a.tally().valid + b.tally().valid;
    return failures >= kManyPasses &&
           std::ranges::any_of(common(a.suspects, b.suspects), [&](const Trait& trait) {
             const size_t passes = evidence_.passes_with({trait}).valid;
             return trait.kind == Trait::Kind::Feature && passes > 0 &&
                    passes * kTrustedOdds <= failures;
           });
  }

  // A misread opcode does different harm in each place where it is used. The rarer places fit some
  // narrow trigger better, but they keep that use of the opcode however far they shrink.
  bool share_a_misread_opcode(const Cluster& a, const Cluster& b) const {
    const auto [fewer, more] = std::minmax({a.tally().valid, b.tally().valid});
    return more >= kManyPasses && fewer > 0 && fewer * kTrustedOdds <= more &&
           std::ranges::any_of(common(a.suspects, b.suspects),
                               [&, most = more](const Trait& trait) {
                                 return trait.kind == Trait::Kind::Argument &&
                                        evidence_.passes_with({trait}).valid <= most;
                               });
  }

  // Words that a reader has for no other fault come from one check in its code, however many kinds
  // of file that check turns away.
  bool share_a_check(const Cluster& a, const Cluster& b) const {
    const Outcome& outcome = outcome_of(a);
    if (outcome.symptom != Symptom::Refusal || !a.all_fail_like(outcome) ||
        !b.all_fail_like(outcome))
      return false;
    std::vector<Traits> subjects;
    for (const Cluster* cluster : {&a, &b}) {
      subjects.push_back(
          evidence_.best_trigger(without_cited_rules(cluster->suspects), cluster->tally()).traits);
      for (const std::string& rule : cluster->members[0]->result->item.rules)
        subjects.push_back({{Trait::Kind::CitedRule, rule}});
    }
    return evidence_.is_said_only_of(outcome.wording, subjects);
  }

  // Where no trait explains either, failing alike is all that there is to go by. And on one small
  // tensor a wrong view fits some diagnosis by chance, so a lone case goes with its cure.
  bool have_nothing_to_part_them(const Cluster& a, const Cluster& b) const {
    const auto is_unexplained = [&](const Cluster& cluster) {
      return evidence_.best_trigger(without_cited_rules(cluster.suspects), cluster.tally()).passes >
             cluster.members.size();
    };
    const Outcome& outcome = outcome_of(a);
    const std::vector<const Specimen*> first = cures_of(a);
    const std::vector<const Specimen*> second = cures_of(b);
    const bool same_cure = !first.empty() && !second.empty() && first[0]->step == second[0]->step;
    const bool has_lone_case = std::min(a.members.size(), b.members.size()) == 1 &&
                               a.members.size() + b.members.size() > 2;
    if (same_cure && has_lone_case && outcome.symptom == Symptom::OtherValues &&
        outcome_of(b).symptom == outcome.symptom)
      return true;
    if ((same_cure || (first.empty() && second.empty())) && share_a_failing_feature(a, b))
      return true;
    return fails_alike(outcome, outcome_of(b)) && (same_cure || !outcome.wording.words.empty()) &&
           is_unexplained(a) && is_unexplained(b);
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
    if (reduce_to_one_file(a, b) || follows_from(a, b) || follows_from(b, a)) return kCertain;
    if ((a.tally().valid == 0) != (b.tally().valid == 0) && !shares_trigger(a, b)) return 0;
    const bool same_words =
        !outcome_of(a).wording.words.empty() && say_the_same(a, b, Globals::Compare);
    const Tally failures = a.tally() + b.tally();
    const Trigger together = evidence_.best_trigger(shared_suspects(a, b), failures);
    const bool explains = together.passes <= kWorstOdds * failures.total();
    const bool fits = (explains || same_words) && is_borne_out(together.traits, a, b);
    const double gain = costs_[first] + costs_[second] + kCostOfACause +
                        (same_words ? kWorthOfSameWords : 0) - together.cost;
    if (fits && gain > 0) return gain;
    return share_a_check(a, b) || share_a_misread_opcode(a, b) || have_nothing_to_part_them(a, b)
               ? kLastResort
               : 0;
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

void join_clusters(std::vector<Cluster>& clusters, const Evidence& evidence) {
  Joiner(clusters, evidence).join_all();
}

}  // namespace ptspec::runner
