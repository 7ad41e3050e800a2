// Random checkpoints against real torch.

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "conformance/check/checker.h"
#include "conformance/compare/compare.h"
#include "conformance/description/description.h"
#include "conformance/oracle/differential/testing.h"
#include "conformance/oracle/modules.h"
#include "conformance/random/classes.h"
#include "conformance/random/series.h"
#include "conformance/random/slots.h"
#include "conformance/shrink/python.h"
#include "reference/load.h"
#include "reference/object/walk.h"
#include "reference/save.h"
#include "reference/support/error.h"
#include "reference/torch/path_steps.h"
#include "reference/torch/release.h"

namespace ptspec::oracle {
namespace {

using random::Choices;
using random::Plan;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

// Among fewer graphs, chance would decide the shares that the tests demand.
constexpr int kFewestForShares = 1'000;

void expect_holds(int count, const Generator& generator, const Property& property) {
  const Mismatch report = falsify(count, generator, property);
  EXPECT_FALSE(report) << *report;
  testing::Test::RecordProperty("graphs", count);
}

Plan without(Plan plan, std::initializer_list<const char*> tags) {
  for (const char* tag : tags) plan.allowed.erase(tag);
  return plan;
}

// torch.load fills the storages of a legacy file last. A tensor that it checks on the spot is
// checked against uninitialised memory, and so loads or fails by chance.
Plan with_a_definite_load(Choices& choices, const Plan& plan) {
  if (choices.one_in(2)) return without(plan, {"legacy"});
  const bool checks_indices = plan.base.torch < Version{1, 9};
  return checks_indices ? without(plan, {"nested-tensor", "sparse"})
                        : without(plan, {"nested-tensor"});
}

// The rarest classes come up once in some thousand graphs, so a run may lack one by chance. This
// draws more, and compares those that have a class that is still missing.
void compare_more_for(random::Features& missing) {
  const Generator draw = generator_for(full_plan());
  const auto while_needed = [&](Choices& c) { return missing.empty() ? Checkpoint{} : draw(c); };
  const Mismatch report =
      falsify(3 * kUsualGraphCount, while_needed, [&](const Checkpoint& checkpoint) {
        if (missing.empty()) return Mismatch();
        random::Features classes;
        try {
          classes = random::classes_of(checkpoint);
        } catch (const Error&) {
          return Mismatch();  // What is refused has no classes.
        }
        const auto has = [&](const std::string& name) { return classes.contains(name); };
        if (std::ranges::none_of(missing, has)) return Mismatch();
        const SaveComparison result = compare_saves(checkpoint);
        if (!result.refused && !result.mismatch) std::erase_if(missing, has);
        return result.mismatch;
      });
  EXPECT_FALSE(report) << *report;
}

TEST(WholeFiles, EqualTorchsForRandomGraphs) {
  std::map<std::string, int> met;
  int refused = 0;
  expect_holds(graph_count(), generator_for(full_plan()), [&](const Checkpoint& checkpoint) {
    const SaveComparison result = compare_saves(checkpoint);
    refused += result.refused ? 1 : 0;
    if (result.refused || result.mismatch) return result.mismatch;
    for (const std::string& name : random::classes_of(checkpoint)) ++met[name];
    return Mismatch();
  });
  RecordProperty("refused", refused);
  RecordProperty("classes", static_cast<int>(met.size()));
  if (HasFailure()) return;
  EXPECT_LT(refused, std::max(graph_count(), kFewestForShares) / 20);
  random::Features missing;
  for (const std::string& name : random::reachable_classes(running_profile().torch)) {
    if (!met.contains(name)) missing.insert(name);
  }
  if (!missing.empty()) compare_more_for(missing);
  EXPECT_THAT(missing, testing::IsEmpty()) << "no file that was compared had these";
}

TEST(WholeFiles, EqualTorchsForRealObjects) {
  Plan plan = full_plan();
  plan.allowed = random::all_features();
  plan.size = 8;
  random::Features met;
  const int count = std::max(graph_count(), kUsualGraphCount) / 10;
  expect_holds(count, generator_for(plan), [&](const Checkpoint& checkpoint) {
    const SaveComparison result = compare_saves(checkpoint);
    if (result.refused || result.mismatch) return result.mismatch;
    // Only the file shows what the calls in the graph have made.
    Checkpoint made = checkpoint;
    const py::Object object = materialise(made);
    met.merge(tags::of_checkpoint(load(memory_blob(torch_save(object, made.profile)))));
    return Mismatch();
  });
  if (HasFailure()) return;
  EXPECT_THAT(met, testing::IsSupersetOf({"numpy", "modules", "unknown-classes"}));
}

TEST(WholeFiles, SurviveTheirDescriptions) {
  expect_holds(graph_count() / 5, generator_for(full_plan()), [](Checkpoint checkpoint) {
    const py::Object object = materialise(checkpoint);
    std::string file;
    try {
      file = torch_save(object, checkpoint.profile);
    } catch (const py::Error&) {
      return Mismatch();
    }
    return difference_from(description::parse(description::dump(load(memory_blob(file)))), file);
  });
}

// What torch.load gives back unchanged, in files as any host and any earlier release writes them.
// It moves storages to the CPU here, and makes every bare storage a typed one.
Checkpoint loadable_checkpoint(Choices& choices, bool for_mmap) {
  Plan plan = without(full_plan(), {"device", "skip-data", "bare-storage"});
  plan = with_a_definite_load(choices, plan);
  plan.internals = false;
  // pickle rebuilds an object that its own arguments lead back to from contents that are not
  // complete yet, and a tensor's attributes are such arguments.
  plan = choices.one_in(2) ? without(plan, {"cycles"}) : without(plan, {"attributes", "objects"});
  if (for_mmap) plan = without(plan, {"legacy"});
  // torch.load cannot give a class to every sparse tensor, and before 2.4 drops a wrapper's dtype.
  plan = choices.one_in(2) ? without(plan, {"sparse"}) : without(plan, {"subclass", "attributes"});
  if (plan.base.torch < Version{2, 4}) plan = without(plan, {"wrapper-subclass"});
  // torch 1.13 cannot load the None that Python 3.11 gives as a subclass's empty state.
  if (plan.base.torch < Version{2, 0} && plan.base.pickle.python >= Version{3, 11}) {
    plan = without(plan, {"subclass"});
  }
  const Version older = choices.pick<Version>({{1, 6}, {1, 9}, {1, 13}, {2, 1}, {2, 6}, {2, 8}});
  if (older < plan.base.torch && choices.one_in(2)) {
    plan.base.torch = older;
    // Later releases lack the function by which 1.13 rebuilds a CSR tensor.
    if (older == Version{1, 13}) plan = without(plan, {"sparse"});
  }
  plan.base.host = choices.pick({Host::Linux, Host::MacOS, Host::Windows});
  return random::generate(choices, plan);
}

void expect_torch_loads(TorchLoadOptions options) {
  expect_holds(
      graph_count() / 10, [&](Choices& c) { return loadable_checkpoint(c, options.mmap); },
      [&](const Checkpoint& checkpoint) { return compare_loaded(checkpoint, options); });
}

TEST(TorchLoad, ReadsOurFilesWithTheirSharing) { expect_torch_loads({}); }

TEST(TorchLoad, MapsOurFilesWithTheirSharing) {
  if (running_profile().torch < Version{2, 1}) GTEST_SKIP() << "mmap came with torch 2.1";
  expect_torch_loads({.mmap = true});
}

// Nearly any rare feature is refused, so each graph gets only a few, and about half are accepted.
Checkpoint nearly_plain_checkpoint(Choices& choices) {
  Plan plan = full_plan();
  plan.size = 10;
  plan.allowed = random::all_features();
  for (const char* tag : {"protocol-1", "protocol-3", "protocol-4", "protocol-5", "objects",
                          "numpy", "modules", "other-mappings", "subclass", "wrapper-subclass"}) {
    if (!choices.one_in(4)) plan.allowed.erase(tag);
  }
  return random::generate(choices, with_a_definite_load(choices, plan));
}

TEST(WeightsOnly, TheCheckerAgreesWithTorch) {
  if (running_profile().torch != kNewestTorch)
    GTEST_SKIP() << "the checker follows the newest torch";
  int accepted = 0;
  int refused = 0;
  const int count =
      std::max(graph_count(), kFewestForShares) * 11 / 20;  // torch refuses to save a few.
  expect_holds(count, nearly_plain_checkpoint, [&](Checkpoint checkpoint) -> Mismatch {
    const py::Object object = materialise(checkpoint);
    std::string file;
    std::optional<std::string> theirs;
    try {
      file = torch_save(object, checkpoint.profile);
      torch_load(file, {.weights_only = true});
    } catch (const py::Error& error) {
      if (file.empty()) return std::nullopt;
      theirs = error.what();
    }
    ++(theirs ? refused : accepted);
    const std::optional<Finding> ours = rules::weights_only_refusal(memory_blob(file));
    if (ours.has_value() == theirs.has_value()) return std::nullopt;
    return ours ? "torch accepts what we refuse: " + ours->message
                : "we accept what torch refuses: " + *theirs;
  });
  RecordProperty("accepted", accepted);
  RecordProperty("refused", refused);
  if (HasFailure()) return;
  EXPECT_GE(accepted + refused, count * 10 / 11);
  EXPECT_GT(std::min(accepted, refused), count / 5);
}

TEST(Explore, ItsPythonRebuildsTheFile) {
  if (running_profile().torch != kNewestTorch)
    GTEST_SKIP() << "explore writes for the newest torch";
  const auto generator = [](Choices& choices) {
    const uint64_t seed = choices.bits();
    return random::random_checkpoint(seed, choices.below(60), random::explorable_features());
  };
  const py::Object run_program = fixtures().attr("run_program");
  expect_holds(graph_count() / 20, generator, [&](const Checkpoint& checkpoint) -> Mismatch {
    const std::string program = shrink::python_program({checkpoint}, "archive.pt");
    const std::string file = run_program(program, "archive.pt").as_bytes();
    // The order of a set and the keys of a legacy file are Python's to choose, and which of its
    // strings and dtypes are one object is numpy's.
    const random::Features features = random::features_of(checkpoint);
    if (!features.contains("sets") && !features.contains("legacy") && !features.contains("numpy")) {
      const Mismatch mismatch = difference_from(checkpoint, file);
      return mismatch ? Mismatch(program + *mismatch) : std::nullopt;
    }
    const auto difference =
        ptspec::compare(checkpoint, load(memory_blob(file)),
                        features.contains("numpy") ? Sameness::Values : Sameness::Layout);
    return difference ? Mismatch(program + to_string(*difference)) : std::nullopt;
  });
}

// The names of the attributes of each module, by its class.
void add_module_forms(const Checkpoint& checkpoint, std::set<std::string>& forms) {
  const Graph& graph = checkpoint.graph;
  for (const Ref ref : reachable(graph, checkpoint.root)) {
    if (!is_module(graph, ref)) continue;
    const auto& module = graph.get<Object>(ref);
    std::string form = summary(graph, module.callable);
    for (const Entry& entry : graph.get<Dict>(module.state).entries) {
      form += ' ' + summary(graph, entry.key);
    }
    forms.insert(std::move(form));
  }
}

TEST(Explore, TorchLoadsItsModulesAndArraysAndSavesThemAlike) {
  if (running_profile().torch != kNewestTorch)
    GTEST_SKIP() << "explore writes for the newest torch";
  random::Features allowed = random::explorable_features();
  for (const char* tag : {"cycles", "device", "legacy"}) allowed.erase(tag);
  random::Features met;
  std::set<std::string> forms;
  const auto generator = [&](Choices& choices) {
    return random::random_checkpoint(choices.bits(), 30, allowed);
  };
  expect_holds(400, generator, [&](const Checkpoint& checkpoint) -> Mismatch {
    met.merge(random::features_of(checkpoint));
    add_module_forms(checkpoint, forms);
    const py::Object loaded = torch_load(save_to_string(checkpoint), {});
    const Checkpoint again = load(memory_blob(torch_save(loaded, checkpoint.profile)));
    const auto difference = ptspec::compare(checkpoint, again, Sameness::Values);
    return difference ? Mismatch(to_string(*difference)) : std::nullopt;
  });
  EXPECT_THAT(met, testing::IsSupersetOf({"modules", "numpy", "objects", "sparse"}));
  std::set<std::string> real_forms;
  const py::Object real =
      evaluate("value = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.Module())");
  add_module_forms(load(memory_blob(torch_save(real, running_profile()))), real_forms);
  EXPECT_EQ(forms, real_forms);
}

// The report on a writer that first does `tamper` to what it is given.
std::string report_on(const std::function<void(Checkpoint&)>& tamper) {
  Plan plan = without(full_plan(), {"legacy", "skip-data", "sets", "objects", "bytes"});
  plan.internals = false;
  const Property property = [&](Checkpoint checkpoint) {
    const std::string file = torch_save(materialise(checkpoint), checkpoint.profile);
    tamper(checkpoint);
    return difference_from(checkpoint, file);
  };
  return falsify(kUsualGraphCount, generator_for(plan), property).value_or("nothing was caught");
}

TEST(TheComparison, CatchesPicklePysBatching) {
  const std::string report =
      report_on([](Checkpoint& c) { c.profile.pickle.flavour = pickle::Flavour::Python; });
  EXPECT_THAT(report, AllOf(HasSubstr("PTSPEC_SEED="), ContainsRegex("offset [0-9]+"),
                            HasSubstr("the file has 28")));  // The MARK of a last batch.
}

void share_strings_by_value(Checkpoint& checkpoint) {
  Graph& graph = checkpoint.graph;
  const auto shared = [&](Ref ref) {
    return graph.kind(ref) == Kind::Str ? graph.intern(graph.get<Str>(ref).text) : ref;
  };
  for (const Ref value : random::reachable_from(graph, checkpoint.root).values) {
    for (const Ref holder : random::holders_of(graph, value)) {
      const std::vector<Ref> held = random::held_by(graph, holder);
      const auto* entries = random::entries_of(graph, holder);
      for (size_t i = 0; i < held.size(); ++i) {
        random::set_slot(graph, holder, i, shared(held[i]));
        if (entries != nullptr) random::set_key(graph, holder, i, shared((*entries)[i].key));
      }
    }
  }
}

TEST(TheComparison, CatchesStringsSharedByValue) {
  const std::string report = report_on(share_strings_by_value);
  EXPECT_THAT(report, AllOf(HasSubstr("PTSPEC_SEED="), ContainsRegex("[1-9][0-9]* shrink"),
                            ContainsRegex("BINGET in .* at \\[")));
  EXPECT_LT(report.size(), 2'000) << "it was not shrunk far:\n" << report;
}

}  // namespace
}  // namespace ptspec::oracle
