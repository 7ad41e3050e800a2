#include "conformance/shrink/shrink.h"

#include "conformance/shrink/passes.h"

namespace ptspec::shrink {
namespace {

// Nearly every search ends after two or three.
constexpr int kMostRounds = 8;

constexpr void (*kLaterPasses[])(Search&) = {
    thin_out_crowds,   reset_save_options, unnest,
    use_plain_classes, use_plain_tensors,  simplify_tensors,
    use_plain_names,   use_plain_numbers,  shorten_texts};

}  // namespace

Result shrink(Sample failing, const Predicate& predicate, const Options& options) {
  Search search(std::move(failing), predicate, options);
  const bool confirmed = cut_down_data(search);
  bool vetted = false;
  for (int round = 0; confirmed && round < kMostRounds; ++round) {
    const size_t moves = search.moves();
    // What saves the most comes first, and then what makes the sample safe to post, in case the
    // tries run out.
    shorten_chains(search);
    remove_items(search);
    hide_secrets(search);
    vetted = vetted || !search.has_run_out();
    for (const auto pass : kLaterPasses) pass(search);
    if (search.moves() == moves) break;
  }
  Result result = std::move(search).finish();
  result.vetted = vetted;
  result.confirmed = confirmed;
  return result;
}

}  // namespace ptspec::shrink
