#include "conformance/check/judgement_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "conformance/check/weights_only/globals.h"
#include "reference/support/text.h"

namespace ptspec::rules {
namespace {

constexpr int kCheckVersion = 1;

using CheckJson = nlohmann::ordered_json;

CheckJson text_or_null(std::string_view text) {
  return text.empty() ? CheckJson() : CheckJson(text);
}

CheckJson remark_as_json(const Remark& remark) {
  return {{"rule", text_or_null(remark.rule)},
          {"level", to_string(remark.level)},
          {"subject", to_string(remark.subject)},
          {"message", remark.message},
          {"offset", remark.place.offset ? CheckJson(*remark.place.offset) : CheckJson()},
          {"path", text_or_null(remark.place.path)},
          {"mend", text_or_null(remark.advice)}};
}

std::string profile_of(const Judgement& judgement) {
  return judgement.checkpoint ? to_string(judgement.checkpoint->profile) : "";
}

std::string refusal_of(const Judgement& judgement) {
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

}  // namespace

Standing standing_of(const Judgement& judgement) {
  if (!judgement.valid)
    return judgement.findings.front().rule.empty() ? Standing::PastLimit : Standing::Invalid;
  if (judgement.torch_load.failure) return Standing::TorchFails;
  if (judgement.torch_load.wrong_values) return Standing::TorchMisreads;
  if (judgement.values_in_doubt) return Standing::ValuesInDoubt;
  return judgement.weights_only ? Standing::Sound : Standing::Refused;
}

std::string verdict_of(const Judgement& judgement) {
  std::string valid = judgement.canonical ? "valid and canonical" : "valid, not canonical";
  switch (standing_of(judgement)) {
    case Standing::PastLimit:
      return "not judged";
    case Standing::Invalid:
      return "invalid";
    case Standing::TorchFails:
      return "valid, but torch.load cannot load it";
    case Standing::TorchMisreads:
      return "valid, but torch.load returns wrong values, with no error";
    case Standing::ValuesInDoubt:
      return "valid, but its values are not those that were saved";
    case Standing::Refused:
      return valid + ", but the default torch.load refuses it";
    case Standing::Sound:
      break;
  }
  return valid;
}

std::vector<Fact> facts_of(const Judgement& judgement) {
  if (!judgement.valid) return {};
  const auto answer = [](bool yes, const std::string& why_not) {
    return yes ? "yes" : "no: " + printable(why_not);
  };
  std::vector<Fact> facts;
  if (standing_of(judgement) < Standing::Refused)
    facts.push_back({"canonical", judgement.canonical ? "yes" : "no"});
  facts.push_back({"profile", profile_of(judgement)});
  facts.push_back({"mmap", answer(judgement.mmap, judgement.why_not_mmap)});
  facts.push_back({"weights_only", answer(judgement.weights_only, refusal_of(judgement))});
  return facts;
}

std::string clause_and_place(const Remark& remark) {
  std::string text = remark.rule.empty() ? "past a limit"
                                         : fmt::format(" ({} {})", to_string(remark.subject),
                                                       to_string(remark.level));
  if (remark.place.offset) text += fmt::format(" at offset {0} ({0:#x})", *remark.place.offset);
  if (!remark.place.path.empty()) text += " in " + printable(remark.place.path);
  return text;
}

// A name from the file is only ever a string literal here, and is looked up by that text, since the
// class may have another name in today's release of its library.
std::vector<std::string> how_to_allow(const std::vector<std::string>& names) {
  std::vector<std::string> inert;
  std::vector<std::string> unverified;
  for (const std::string& name : names) {
    (weights_only::is_inert(name) ? inert : unverified).push_back(repr(name, name.size()));
  }
  const auto line_for = [](const std::string& list) {
    return "  import pkgutil, torch; torch.serialization.add_safe_globals("
           "[(pkgutil.resolve_name(name), name) for name in " +
           list + "])";
  };
  if (inert.empty()) {
    std::vector<std::string> lines = {"The file needs these, which are unverified:"};
    for (const std::string& name : unverified) lines.push_back(fmt::format("  {},", name));
    lines.emplace_back(
        "Only if you trust them, put them in a list `trusted`, and run this before torch.load:");
    lines.push_back(line_for("trusted"));
    return lines;
  }
  std::vector<std::string> lines = {
      "Run this line before torch.load. It lists only the names that are known to just hold data:",
      line_for(fmt::format("[{}]", fmt::join(inert, ", ")))};
  if (unverified.empty()) return lines;
  lines.emplace_back(
      "The file also needs these, which are unverified. Add one to the list only if you trust it:");
  for (const std::string& name : unverified) lines.push_back(fmt::format("  {},", name));
  return lines;
}

std::string caution_of(const Judgement& judgement) {
  const bool unnoticed = !judgement.valid && judgement.weights_only;
  return unnoticed ? "torch.load does not notice this, and may return wrong values." : "";
}

std::string to_text(const Judgement& judgement, const std::string& file) {
  std::string text = fmt::format("{}: {}\n", printable(file), verdict_of(judgement));
  for (const Fact& fact : facts_of(judgement))
    text += fmt::format("  {:<14}{}\n", fact.name, fact.text);
  for (const Remark& remark : judgement.findings) {
    text += fmt::format("  {}{}\n    {}\n", remark.rule, clause_and_place(remark),
                        printable(remark.message));
    if (!remark.advice.empty()) text += fmt::format("    Advice: {}.\n", printable(remark.advice));
    if (!remark.offers_allowing) continue;
    for (const std::string& line : how_to_allow(judgement.torch_load.allow))
      text += fmt::format("    {}\n", line);
  }
  const std::string caution = caution_of(judgement);
  return caution.empty() ? text : fmt::format("{}  {}\n", text, caution);
}

std::string to_json(const Judgement& judgement, const std::string& file) {
  CheckJson findings = CheckJson::array();
  for (const Remark& remark : judgement.findings) findings.push_back(remark_as_json(remark));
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
  return on_one_line(line);
}

}  // namespace ptspec::rules
