#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "conformance/check/explanation.h"
#include "conformance/cli/commands.h"
#include "conformance/corpus/corpus.h"
#include "conformance/support/element_text.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

void print_section(std::string_view heading, std::string_view text) {
  fmt::print("{}", rules::explanation_section(heading, text));
}

void explain_rule(const rules::Rule& rule, const corpus::Corpus& corpus) {
  std::vector<rules::Citation> cases;
  for (const auto* list : {&corpus.cases, &corpus.on_demand}) {
    for (const corpus::Case& item : *list) {
      if (item.cites(rule.name)) cases.push_back({item.id, item.catches});
    }
  }
  fmt::print("{}", rules::explanation(rule, cases));
}

std::string_view what_a_reader_does(corpus::Expect expect) {
  if (expect == corpus::Expect::Valid) return "A reader must read this file";
  if (expect == corpus::Expect::Invalid) return "A reader must refuse this file";
  return "A reader may refuse this file, but must not misread it";
}

std::string clauses_of(const corpus::Case& item) {
  std::string text;
  for (const std::string& name : item.rules) {
    text += name + "\n";
    if (const rules::Rule* rule = rules::find(name)) {
      for (const rules::Clause& clause : rule->clauses) text += "  " + clause.statement + "\n";
    }
  }
  return text;
}

std::string tensors_of(const corpus::Case& item) {
  constexpr size_t kShown = 12;
  const std::vector<corpus::ExpectedTensor> tensors = item.read_answer().tensors;
  std::string text;
  for (size_t i = 0; i < std::min(tensors.size(), kShown); ++i) {
    const corpus::ExpectedTensor& tensor = tensors[i];
    text += fmt::format("{}  {} {}\n",
                        tensor.path.empty() ? "(the saved object)" : to_string(tensor.path),
                        tensor.dtype, show_shape(tensor.shape));
  }
  if (tensors.size() > kShown) text += fmt::format("and {} more\n", tensors.size() - kShown);
  return text;
}

void explain_case(const corpus::Case& item) {
  fmt::print("{}\n\n  {}. Tier {}; features {}.\n", printable(item.id),
             what_a_reader_does(item.expect), to_string(item.tier),
             printable(fmt::to_string(fmt::join(item.features, ", "))));
  print_section("The bug that it catches", item.catches);
  print_section("Expression", item.expression);
  print_section("Fault", item.fault);
  print_section("Rules", clauses_of(item));
  std::error_code absent;
  if (!std::filesystem::exists(item.file, absent))
    return print_section("File", "Not stored. 'ptspec corpus export --large' generates it.");
  print_section("Tensors", tensors_of(item));
  print_section("File", item.file.string() + "\n" + item.provenance);
}

// As it may be pasted from a report or a shell: "[zip.crc]", "corpus/valid/view/offset.pt".
std::string bare_name(std::string name) {
  for (char& c : name) {
    c = c == '\\' ? '/' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  std::erase_if(name, [](char c) {
    return std::string_view("[]` \t\r\n").find(c) != std::string_view::npos;
  });
  if (name.starts_with("rule:")) name.erase(0, name.find(':') + 1);
  if (name.ends_with(".pt") || name.ends_with(".json")) name.erase(name.rfind('.'));
  std::ranges::replace(name, '_', '-');
  return name;
}

std::vector<const corpus::Case*> cases_named(const corpus::Corpus& corpus,
                                             const std::string& name) {
  std::vector<const corpus::Case*> found;
  for (const auto* list : {&corpus.cases, &corpus.on_demand}) {
    for (const corpus::Case& item : *list) {
      const std::string id = bare_name(item.id);
      if (id == name || name.ends_with("/" + id)) return {&item};
      if (id.ends_with("/" + name)) found.push_back(&item);
    }
  }
  return found;
}

Error unknown_name(const corpus::Corpus& corpus, const std::string& given,
                   const std::string& name) {
  constexpr size_t kMostSuggestions = 12;
  const std::string word = name.substr(name.find_last_of("./") + 1);
  const std::string topic = name.substr(0, name.find('.')) + ".";
  std::vector<std::string_view> near;
  for (const rules::Rule& rule : rules::all()) {
    if (rule.name.starts_with(topic) || rule.name.ends_with("." + word)) near.push_back(rule.name);
  }
  for (const corpus::Case& item : corpus.cases) {
    if (!word.empty() && near.size() < kMostSuggestions && item.id.find(word) != std::string::npos)
      near.push_back(item.id);
  }
  return Error::usage(fmt::format(
      "{} does not name one rule or case; {}", repr(given),
      near.empty() ? "`ptspec explain` lists the rules, and `ptspec corpus list` the cases"
                   : printable(fmt::format("perhaps {}", fmt::join(near, ", ")))));
}

int run_explain(const std::optional<std::string>& given, const std::optional<std::string>& folder) {
  if (!given) {
    for (const rules::Rule& rule : rules::all())
      fmt::print("{:<26}{}\n", rule.name, rule.statement);
    return kExitFine;
  }
  const std::string name = bare_name(*given);
  const corpus::Corpus corpus = folder ? corpus::open(*folder) : corpus::open();
  if (const rules::Rule* rule = rules::find(name)) {
    explain_rule(*rule, corpus);
  } else if (const auto cases = cases_named(corpus, name); cases.size() == 1) {
    explain_case(*cases[0]);
  } else {
    throw unknown_name(corpus, *given, name);
  }
  return kExitFine;
}

}  // namespace

void add_explain(Command& ptspec) {
  const auto name = std::make_shared<std::optional<std::string>>();
  const auto folder = std::make_shared<std::optional<std::string>>();
  ptspec
      .subcommand("explain", "Explain a rule of the specification, or a case of the corpus",
                  "ptspec explain zip.alignment")
      .option("name", "RULE|CASE", *name,
              "A rule's name or a case's id; without one, list the rules")
      .option("--corpus", "FOLDER", *folder, "Look for the case in this corpus", Need::NotEmpty)
      .action_without_limits([name, folder] { return run_explain(*name, *folder); });
}

}  // namespace ptspec::cli
