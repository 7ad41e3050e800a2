#include "conformance/runner/causes/statement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "conformance/runner/adapter/lines.h"
#include "reference/torch/dtype.h"

namespace ptspec::runner {
namespace {

constexpr size_t kNamesListed = 6;
constexpr size_t kCasesForARule = 5;
constexpr size_t kCasesForAnException = 10;
constexpr ptrdiff_t kCasesForACoincidence = 20;

// Completes "... every file with".
std::string_view verb_for(Symptom symptom) {
  switch (symptom) {
    case Symptom::Refusal:
      return "refuses";
    case Symptom::Ended:
    case Symptom::Flooded:
      return "crashes on";
    case Symptom::Timeout:
      return "hangs on";
    case Symptom::Absent:
      return "leaves out a tensor of";
    case Symptom::OtherName:
      return "misnames a tensor of";
    case Symptom::OtherDType:
      return "gives another dtype for";
    case Symptom::OtherShape:
      return "gives another shape for";
    case Symptom::OtherValues:
      return "gives other values for";
    case Symptom::OtherTree:
      return "gives another tree for";
    default:
      return "fails on";
  }
}

std::string listed(const std::set<std::string>& names) {
  std::vector<std::string> shown(names.begin(), names.end());
  shown.resize(std::min(shown.size(), kNamesListed));
  const size_t more = names.size() - shown.size();
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string as_shown(const corpus::Case& item) {
  constexpr size_t kLongest = 120;
  const std::string_view python = trimmed(item.expression);
  const bool says_all = item.canonical && !python.empty() && python.size() <= kLongest &&
                        first_line(python) == python;
  return says_all ? fmt::format("{}  # {}", python, item.id) : item.id;
}

class Speaker {
 public:
  Speaker(const Cluster& cluster, const Evidence& evidence,
          std::span<const Observation> observations)
      : cluster_(cluster),
        evidence_(evidence),
        observations_(observations),
        example_(*std::ranges::min_element(cluster.examples, {},
                                           [](const Example& each) {
                                             return std::tuple(each.failure->is_invalid(),
                                                               each.failure->outcome().verdict,
                                                               !each.reduction);
                                           })),
        outcome_(example_.failure->outcome()) {
    if (!blames_adapter(outcome_) && !example_.failure->is_invalid()) find_trigger();
  }

  Cause cause() const {
    Cause cause{.title = title(), .example = example_.failure->result->item.id};
    cause.verdict =
        std::ranges::min(cluster_.members, {},
                         [](const Observation* each) { return each->outcome().verdict; })
            ->outcome()
            .verdict;
    if (!blames_adapter(outcome_)) add_pair(cause);
    cause.features = features();
    return cause;
  }

  // For telling apart two causes with one title.
  std::string particulars() const {
    return trigger_.traits.empty() || !is_diagnosed() ? "as in " + example_.failure->result->item.id
                                                      : "with " + phrase();
  }

  // Whether this cause would fail the file too.
  bool would_fail(const Observation& other) const {
    if (trigger_.traits.empty() || trigger_.passes > 0) return false;
    return has_all(other.traits, trigger_.traits) || !common(other.traits, unread()).empty();
  }

 private:
  // A trait is named only if the failures with it are not outnumbered by the passes.
  void find_trigger() {
    Traits facts = without_cited_rules(cluster_.suspects);
    const Tally failures{cluster_.tally().valid};
    const bool is_cured = example_.reduction && !example_.reduction->passing.empty();
    if (is_cured && example_.reduction->is_in_bytes) {
      std::erase_if(facts, [&](const Trait& trait) {
        return example_.reduction->passing[0].traits.contains(trait);
      });
    }
    // The opcodes of its header come with the legacy container, and would fit by chance.
    const Trait legacy{Trait::Kind::Feature, "legacy"};
    if (facts.contains(legacy) && evidence_.passes_with({legacy}).valid <= failures.valid) {
      std::erase_if(facts, [](const Trait& trait) {
        return trait.kind == Trait::Kind::Opcode || trait.kind == Trait::Kind::Argument;
      });
    }
    if (!example_.reduction) drop_what_the_control_has(facts);
    drop_coincidences(facts);
    trigger_ = evidence_.best_trigger(facts, failures);
    // Without an experiment, what the case is meant to test may be the better account.
    const Trigger cited = evidence_.best_trigger(cited_rules(), failures);
    if ((!is_cured || example_.reduction->is_in_bytes) && !cited.traits.empty() &&
        cited.cost + 1 < trigger_.cost)
      trigger_ = cited;
    const bool has_support =
        is_cured ? cure() != nullptr
                 : failures.valid > 1 || evidence_.passes_with({}).valid >= kManyPasses;
    if (trigger_.passes > failures.valid || !has_support) trigger_ = {};
  }

  // An opcode or a global that most passing files have could only narrow another trait down by
  // chance. Among a few files so could any opcode, unless the reader stops as at an unknown one.
  void drop_coincidences(Traits& facts) const {
    const size_t passes = evidence_.passes_with({}).valid;
    const bool doubts_opcodes = is_silent(outcome_.verdict) && passes < kManyPasses;
    std::erase_if(facts, [&](const Trait& trait) {
      const bool is_usual = 2 * evidence_.passes_with({trait}).valid > passes;
      return trait.kind == Trait::Kind::Opcode ? is_usual || doubts_opcodes
                                               : trait.kind == Trait::Kind::Global && is_usual;
    });
    const Trait inside = tensor_inside_object();
    if (facts.erase(inside) != 0 && outcome_.symptom == Symptom::Absent &&
        evidence_.passes_with({inside}).valid == 0)
      facts = {inside};
  }

  void drop_what_the_control_has(Traits& facts) const {
    const Observation* control = example_.failure->control;
    if (control == nullptr || control->outcome().verdict != Verdict::Pass) return;
    const Traits own = facts;
    std::erase_if(facts, [&](const Trait& trait) { return control->traits.contains(trait); });
    if (!facts.empty() && evidence_.passes_with(facts).valid > evidence_.passes_with(own).valid)
      facts = own;
  }

  Traits cited_rules() const {
    Traits rules = cluster_.suspects;
    std::erase_if(rules, [](const Trait& trait) { return trait.kind != Trait::Kind::CitedRule; });
    return rules;
  }

  // The entries that a table lacks, if that is the trigger.
  Traits unread() const {
    const bool dtypes =
        std::ranges::count(trigger_.traits, Trait::Kind::UnreadDType, &Trait::kind) > 0;
    Traits entries;
    if (!dtypes && !trigger_.traits.contains({Trait::Kind::UnreadGlobal})) return entries;
    for (const Example& example : cluster_.examples) {
      for (const Trait& trait :
           example.reduction ? example.reduction->least.traits : example.failure->traits) {
        const bool fits = dtypes ? trait.kind == Trait::Kind::Feature && dtype_named(trait.name)
                                 : trait.kind == Trait::Kind::Global;
        if (fits && evidence_.passes_with({trait}).valid == 0) entries.insert(trait);
      }
    }
    return entries;
  }

  std::string phrase() const {
    std::vector<std::string> phrases;
    for (const Trait& trait : trigger_.traits) phrases.push_back(phrase_for(trait));
    std::set<std::string> names;
    for (const Trait& entry : unread()) names.insert(entry.name);
    return fmt::format("{}{}", fmt::join(phrases, " and "),
                       names.empty() ? "" : ": " + listed(names));
  }

  bool is_diagnosed() const {
    if (outcome_.mistakes.empty() || outcome_.mistakes[0].fit == Fit::Loose) return false;
    const auto count = [&](auto holds) {
      return std::ranges::count_if(cluster_.members, holds, &Observation::outcome);
    };
    const auto agreeing = count([&](const Outcome& each) {
      return std::ranges::count(each.mistakes, outcome_.mistakes[0].name, &Mistake::name) > 0;
    });
    // Among many failures, some one fits a known mistake by chance.
    return 2 * agreeing >
               count([](const Outcome& each) { return each.verdict == Verdict::Wrong; }) &&
           agreeing * kCasesForACoincidence > std::ssize(cluster_.members);
  }

  std::string title_of_acceptance() const {
    std::set<std::string> rules;
    for (const Observation* member : cluster_.members) {
      if (member->outcome().symptom == Symptom::Accepted) rules.insert(member->outcome().rule);
    }
    return rules.size() > 1 ? "reads files that break " + listed(rules) : outcome_.summary;
  }

  std::string title() const {
    const bool says_more =
        outcome_.symptom == Symptom::OtherDType && outcome_.advice.empty() && cure() != nullptr;
    if (is_diagnosed() && !says_more) return outcome_.mistakes[0].diagnosis;
    if (outcome_.symptom == Symptom::Accepted) return title_of_acceptance();
    if (blames_adapter(outcome_) || outcome_.level) return outcome_.summary;
    if (trigger_.traits.empty()) {
      if (const auto usual = usual_trait()) {
        return fmt::format("refuses some files with {}, and a few others in the same words",
                           phrase_for(*usual));
      }
      const Specimen* cured = cure();
      return cured == nullptr ? outcome_.summary
                              : fmt::format("{} some files, but not after we {}",
                                            verb_for(outcome_.symptom), cured->step);
    }
    const auto is_alike = [&](const Observation& each) {
      return each.outcome().symptom == outcome_.symptom;
    };
    const bool one_symptom = std::ranges::all_of(cluster_.members, [&](const Observation* each) {
      return each->is_invalid() || is_alike(*each);
    });
    const bool always =
        trigger_.passes == 0 && std::ranges::all_of(observations_, [&](const Observation& each) {
          return each.is_invalid() || !would_fail(each) || !one_symptom || is_alike(each);
        });
    // A few cases, or two traits that happen to meet in them, show no rule.
    const bool is_a_rule =
        always && trigger_.traits.size() == 1 && cluster_.tally().valid >= kCasesForARule;
    const std::string_view files = is_a_rule ? "every tested file" : "some files";
    return fmt::format("{} {} with {}", verb_for(one_symptom ? outcome_.symptom : Symptom::None),
                       files, phrase());
  }

  // One check may turn away files of several kinds, of which one is by far the commonest.
  std::optional<Trait> usual_trait() const {
    if (outcome_.symptom != Symptom::Refusal || !cluster_.all_fail_like(outcome_)) return {};
    const size_t count = cluster_.members.size();
    std::map<Trait, size_t> holders;
    for (const Observation* member : cluster_.members) {
      for (const Trait& trait : without_cited_rules(member->traits)) ++holders[trait];
    }
    Traits usual;
    for (const auto& [trait, held] : holders) {
      if (held < count && (count - held) * kCasesForAnException <= count) usual.insert(trait);
    }
    const Trigger trigger = evidence_.best_trigger(usual, cluster_.tally());
    if (trigger.traits.size() != 1 || trigger.passes > count) return {};
    return *trigger.traits.begin();
  }

  bool lacks_trigger(const Traits& traits) const {
    return trigger_.traits.empty() || !has_all(traits, trigger_.traits);
  }

  const Specimen* cure() const {
    if (!example_.reduction) return nullptr;
    const std::vector<Specimen>& passing = example_.reduction->passing;
    const auto found = std::ranges::find_if(
        passing, [&](const Specimen& each) { return lacks_trigger(each.traits); });
    return found == passing.end() ? nullptr : &*found;
  }

  // The control if it will do, and else the passing case that differs in the fewest traits.
  const Observation* nearest_pass(const Traits& failing) const {
    const auto will_do = [&](const Observation& each) {
      return each.outcome().verdict == Verdict::Pass &&
             each.outcome().symptom != Symptom::Refusal && lacks_trigger(each.traits);
    };
    const Observation* nearest = example_.failure->control;
    if (nearest != nullptr && will_do(*nearest) && !example_.reduction) return nearest;
    nearest = nullptr;
    size_t least = SIZE_MAX;
    for (const Observation& each : observations_) {
      if (!will_do(each)) continue;
      const size_t distance =
          failing.size() + each.traits.size() - 2 * common(failing, each.traits).size();
      if (distance < std::exchange(least, std::min(least, distance))) nearest = &each;
    }
    return nearest;
  }

  void add_pair(Cause& cause) const {
    const Observation& failure = *example_.failure;
    const Specimen* least = example_.reduction ? &example_.reduction->least : nullptr;
    cause.fails = least != nullptr ? least->exact : as_shown(failure.result->item);
    if (const Specimen* cured = cure()) {
      const bool brief = cured->brief != least->brief;
      cause.fails = brief ? least->brief : least->exact;
      cause.passes = brief ? cured->brief : cured->exact;
    } else if (const Observation* pass =
                   nearest_pass(least != nullptr ? least->traits : failure.traits)) {
      cause.passes = as_shown(pass->result->item);
    }
  }

  std::vector<std::string> features() const {
    Traits traits = unread();
    traits.insert(trigger_.traits.begin(), trigger_.traits.end());
    const Specimen* cured = cure();
    const Observation* pass = cured == nullptr ? nearest_pass(example_.failure->traits) : nullptr;
    const Traits cleared = cured != nullptr  ? cured->traits
                           : pass != nullptr ? pass->traits
                                             : Traits();
    for (const Trait& trait : cluster_.suspects) {
      if (!cleared.contains(trait)) traits.insert(trait);
    }
    // Each example may have needed another, as with the entries that a table lacks.
    for (const Example& example : cluster_.examples) {
      if (!example.reduction || example.reduction->passing.empty()) continue;
      std::ranges::set_difference(example.reduction->least.traits,
                                  example.reduction->passing[0].traits,
                                  std::inserter(traits, traits.end()));
    }
    std::vector<std::string> names;
    for (const Trait& trait : traits) {
      if (trait.kind == Trait::Kind::Feature) names.push_back(trait.name);
    }
    return names;
  }

  const Cluster& cluster_;
  const Evidence& evidence_;
  std::span<const Observation> observations_;
  const Example& example_;  // The simplest of the gravest verdict.
  const Outcome& outcome_;
  Trigger trigger_;
};

}  // namespace

std::vector<Cause> state_causes(const std::vector<Cluster>& clusters, const Evidence& evidence,
                                std::span<const Observation> observations) {
  std::vector<Speaker> speakers;
  std::vector<Cause> causes;
  std::map<std::string, size_t> uses;
  for (const Cluster& cluster : clusters) {
    causes.push_back(speakers.emplace_back(cluster, evidence, observations).cause());
    ++uses[causes.back().title];
  }
  std::set<std::string> taken;
  for (size_t i = 0; i < causes.size(); ++i) {
    Cause& cause = causes[i];
    if (uses[cause.title] > 1) cause.title += ", " + speakers[i].particulars();
    if (!taken.insert(cause.title).second) cause.title += ", as in " + cause.example;
    cause.wins = static_cast<size_t>(
        std::ranges::count_if(clusters[i].members, [&](const Observation* member) {
          return std::ranges::none_of(speakers, [&](const Speaker& other) {
            return &other != &speakers[i] && other.would_fail(*member);
          });
        }));
  }
  return causes;
}

}  // namespace ptspec::runner
