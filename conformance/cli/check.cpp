#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "conformance/check/checker.h"
#include "conformance/check/rules.h"
#include "conformance/check/weights_only/globals.h"
#include "conformance/cli/commands.h"
#include "conformance/cli/progress.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

constexpr int kCheckVersion = 1;

struct CheckOptions {
  std::vector<std::string> files;
  bool json = false;
};

using CheckJson = nlohmann::ordered_json;

CheckJson text_or_null(std::string_view text) {
  return text.empty() ? CheckJson() : CheckJson(text);
}

CheckJson remark_as_json(const rules::Remark& remark) {
  return {{"rule", text_or_null(remark.rule)},
          {"level", to_string(remark.level)},
          {"subject", to_string(remark.subject)},
          {"message", remark.message},
          {"offset", remark.place.offset ? CheckJson(*remark.place.offset) : CheckJson()},
          {"path", text_or_null(remark.place.path)},
          {"mend", text_or_null(remark.advice)}};
}

std::string profile_of(const rules::Judgement& judgement) {
  return judgement.checkpoint ? to_string(judgement.checkpoint->profile) : "";
}

std::string refusal_of(const rules::Judgement& judgement) {
  return judgement.why_not_weights_only ? judgement.why_not_weights_only->message : "";
}

// In ASCII, so that nothing from the file can steer a terminal. People grep for `"valid": false`,
// and the library writes that space only when it also breaks lines.
std::string on_one_line(const CheckJson& json) {
  std::string line;
  for (const char c : json.dump(0, ' ', true, CheckJson::error_handler_t::replace)) {
    if (c != '\n') line += c;
    if (c == '\n' && line.back() == ',') line += ' ';
  }
  return line;
}

void print_judgement_json(const std::string& file, const rules::Judgement& judgement) {
  CheckJson findings = CheckJson::array();
  for (const rules::Remark& remark : judgement.findings) findings.push_back(remark_as_json(remark));
  const CheckJson line = {{"file", file},
                          {"valid", judgement.valid},
                          {"canonical", judgement.canonical},
                          {"weights_only", judgement.weights_only},
                          {"mmap", judgement.mmap},
                          {"profile", text_or_null(profile_of(judgement))},
                          {"findings", findings},
                          {"why_not_weights_only", text_or_null(refusal_of(judgement))},
                          {"why_not_mmap", text_or_null(judgement.why_not_mmap)},
                          {"version", kCheckVersion},
                          {"allow", judgement.torch_load.allow},
                          {"loads_if_allowed", judgement.torch_load.loads_if_allowed}};
  fmt::print("{}\n", on_one_line(line));
}

// A name from the file is only ever a string literal here, and is looked up by that text, since the
// class may have another name in today's release of its library.
void print_how_to_allow(const std::vector<std::string>& names) {
  std::vector<std::string> inert;
  std::vector<std::string> unverified;
  for (const std::string& name : names) {
    (rules::weights_only::is_inert(name) ? inert : unverified).push_back(repr(name, name.size()));
  }
  fmt::print(
      "    Run this line before torch.load. It lists only the names that are known to just hold "
      "data:\n"
      "      import pkgutil, torch; "
      "torch.serialization.add_safe_globals([(pkgutil.resolve_name(name), name) for name in "
      "[{}]])\n",
      fmt::join(inert, ", "));
  if (unverified.empty()) return;
  fmt::print(
      "    The file also needs these, which are unverified. Add one to the list only if you trust "
      "it:\n");
  for (const std::string& name : unverified) fmt::print("      {},\n", name);
}

void print_remark(const rules::Remark& remark) {
  std::string place;
  if (remark.place.offset) place = fmt::format(" at offset {0} ({0:#x})", *remark.place.offset);
  if (!remark.place.path.empty()) place += " in " + printable(remark.place.path);
  const std::string rule = remark.rule.empty()
                               ? "past a limit"
                               : fmt::format("{} ({} {})", remark.rule, to_string(remark.subject),
                                             to_string(remark.level));
  fmt::print("  {}{}\n    {}\n", rule, place, printable(remark.message));
  if (!remark.advice.empty()) fmt::print("    Advice: {}.\n", printable(remark.advice));
}

// Null when torch.load gives the values that were saved, at least with weights_only=False.
const char* trouble_of(const rules::Judgement& judgement) {
  if (judgement.torch_load.failure) return "torch.load cannot load it";
  if (judgement.torch_load.wrong_values) return "torch.load returns wrong values, with no error";
  return judgement.values_in_doubt ? "its values are not those that were saved" : nullptr;
}

std::string verdict_of(const rules::Judgement& judgement) {
  if (!judgement.valid) return judgement.findings.front().rule.empty() ? "not judged" : "invalid";
  if (const char* trouble = trouble_of(judgement)) return fmt::format("valid, but {}", trouble);
  return fmt::format("{}{}", judgement.canonical ? "valid and canonical" : "valid, not canonical",
                     judgement.weights_only ? "" : ", but the default torch.load refuses it");
}

void print_judgement_text(const std::string& file, const rules::Judgement& judgement) {
  fmt::print("{}: {}\n", printable(file), verdict_of(judgement));
  if (judgement.valid) {
    const auto answer = [](bool yes, const std::string& why_not) {
      return yes ? "yes" : "no: " + printable(why_not);
    };
    if (trouble_of(judgement) != nullptr)
      fmt::print("  canonical     {}\n", judgement.canonical ? "yes" : "no");
    fmt::print("  profile       {}\n", profile_of(judgement));
    fmt::print("  mmap          {}\n", answer(judgement.mmap, judgement.why_not_mmap));
    fmt::print("  weights_only  {}\n", answer(judgement.weights_only, refusal_of(judgement)));
  }
  for (const rules::Remark& remark : judgement.findings) {
    print_remark(remark);
    if (remark.offers_allowing) print_how_to_allow(judgement.torch_load.allow);
  }
  if (!judgement.valid && judgement.weights_only) {
    fmt::print("  torch.load does not notice this, and may return wrong values.\n");
  }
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
          {.findings = {{cause}}, .why_not_mmap = cause.message, .why_not_weights_only = cause});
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
