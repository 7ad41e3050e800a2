#include "fuzz/properties.h"

#include <vector>

#include "conformance/check/rules.h"
#include "conformance/check/weights_only/torch_load.h"
#include "conformance/compare/compare.h"
#include "conformance/description/description.h"
#include "fuzz/target.h"
#include "reference/load.h"
#include "reference/save.h"
#include "reference/support/limits.h"
#include "reference/torch/tensors.h"
#include "reference/torch/values.h"

namespace ptspec::fuzz {
namespace {

bool is_limit(const std::optional<Error>& error) {
  return error && error->kind() == Error::Kind::Limit;
}

// For a step that may fail only by passing a limit. False if it did that.
template <typename Action>
bool within_limits(std::string_view promise, const Action& action) {
  const auto error = refusal_of(action);
  require(!error || is_limit(error), promise, error ? error->what() : "");
  return !error;
}

void require_blames_the_file(const Error& error) {
  const bool by_rule =
      error.kind() == Error::Kind::Invalid && rules::find(error.finding().rule) != nullptr;
  require(by_rule || is_limit(error), "a file is refused under a rule or a limit", error.what());
}

// torch.load reads some files that torch.save cannot write again: one storage under two dtypes, a
// popped call with no object beside it, and a prefix or a padding that outgrows its header.
bool defeats_torch_too(const Error& error) {
  const std::string& rule = error.finding().rule;
  return error.kind() == Error::Kind::Unsaveable &&
         (rule == "pickle.effects" || rule == "storage.one-dtype" || rule == "zip.headers" ||
          rule == "zip.alignment");
}

void read_tensors(const Checkpoint& checkpoint) {
  std::vector<const Tensor*> tensors;
  for (const FoundTensor& found : list_tensors(checkpoint.graph, checkpoint.root)) {
    tensors.push_back(found.dense);
  }
  check_expansion(checkpoint.graph, tensors);
  verify_storages(checkpoint);
  uint64_t budget = limits::kMiB / 4;  // More of the same would only slow the fuzzer.
  for (const Tensor* tensor : tensors) {
    const uint64_t size = logical_size(*tensor);
    if (size > budget) continue;
    budget -= size;
    require(read_values(checkpoint.graph, *tensor).size() == size, "a tensor has all its values");
  }
}

}  // namespace

std::optional<Error> try_reading(const BlobPtr& file) {
  auto refusal = refusal_of([&] { read_tensors(load(file)); });
  if (refusal) require_blames_the_file(*refusal);
  return refusal;
}

rules::Judgement judge_and_read(const BlobPtr& file) {
  rules::Judgement judgement = rules::check(file);
  const auto refusal = try_reading(file);
  if (judgement.valid) {
    // Only tensors lists paths and expands elements, so only it can pass those limits.
    require(!refusal || is_limit(refusal), "tensors reads what check calls valid",
            refusal ? refusal->what() : "");
    if (judgement.weights_only) {
      const rules::Prediction full = rules::weights_only::predict(file);
      require(!full.refusal && !full.wrong_values == !judgement.torch_load.wrong_values,
              "check skips the prediction only where that finds nothing");
    }
    return judgement;
  }
  require(!judgement.findings.empty(), "check says why a file is invalid");
  require(!judgement.canonical && !judgement.mmap, "an invalid file gets no praise");
  // Only check saves the file again, which has limits of its own; those name no rule.
  const Finding& why = judgement.findings[0];
  require(refusal || why.rule.empty(), "tensors refuses what check calls invalid", why.message);
  return judgement;
}

void require_rewritable(const BlobPtr& file) {
  Checkpoint loaded;
  const auto refusal = refusal_of([&] {
    loaded = load(file, {.repair = Repair::Yes});
    verify_storages(loaded);
  });
  if (refusal) return require_blames_the_file(*refusal);

  std::string saved;
  if (const auto error = refusal_of([&] { saved = save_to_string(loaded); })) {
    return require(is_limit(error) || defeats_torch_too(*error), "what loads saves", error->what());
  }
  const Checkpoint again = require_stable(saved);
  within_limits("checkpoints can be compared", [&] {
    // A storage view, which only a legacy file has, may become a storage of its own.
    const bool legacy = loaded.profile.container == Container::Legacy;
    const auto difference =
        ptspec::compare(loaded, again, legacy ? Sameness::Values : Sameness::Layout);
    require(!difference, "a rewrite keeps the value", difference ? to_string(*difference) : "");
  });
}

Checkpoint require_stable(const std::string& saved) {
  Checkpoint loaded;
  const auto refusal = refusal_of([&] { loaded = load(memory_blob(saved)); });
  require(!refusal, "what is saved loads", refusal ? refusal->what() : "");
  within_limits("what loads saves",
                [&] { require(save_to_string(loaded) == saved, "saving is a fixed point"); });
  within_limits("what loads can be described", [&] {
    const Checkpoint parsed = description::parse(description::dump(loaded));
    require(save_to_string(parsed) == saved, "a description loses nothing");
  });
  return loaded;
}

}  // namespace ptspec::fuzz
