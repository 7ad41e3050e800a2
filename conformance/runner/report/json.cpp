#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "conformance/runner/release.h"
#include "conformance/runner/report/formats.h"
#include "reference/io/file.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

using Json = nlohmann::ordered_json;

double to_milliseconds(double seconds) { return std::round(seconds * 1000) / 1000; }

Json cause_json(const Group& group) {
  const Cause& cause = *group.cause;
  Json json = {{"cause", cause.title},
               {"verdict", name_of(cause.verdict)},
               {"example", cause.example},
               {"features", cause.features},
               {"wins", cause.wins}};
  if (!cause.fails.empty()) json["fails"] = cause.fails;
  if (!cause.passes.empty()) json["passes"] = cause.passes;
  for (const Result* result : group.results) json["cases"].push_back(result->item.id);
  return json;
}

Json case_json(const Report& report, const Result& result) {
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
  add("cause", result.cause ? report.causes.at(*result.cause).title : outcome.summary);
  add("detail", outcome.detail);
  add("message", outcome.message);
  if (result.empty_pass) json["empty_pass"] = true;
  if (outcome.symptom == Symptom::Skipped) json["skipped"] = true;
  if (!is_failure(outcome.verdict)) return json;
  add("symptom", outcome.summary);
  add("broken_rule", outcome.rule);
  for (const TensorFailure& tensor : outcome.tensors) {
    json["tensors"].push_back({{"name", dotted(tensor.path)},
                               {"verdict", name_of(tensor.verdict)},
                               {"detail", tensor.detail}});
    if (!tensor.other_symptom.empty()) json["tensors"].back()["symptom"] = tensor.other_symptom;
  }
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
  if (result.newer) json["newer"] = true;
  return json;
}

Json measurement_json(const Measurement& measurement) {
  Json json = {{"id", measurement.id}, {"count", measurement.count}, {"size", measurement.size}};
  if (const std::optional<Cost>& cost = measurement.cost) {
    json.update({{"seconds", cost->seconds}, {"peak_bytes", cost->bytes}});
  } else {
    json["trouble"] = measurement.trouble;
  }
  return json;
}

Json trend_json(const Trend& trend) {
  Json json = {{"small", trend.small},
               {"large", trend.large},
               {"order", kOrderNames.at(static_cast<size_t>(trend.order))}};
  if (trend.factor) json["factor"] = *trend.factor;
  return json;
}

Json growth_json(const Growth& growth) {
  Json json = {{"start", measurement_json(growth.start)}, {"series", Json::array()}};
  for (const GrowthSeries& series : growth.series) {
    Json entry = {{"name", series.name},
                  {"small", measurement_json(series.small)},
                  {"large", measurement_json(series.large)}};
    if (const auto trends = trends_of(growth.start, series))
      entry.update({{"time", trend_json(trends->time)}, {"memory", trend_json(trends->memory)}});
    json["series"].push_back(std::move(entry));
  }
  return json;
}

Measurement measurement_from(const Json& json) {
  Measurement measurement{json.at("id"), json.at("count"), json.at("size")};
  if (json.contains("seconds")) measurement.cost = Cost{json.at("seconds"), json.at("peak_bytes")};
  measurement.trouble = json.value("trouble", "");
  return measurement;
}

Growth growth_from(const Json& json) {
  Growth growth{measurement_from(json.at("start"))};
  for (const Json& series : json.at("series")) {
    growth.series.push_back({series.at("name"), measurement_from(series.at("small")),
                             measurement_from(series.at("large"))});
  }
  return growth;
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
      .item = corpus::Case{.id = json.at("id"),
                           .expect = spelled(json.at("expect"), corpus::Expect::Either,
                                             corpus::to_string),
                           .tier = tier_in(json),
                           .features = json.at("features"),
                           .rules = json.at("rules"),
                           .catches = json.value("catches", ""),
                           .expression = json.value("expression", ""),
                           .fault = json.value("fault", "")},
      .outcome = Outcome{.verdict = spelled(json.at("verdict"), Verdict::Pass, name_of),
                         .symptom = json.value("skipped", false) ? Symptom::Skipped : Symptom::None,
                         .summary = json.value("symptom", json.value("cause", "")),
                         .detail = json.value("detail", ""),
                         .rule = json.value("broken_rule", ""),
                         .advice = json.value("advice", ""),
                         .message = json.value("message", "")},
      .rerun = json.value("rerun", ""),
      .known = json.value("known", false),
      .newer = json.value("newer", false),
      .empty_pass = json.value("empty_pass", false),
      .seconds = json.at("seconds")};
  for (const Json& tensor : json.value("tensors", Json::array())) {
    result.outcome.tensors.push_back(
        {.verdict = spelled(tensor.at("verdict"), Verdict::Pass, name_of),
         .detail = tensor.at("detail"),
         .other_symptom = tensor.value("symptom", "")});
  }
  if (json.contains("level")) result.outcome.level = spelled(json["level"], Level::Bytes, name_of);
  if (json.contains("mistake")) {
    result.outcome.mistakes.push_back(
        {json["mistake"], json.at("diagnosis"), json.value("mistake_rule", "")});
  }
  return result;
}

