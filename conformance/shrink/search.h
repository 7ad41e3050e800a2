#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "conformance/shrink/shrink.h"

// The ways to look for a simpler sample in few tries. What to change is the business of passes.h.
namespace ptspec::shrink {

struct Step {
  Trait trait;
  std::string text;
};

struct Move {
  Step step;
  std::function<void(Sample&)> edit;
};

using Mask = std::vector<bool>;

// How many sites that must stay a search finds, before it leaves the rest as they are.
enum class Effort : bool { Few, All };

class Search {
 public:
  Search(Sample failing, const Predicate& predicate, const Options& options);

  // Stays as it is when the search moves on, so a pass can plan on it.
  std::shared_ptr<const Sample> best() const { return best_; }
  const Options& options() const { return options_; }
  size_t moves() const { return moves_; }  // How often the best has become another file.

  bool has_run_out() const { return ran_out_; }

  // Asks about the first sample itself.
  bool confirm();

  // In each of these, `edit` changes a copy of what is the best at the time of the call.

  // True if the edited sample still fails, and is now the best.
  bool attempt(const Step& step, const std::function<void(Sample&)>& edit);

  // Takes the first of `count` edits that holds. They go from bold to mild, and where one holds the
  // later ones are presumed to. Gives its index, or `count` if none does.
  size_t take_boldest(const Step& step, size_t count,
                      const std::function<void(Sample&, size_t)>& edit);

  // Makes a change at as many of `count` sites as it can: `edit` makes it where the mask is true.
  // One try does it if no site must stay, and each that must costs about log2(count).
  void take_most(const Step& step, size_t count,
                 const std::function<void(Sample&, const Mask&)>& edit,
                 Effort effort = Effort::Few);

  // The same for a change that can be made at one site after another.
  template <class Site, class Edit>
  void take_each(const Step& step, const std::vector<Site>& sites, const Edit& edit,
                 Effort effort = Effort::Few) {
    take_most(
        step, sites.size(),
        [&](Sample& sample, const Mask& mask) {
          for (size_t i = 0; i < sites.size(); ++i) {
            if (mask[i]) edit(sample, sites[i]);
          }
        },
        effort);
  }

  // Tries the moves one by one, and has them listed anew after each that holds. Gives up after a
  // few that do not.
  void take_in_turn(const std::function<std::vector<Move>(const Sample&)>& list_moves);

  Result finish() &&;

 private:
  struct Print {
    std::optional<uint64_t> digest;  // Absent for a sample that cannot be saved.
    uint64_t stored = 0;             // The bytes of its storages.
  };

  static Print print_of(const Sample& sample);
  bool attempt_on(const Sample& base, const Step& step, const std::function<void(Sample&)>& edit);
  std::optional<Trial> trial_of(const Sample& sample, const std::optional<uint64_t>& digest);

  const Predicate& predicate_;
  const Options& options_;
  std::shared_ptr<const Sample> best_;
  Print best_print_;
  std::map<uint64_t, Trial> known_;
  std::map<uint64_t, size_t> cure_of_;  // By digest.
  std::vector<Cure> cures_;
  size_t tries_ = 0;
  size_t moves_ = 0;
  bool ran_out_ = false;
};

}  // namespace ptspec::shrink
