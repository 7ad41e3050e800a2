#include "conformance/shrink/shrink.h"

#include <algorithm>

#include "conformance/shrink/miniature.h"
#include "conformance/shrink/passes.h"
#include "reference/load.h"

namespace ptspec::shrink {
namespace {

// Nearly every search ends after two or three.
constexpr int kMostRounds = 8;

constexpr void (*kLaterPasses[])(Search&) = {
    thin_out_crowds,   reset_save_options, unnest,
    use_plain_classes, use_plain_tensors,  simplify_tensors,
    use_plain_names,   use_plain_numbers,  shorten_texts};

tags::Features features_when_written(const Sample& sample) {
  return features_of_file(memory_blob(sample_bytes(sample)));
}

}  // namespace

tags::Features features_of_file(const BlobPtr& file) {
  LoadReport report;
  const Checkpoint loaded = load(file, {.report = &report});
  return tags::of_file(loaded, report, *file);
}

Result shrink(Sample failing, const Predicate& predicate, const Options& options) {
  Search search(std::move(failing), predicate, options);
  const bool confirmed = cut_down_data(search);
  bool vetted = false;
  for (int round = 0; confirmed && round < kMostRounds; ++round) {
    const size_t moves = search.moves();
    // What saves the most comes first, and then what makes the sample safe to post, in case the
    // tries run out.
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

Sample neutral_twin(Sample sample) {
  miniaturise(sample.checkpoint);
  hide_all_secrets(sample);
  const tags::Features wanted = features_when_written(sample);
  const Encoding encoding = sample.encoding;
  const Profile profile = sample.checkpoint.profile;
  const auto is_saved_alike = [&](const Sample& other) {
    Profile others = other.checkpoint.profile;
    others.prefix = profile.prefix;
    return others == profile && other.encoding.quirks.size() == encoding.quirks.size();
  };
  const auto has_the_features = [&](const Sample& other) {
    return features_when_written(other) == wanted ? Trial::Fails : Trial::Differs;
  };
  return shrink(std::move(sample), has_the_features,
                {.most_tries = 5'000, .admits = is_saved_alike, .exhaustive = true})
      .least;
}

}  // namespace ptspec::shrink
