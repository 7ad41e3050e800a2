#include "conformance/shrink/search.h"

#include <algorithm>

#include "reference/support/error.h"
#include "reference/torch/torch_pickler.h"
#include "reference/zip/string_hash.h"

namespace ptspec::shrink {
namespace {

// When this many sites must stay, it is most likely their number that counts.
constexpr size_t kMostNeededSites = 6;
constexpr size_t kMostMovesInVain = 12;

// A plainer tensor may need a few more elements, but one with a huge stride would need gigabytes.
constexpr uint64_t kMostGrowth = 1024;

}  // namespace

// Tells apart the files of one search, and reads little of a large storage to do so.
Search::Print Search::print_of(const Sample& sample) {
  constexpr uint64_t kSampledBytes = 1024;
  try {
    validate(sample.checkpoint.profile);
    StringSink sink;
    uint64_t stored = 0;
    const auto storages = TorchPickler(sample.checkpoint, sink, nullptr).dump_checkpoint();
    for (const SavedStorage& storage : storages) {
      const uint64_t size = storage.data->size();
      const uint64_t length = std::min(size, kSampledBytes);
      sink.write(storage.data->read(0, length));
      sink.write(storage.data->read(size - length, length));
      stored += size;
    }
    sink.write(save_options(sample));
    return {string_hash(Host::Linux, sink.bytes), stored};
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::Io) throw;
    return {};
  }
}

Search::Search(Sample failing, const Predicate& predicate, const Options& options)
    : predicate_(predicate),
      options_(options),
      best_(std::make_shared<Sample>(std::move(failing))),
      best_print_(print_of(*best_)) {
  if (best_print_.digest && !options.confirm) known_[*best_print_.digest] = Trial::Fails;
}

bool Search::confirm() { return trial_of(*best_, best_print_.digest) == Trial::Fails; }

std::optional<Trial> Search::trial_of(const Sample& sample, const std::optional<uint64_t>& digest) {
  if (digest && known_.contains(*digest)) return known_[*digest];
  ran_out_ = tries_ >= options_.most_tries || (options_.goes_on && !options_.goes_on());
  if (ran_out_) return std::nullopt;
  ++tries_;
  const Trial trial = predicate_(sample);
  if (digest) known_[*digest] = trial;
  return trial;
}

bool Search::attempt_on(const Sample& base, const Step& step,
                        const std::function<void(Sample&)>& edit) {
  if (ran_out_) return false;
  Sample sample = base;
  edit(sample);
  const Print print = print_of(sample);
  const std::optional<uint64_t>& digest = print.digest;
  if (best_print_.digest && print.stored > best_print_.stored + kMostGrowth) return false;
  // That it cannot be saved may be the very failure.
  if (!digest && best_print_.digest) return false;
  if (options_.admits && !options_.admits(sample)) return false;
  const std::optional<Trial> trial = trial_of(sample, digest);
  if (trial == Trial::Passes && digest) {
    const auto [place, is_new] = cure_of_.try_emplace(*digest, cures_.size());
    if (is_new) cures_.push_back({step.trait, step.text, std::move(sample)});
    // Several steps may lead to one file, and the most telling names it.
    if (Cure& cure = cures_[place->second]; step.trait < cure.trait) {
      cure.trait = step.trait;
      cure.step = step.text;
    }
    return false;
  }
  if (trial != Trial::Fails) return false;
  best_ = std::make_shared<Sample>(std::move(sample));
  if (!digest || digest != best_print_.digest) {
    best_print_ = print;
    cures_.clear();
    cure_of_.clear();
    ++moves_;
  }
  if (options_.on_progress) options_.on_progress(*best_);
  return true;
}

bool Search::attempt(const Step& step, const std::function<void(Sample&)>& edit) {
  return attempt_on(*best(), step, edit);
}

size_t Search::take_boldest(const Step& step, size_t count,
                            const std::function<void(Sample&, size_t)>& edit) {
  const std::shared_ptr<const Sample> base = best();
  const auto holds = [&](size_t index) {
    return attempt_on(*base, step, [&](Sample& sample) { edit(sample, index); });
  };
  if (count == 0 || holds(0)) return 0;
  if (count == 1 || !holds(count - 1)) return count;
  size_t mild = count - 1;
  for (size_t too_bold = 0; mild - too_bold > 1;) {
    const size_t middle = (too_bold + mild) / 2;
    (holds(middle) ? mild : too_bold) = middle;
  }
  return mild;
}

void Search::take_most(const Step& step, size_t count,
                       const std::function<void(Sample&, const Mask&)>& edit, Effort effort) {
  const bool gives_up = effort == Effort::Few && !options_.exhaustive;
  const std::shared_ptr<const Sample> base = best();
  Mask taken(count);
  size_t open = count;  // The sites before this one are undecided, and so far unchanged.
  const auto holds_from = [&](size_t first) {
    Mask mask = taken;
    for (size_t i = first; i < open; ++i) mask[i] = true;
    if (!attempt_on(*base, step, [&](Sample& sample) { edit(sample, mask); })) return false;
    taken = std::move(mask);
    open = first;
    return true;
  };
  for (size_t needed = 0; open > 0 && !ran_out_; ++needed, --open) {
    if (holds_from(0)) return;
    if (needed == kMostNeededSites && gives_up) break;
    // What must stay often lies side by side, so the last open site gets a try of its own.
    if (open == 1 || !holds_from(open - 1)) continue;
    for (size_t too_early = 0; open - too_early > 1;) {
      const size_t middle = (too_early + open) / 2;
      if (!holds_from(middle)) too_early = middle;
    }
  }
  // A run of sites must stay, then, and what is left to find is where it starts.
  for (size_t first = 0; open - first > 1 && !ran_out_;) {
    const size_t middle = (first + open) / 2;
    Mask mask = taken;
    std::fill_n(mask.begin(), middle, true);
    const bool holds = attempt_on(*base, step, [&](Sample& sample) { edit(sample, mask); });
    (holds ? first : open) = middle;
  }
}

void Search::take_in_turn(const std::function<std::vector<Move>(const Sample&)>& list_moves) {
  std::shared_ptr<const Sample> base = best();
  std::vector<Move> moves = list_moves(*base);
  for (size_t next = 0; next < moves.size() && (next < kMostMovesInVain || options_.exhaustive);) {
    const size_t before = moves_;
    attempt_on(*base, moves[next].step, moves[next].edit);
    if (moves_ == before) {
      ++next;
    } else {
      base = best();
      moves = list_moves(*base);
    }
  }
}

Result Search::finish() && {
  std::ranges::stable_sort(cures_, {}, &Cure::trait);
  return {.least = *best_, .cures = std::move(cures_), .tries = tries_, .finished = !ran_out_};
}

}  // namespace ptspec::shrink
