#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "conformance/runner/adapter/lines.h"
#include "conformance/runner/report/formats.h"
#include "conformance/support/markup.h"

namespace ptspec::runner {
namespace {

class TestSuite {
 public:
  void add(const Result& result, const Cause* cause) {
    const Outcome& outcome = result.outcome;
    const std::string verdict = fmt::format("{}: {}", name_of(outcome.verdict),
                                            cause != nullptr ? cause->title : outcome.summary);
    std::string inside;
    if (result.is_new_failure()) {
      std::vector<Fact> facts = facts_of(*cause);
      std::ranges::move(facts_of(result, cause->title), std::back_inserter(facts));
      inside = failure(name_of(outcome.verdict), verdict, facts);
    } else if (outcome.verdict != Verdict::Pass) {
      ++skipped_;
      inside = fmt::format(R"(<skipped message="{}{}"/>)",
                           result.known   ? "known failure, "
                           : result.newer ? "newer than the baseline, "
                                          : "",
                           escape_markup(verdict));
    } else if (result.empty_pass) {
      inside = "<system-out>an empty pass: it refuses the control too</system-out>";
    }
    add(to_string(result.item.tier), result.item.id, result.seconds, inside);
  }

  // A fault of the run as a whole, which must not leave the report green.
  void add_fault(std::string_view type, std::string_view name, std::string_view message,
                 const std::vector<Fact>& facts = {}) {
    add(type, name, 0, failure(type, message, facts));
  }

  std::string to_xml(const Report& report) const {
    const std::string attributes =
        fmt::format(R"(name="{}" tests="{}" failures="{}" errors="0" skipped="{}" time="{:.3f}")",
                    escape_markup(report.name), tests_, failures_, skipped_, report.seconds);
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuites {0}>\n<testsuite {0}>\n{1}</testsuite>\n</testsuites>\n",
        attributes, cases_);
  }

 private:
  void add(std::string_view group, std::string_view name, double seconds, std::string_view inside) {
    ++tests_;
    cases_ += fmt::format(R"(<testcase classname="ptspec.{}" name="{}" time="{:.3f}">{}</testcase>)"
                          "\n",
                          group, escape_markup(name), seconds, inside);
  }

  std::string failure(std::string_view type, std::string_view message,
                      const std::vector<Fact>& facts) {
    ++failures_;
    std::string body;
    for (const Fact& fact : facts) {
      for (const std::string_view line : lines_of(fact.text)) {
        body += fmt::format("{}: {}\n", fact.label, escape_markup(line));
      }
    }
    return fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", type,
                       escape_markup(message), body);
  }

  std::string cases_;
  size_t tests_ = 0;
  size_t failures_ = 0;
  size_t skipped_ = 0;
};

}  // namespace

std::string to_junit(const Report& report) {
  TestSuite suite;
  for (const Result& result : report.results)
    suite.add(result, result.cause ? &report.causes.at(*result.cause) : nullptr);
  for (const StaleEntry& entry : report.stale) {
    if (!entry.newer)
      suite.add_fault("stale", entry.id, "the baseline lists it, but " + entry.reason);
  }
  for (const AdapterFault& fault : report.adapter_faults) {
    if (!report.adapter_faults_are_newer)
      suite.add_fault("adapter", "adapter", fault.trouble, {{"said", fault.message}});
  }
  if (report.not_run > 0) suite.add_fault("unfinished", "time limit", summary_of(report));
  return suite.to_xml(report);
}

}  // namespace ptspec::runner
