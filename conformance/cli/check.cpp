#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "conformance/check/checker.h"
#include "conformance/check/rules.h"
#include "conformance/cli/commands.h"
#include "conformance/cli/progress.h"
#include "conformance/support/markup.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

constexpr int kCheckVersion = 1;

struct CheckOptions {
  std::vector<std::string> files;
  bool json = false;
};

// A finding with what SPEC.md says of its rule.
struct Remark {
  Finding finding;
  std::string_view level = "MUST";
  std::string_view subject = "reader";
  std::string mend;
};

Remark remark_on(const Finding& finding, bool fatal) {
  const rules::Rule* rule = rules::find(finding.rule);
  if (rule == nullptr) return {finding};
  const rules::Clause& clause = fatal ? rule->clauses.front() : rule->clause_for_writers();
  return {finding, to_string(clause.level), to_string(clause.subject), rule->mend};
}

// What keeps a valid file from a default torch.load is a finding too, unless it is one already.
std::vector<Remark> remarks_on(const rules::Judgement& judgement) {
  std::vector<Remark> remarks;
  remarks.reserve(judgement.findings.size() + 1);
  for (const Finding& finding : judgement.findings) {
    remarks.push_back(remark_on(finding, !judgement.valid && remarks.empty()));
  }
  const std::optional<Finding>& refusal = judgement.why_not_weights_only;
  if (judgement.valid && refusal &&
      std::ranges::count(judgement.findings, refusal->rule, &Finding::rule) == 0) {
    remarks.push_back(remark_on(*refusal, false));
  }
  return remarks;
}

std::string quoted_or_null(std::string_view text) {
  return text.empty() ? "null" : json_quote(text);
}

std::string remark_as_json(const Remark& remark) {
  const Place& place = remark.finding.place;
  return fmt::format(
      R"({{"rule": {}, "level": "{}", "subject": "{}", "message": {}, "offset": {}, "path": {}, "mend": {}}})",
      quoted_or_null(remark.finding.rule), remark.level, remark.subject,
      json_quote(remark.finding.text()), place.offset ? std::to_string(*place.offset) : "null",
      quoted_or_null(place.path), quoted_or_null(remark.mend));
}

std::string profile_of(const rules::Judgement& judgement) {
  return judgement.checkpoint ? to_string(judgement.checkpoint->profile) : "";
}

std::string refusal_of(const rules::Judgement& judgement) {
  return judgement.why_not_weights_only ? judgement.why_not_weights_only->text() : "";
}

void print_judgement_json(const std::string& file, const rules::Judgement& judgement) {
  std::vector<std::string> findings;
  for (const Remark& remark : remarks_on(judgement)) findings.push_back(remark_as_json(remark));
  fmt::print(R"({{"file": {}, "valid": {}, "canonical": {}, "weights_only": {}, "mmap": {}, )"
             R"("profile": {}, "findings": [{}], "why_not_weights_only": {}, "why_not_mmap": {}, )"
             R"("version": {}}}{})",
             json_quote(file), judgement.valid, judgement.canonical, judgement.weights_only,
             judgement.mmap, quoted_or_null(profile_of(judgement)), fmt::join(findings, ", "),
             quoted_or_null(refusal_of(judgement)), quoted_or_null(judgement.why_not_mmap),
             kCheckVersion, '\n');
}

void print_remark(const Remark& remark) {
  const Finding& finding = remark.finding;
  std::string place;
  if (finding.place.offset) place = fmt::format(" at offset {0} ({0:#x})", *finding.place.offset);
  if (!finding.place.path.empty()) place += " in " + printable(finding.place.path);
  const std::string rule =
      finding.rule.empty() ? "past a limit"
                           : fmt::format("{} ({} {})", finding.rule, remark.subject, remark.level);
  fmt::print("  {}{}\n    {}\n", rule, place, printable(finding.text()));
  if (!remark.mend.empty()) fmt::print("    To mend: {}\n", remark.mend);
}

void print_judgement_text(const std::string& file, const rules::Judgement& judgement) {
  const char* verdict = judgement.canonical ? "valid and canonical" : "valid, not canonical";
  if (!judgement.valid)
    verdict = judgement.findings.front().rule.empty() ? "not judged" : "invalid";
  fmt::print("{}: {}\n", printable(file), verdict);
  if (judgement.valid) {
    const auto answer = [](bool yes, const std::string& why_not) {
      return yes ? "yes" : "no: " + printable(why_not);
    };
    fmt::print("  profile       {}\n", profile_of(judgement));
    fmt::print("  mmap          {}\n", answer(judgement.mmap, judgement.why_not_mmap));
    fmt::print("  weights_only  {}\n", answer(judgement.weights_only, refusal_of(judgement)));
  }
  for (const Remark& remark : remarks_on(judgement)) print_remark(remark);
  if (!judgement.valid && judgement.weights_only)
    fmt::print("  torch.load does not notice this.\n");
}

// The answer lasts until the next call. The last one is left to the exit of the process, since
// freeing a large graph object by object would add a tenth to the time.
const rules::Judgement& judge_and_keep(const std::string& file) {
  static auto* const kept = new std::optional<rules::Judgement>;
  kept->reset();
  return kept->emplace(rules::check(file, show_progress));
}

// A file that cannot be read does not stop the others from being checked.
int check_file(const std::string& file, bool json) {
  try {
    const rules::Judgement& judgement = judge_and_keep(file);
    (json ? print_judgement_json : print_judgement_text)(file, judgement);
    return judgement.valid ? kExitFine : kExitFault;
  } catch (const Error& error) {
    const Finding& cause = error.finding();
    if (json) {
      print_judgement_json(
          file,
          {.findings = {cause}, .why_not_mmap = cause.message, .why_not_weights_only = cause});
    }
    std::fflush(stdout);
    fmt::print(stderr, "ptspec: {}\n", error.what());
    return kExitUsage;
  }
}

int check_files(const CheckOptions& options) {
  int worst = kExitFine;
  for (const std::string& file : options.files)
    worst = std::max(worst, check_file(file, options.json));
  return worst;
}

}  // namespace

void add_check(Command& ptspec) {
  const auto options = std::make_shared<CheckOptions>();
  ptspec
      .subcommand("check", "Judge files by the rules: valid, canonical, mmap, weights_only",
                  "ptspec check model.pt")
      .option("files", "FILE", options->files, "The checkpoints", Need::Required)
      .flag("--json", options->json, "Print one line of JSON for each file")
      .action([options] { return check_files(*options); });
}

}  // namespace ptspec::cli
