#include "conformance/cli/corpus.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "conformance/cli/commands.h"
#include "conformance/corpus/generated.h"
#include "conformance/corpus/locate.h"
#include "conformance/corpus/verify.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

std::vector<std::string> tagged_patterns(const char* tag, std::vector<std::string> names) {
  for (std::string& name : names) name.insert(0, tag);
  return names;
}

void print_features(const corpus::Corpus& all) {
  for (const corpus::FeatureTag& feature : all.features) {
    fmt::print("{:<18} {:<9} {}\n", printable(feature.name), to_string(feature.tier),
               printable(feature.meaning));
  }
}

struct CorpusListOptions {
  CaseFilter filter;
  bool features = false;
  bool large = false;
};

int list_cases(const CorpusListOptions& options) {
  const corpus::Corpus all = options.filter.open_corpus();
  if (options.features) {
    print_features(all);
    return kExitFine;
  }
  const std::vector<corpus::Case> chosen = options.filter.choose_from(all);
  const auto is_kept = [&](const corpus::Case& item) { return all.find(item.id) != nullptr; };
  const bool show_large = options.large || std::ranges::none_of(chosen, is_kept);
  for (const corpus::Case& item : chosen) {
    if (!show_large && !is_kept(item)) continue;
    fmt::print("{:<46} {:<9} {}\n", item.id, to_string(item.tier), printable(item.catches));
  }
  return kExitFine;
}

int verify_cases(const std::string& folder) {
  const corpus::Corpus all = folder.empty() ? corpus::open() : corpus::open(folder);
  const std::vector<std::string> problems = verify(all);
  for (const std::string& problem : problems) fmt::print("{}\n", problem);
  const std::string where = printable(all.folder.string());
  if (!problems.empty()) {
    fmt::print("{} does not match its manifest; get a fresh copy, or generate it again\n", where);
    return kExitFault;
  }
  fmt::print("{} cases in {} match the manifest\n", all.cases.size(), where);
  return kExitFine;
}

// The generator is Python, and runs in the one program that has torch.
int generate_cases(const std::string& folder) {
  if (!folder.empty() && std::filesystem::exists(folder + "/manifest.json")) {
    corpus::require_no_users_cases(corpus::open(folder));
  }
  const std::filesystem::path source = corpus::source_folder();
  std::string oracle = corpus::executable_folder() / "ptspec-oracle";
  std::string script = source / "conformance/corpus/generator/generate.py";
  if (std::filesystem::exists(script)) {
    std::string run = "run";
    std::string self = corpus::executable_folder() / "ptspec";
    std::string output = folder.empty() ? (source / "corpus").string() : folder;
    const std::array<char*, 6> arguments = {oracle.data(), run.data(),    script.data(),
                                            self.data(),   output.data(), nullptr};
    execv(oracle.c_str(), arguments.data());
  }
  throw Error::usage("generating needs a checkout and torch: run './run corpus generate' in one");
}

void add_corpus_list(Command& parent) {
  auto options = std::make_shared<CorpusListOptions>();
  Command command =
      parent.subcommand("list", "List the cases, each with its tier and the bug that it catches",
                        "ptspec corpus list --tier core --feature strided");
  command.option("folder", "FOLDER", options->filter.folder,
                 "The corpus to list (default: the shipped one)");
  options->filter.add_to(command);
  command
      .flag("--large", options->large, "Include the large cases, which are generated when needed")
      .flag("--features", options->features, "List the features and their meanings instead")
      .action_without_limits([options] { return list_cases(*options); });
}

}  // namespace

void CaseFilter::add_to(Command& command) {
  command
      .option("--corpus", "FOLDER", folder, "Use this corpus instead of the shipped one",
              Need::NotEmpty)
      .option("--only", "PATTERN", only,
              "Only these cases: a glob of ids, a topic, tier:NAME, feature:NAME or rule:NAME")
      .option("--tier", "NAME", tiers, "Only this tier: core, extended or exotic")
      .option("--feature", "NAME", features, "Only cases that have this feature");
}

corpus::Corpus CaseFilter::open_corpus() const {
  return folder ? corpus::open(*folder) : corpus::open();
}

std::vector<corpus::Case> CaseFilter::choose_from(corpus::Corpus all) const {
  all.cases.insert(all.cases.end(), all.on_demand.begin(), all.on_demand.end());
  std::vector<corpus::Case> chosen = all.cases;
  for (const auto& patterns :
       {only, tagged_patterns("tier:", tiers), tagged_patterns("feature:", features)}) {
    const std::vector<const corpus::Case*> matching = all.select(patterns);
    std::erase_if(chosen, [&](const corpus::Case& item) {
      return std::ranges::find(matching, item.id, &corpus::Case::id) == matching.end();
    });
  }
  if (chosen.empty()) throw Error::usage("no case matches all of the options together");
  return chosen;
}

void add_corpus(Command& ptspec) {
  Command command = ptspec.subcommand(
      "corpus", "List, export or verify test cases, or make golden files of your own",
      "ptspec corpus list --tier core");
  add_corpus_list(command);
  add_corpus_export(command);
  add_corpus_editing(command);
  auto folder = std::make_shared<std::string>();
  command
      .subcommand("generate", "Regenerate ptspec's own corpus (needs a checkout and torch)",
                  "./run corpus generate")
      .option("folder", "FOLDER", *folder, "Where to write it (default: the checkout's corpus/)")
      .action([folder] { return generate_cases(*folder); });
  command
      .subcommand("verify", "Check a corpus's files against the checksums in its manifest",
                  "ptspec corpus verify testdata/ptspec")
      .option("folder", "FOLDER", *folder, "The corpus (default: the shipped one)")
      .action([folder] { return verify_cases(*folder); });
}

}  // namespace ptspec::cli
