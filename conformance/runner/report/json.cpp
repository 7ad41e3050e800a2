#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "conformance/runner/report/formats.h"
#include "reference/io/file.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

using Json = nlohmann::ordered_json;

double to_milliseconds(double seconds) { return std::round(seconds * 1000) / 1000; }

Json case_json(const Result& result) {
  const corpus::Case& item = result.item;
  const Outcome& outcome = result.outcome;
  Json json = {{"id", item.id},
               {"verdict", name_of(outcome.verdict)},
               {"expect", to_string(item.expect)},
               {"tier", to_string(item.tier)},
               {"features", item.features},
               {"rules", item.rules},
               {"seconds", to_milliseconds(result.seconds)}};
  const auto add = [&](const char* key, const std::string& text) {
    if (!text.empty()) json[key] = text;
  };
  if (outcome.level) json["level"] = name_of(*outcome.level);
  add("cause", outcome.summary);
  add("detail", outcome.detail);
  add("message", outcome.message);
  if (!is_failure(outcome.verdict)) return json;
  if (!outcome.mistakes.empty()) {
    add("diagnosis", outcome.mistakes[0].diagnosis);
    add("mistake", outcome.mistakes[0].name);
    if (outcome.mistakes[0].fit != Fit::Loose) add("mistake_rule", outcome.mistakes[0].rule);
  }
  add("advice", outcome.advice);
  add("expression", item.expression);
  add("fault", item.fault);
  add("catches", item.catches);
  add("rerun", result.rerun);
  json["known"] = result.known;
  return json;
}

// The enumerator, from 0 to `last`, that `spell` gives this name.
template <class Enum>
Enum spelled(const Json& name, Enum last, std::string_view (*spell)(Enum)) {
  for (size_t i = 0; i <= static_cast<size_t>(last); ++i) {
    if (spell(static_cast<Enum>(i)) == name.get<std::string>()) return static_cast<Enum>(i);
  }
  throw std::runtime_error("did not expect " + repr(name.get<std::string>()));
}

corpus::Tier tier_in(const Json& json) {
  return spelled(json.at("tier"), corpus::Tier::Exotic, corpus::to_string);
}

Result result_from(const Json& json) {
  Result result{
      .item = {.id = json.at("id"),
               .expect = spelled(json.at("expect"), corpus::Expect::Either, corpus::to_string),
               .tier = tier_in(json),
               .features = json.at("features"),
               .rules = json.at("rules"),
               .catches = json.value("catches", ""),
               .expression = json.value("expression", ""),
               .fault = json.value("fault", "")},
      .outcome = {.verdict = spelled(json.at("verdict"), Verdict::Pass, name_of),
                  .summary = json.value("cause", ""),
                  .detail = json.value("detail", ""),
                  .advice = json.value("advice", ""),
                  .message = json.value("message", "")},
      .rerun = json.value("rerun", ""),
      .known = json.value("known", false),
      .seconds = json.at("seconds")};
  if (json.contains("level")) result.outcome.level = spelled(json["level"], Level::Bytes, name_of);
  if (json.contains("mistake")) {
    result.outcome.mistakes.push_back(
        {json["mistake"], json.at("diagnosis"), json.value("mistake_rule", "")});
  }
  return result;
}

Report report_from(const Json& json) {
  if (const int version = json.at("version"); version != kReportVersion) {
    throw std::runtime_error(
        fmt::format("it has version {}, and this ptspec reads {}", version, kReportVersion));
  }
  Report report{.name = json.at("name"),
                .role = spelled(json.at("role"), Role::Writer, name_of),
                .command = json.at("command"),
                .unsupported = json.at("unsupported"),
                .not_run = json.at("not_run"),
                .seconds = json.at("seconds")};
  if (json.contains("level")) report.level = spelled(json["level"], Level::Bytes, name_of);
  for (const Json& tag : json.at("features")) {
    report.features.push_back({tag.at("name"), tier_in(tag), tag.at("meaning")});
  }
  for (const Json& entry : json.at("stale")) {
    report.stale.push_back({entry.at("id"), entry.at("reason")});
  }
  for (const Json& item : json.at("cases")) report.results.push_back(result_from(item));
  return report;
}

}  // namespace

std::string to_json(const Report& report) {
  Json json = {{"version", kReportVersion},
               {"name", report.name},
               {"role", name_of(report.role)},
               {"command", report.command},
               {"unsupported", report.unsupported},
               {"ok", report.is_ok()},
               {"seconds", to_milliseconds(report.seconds)},
               {"not_run", report.not_run},
               {"advice", advice_on(report)}};
  if (report.role == Role::Writer) json["level"] = name_of(report.level);
  for (size_t i = 0; i < kVerdictNames.size(); ++i) {
    json["counts"][std::string(kVerdictNames.at(i))] = report.count(static_cast<Verdict>(i));
  }
  for (const char* list : {"stale", "cases", "features"}) json[list] = Json::array();
  for (const StaleEntry& entry : report.stale) {
    json["stale"].push_back({{"id", entry.id}, {"reason", entry.reason}});
  }
  for (const Result& result : report.results) json["cases"].push_back(case_json(result));
  for (const corpus::FeatureTag& tag : report.features) {
    json["features"].push_back(
        {{"name", tag.name}, {"tier", to_string(tag.tier)}, {"meaning", tag.meaning}});
  }
  return json.dump(1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

Report read_report(const std::filesystem::path& path) {
  const std::string text = open_file(path)->read_all();
  try {
    return report_from(Json::parse(text));
  } catch (const std::exception& error) {
    throw Error::usage(fmt::format("{} is not a report from 'ptspec validate --json': {}",
                                   printable(path.string()), printable(error.what())));
  }
}

}  // namespace ptspec::runner