Cause cause_from(const Json& json) {
  return {.title = json.at("cause"),
          .verdict = spelled(json.at("verdict"), Verdict::Pass, name_of),
          .example = json.at("example"),
          .fails = json.value("fails", ""),
          .passes = json.value("passes", ""),
          .features = json.at("features"),
          .wins = json.at("wins")};
}

// A report of the first release has no list of causes. Its groups take their place.
void add_result(const Json& json, bool lists_causes, Report& report) {
  Result& result = report.results.emplace_back(result_from(json));
  result.role = report.role;
  const Verdict verdict = result.outcome.verdict;
  if (!is_failure(verdict)) return;
  const std::string title =
      lists_causes ? json.at("cause").get<std::string>() : headline(result.outcome);
  result.cause = static_cast<size_t>(std::ranges::find(report.causes, title, &Cause::title) -
                                     report.causes.begin());
  if (result.cause == report.causes.size()) report.causes.push_back({title, verdict});
  if (!lists_causes) ++report.causes[*result.cause].wins;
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
    report.stale.push_back({entry.at("id"), entry.at("reason"), entry.value("newer", false)});
  }
  report.baseline_release = json.value("baseline_release", "");
  for (const Json& fault : json.value("adapter_faults", Json::array())) {
    report.adapter_faults.push_back({.trouble = fault.at("fault"), .message = fault.at("message")});
    report.adapter_faults_are_newer = fault.at("newer");
  }
  if (const auto spent = json.find("experiments"); spent != json.end()) {
    report.experiments = {spent->at("budget"), spent->at("runs"), spent->at("ran_out")};
  }
  if (json.contains("growth")) report.growth = growth_from(json["growth"]);
  for (const Json& cause : json.value("causes", Json::array()))
    report.causes.push_back(cause_from(cause));
  for (const Json& item : json.at("cases")) add_result(item, json.contains("causes"), report);
  return report;
}

}  // namespace

std::string to_json(const Report& report) {
  Json json = {{"version", kReportVersion}, {"release", Release::current().text()},
               {"name", report.name},       {"role", name_of(report.role)},
               {"command", report.command}, {"unsupported", report.unsupported},
               {"ok", report.is_ok()},      {"seconds", to_milliseconds(report.seconds)},
               {"not_run", report.not_run}, {"advice", advice_on(report)}};
  if (report.role == Role::Writer) json["level"] = name_of(report.level);
  for (size_t i = 0; i < kVerdictNames.size(); ++i) {
    json["counts"][std::string(kVerdictNames.at(i))] = report.count(static_cast<Verdict>(i));
  }
  json["empty_passes"] = report.count_empty_passes();
  json["skipped"] = report.count_skips();
  const Experiments& spent = report.experiments;
  json["experiments"] = {
      {"budget", spent.budget}, {"runs", spent.runs}, {"ran_out", spent.ran_out}};
  if (report.growth) json["growth"] = growth_json(*report.growth);
  if (!report.baseline_release.empty()) json["baseline_release"] = report.baseline_release;
  for (const char* list : {"adapter_faults", "stale", "causes", "cases", "features"})
    json[list] = Json::array();
  for (const AdapterFault& fault : report.adapter_faults) {
    json["adapter_faults"].push_back({{"fault", fault.trouble},
                                      {"message", fault.message},
                                      {"newer", report.adapter_faults_are_newer}});
  }
  for (const Group& group : group_failures(report, Known::Include))
    json["causes"].push_back(cause_json(group));
  for (const StaleEntry& entry : report.stale) {
    json["stale"].push_back({{"id", entry.id}, {"reason", entry.reason}});
    if (entry.newer) json["stale"].back()["newer"] = true;
  }
  for (const Result& result : report.results) json["cases"].push_back(case_json(report, result));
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
