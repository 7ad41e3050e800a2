#include <fmt/format.h>

#include <algorithm>

#include "conformance/runner/adapter/lines.h"
#include "conformance/runner/report/formats.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kYellow = "1;33";

constexpr size_t kAllInFullUpTo = 5;
constexpr size_t kIdsListed = 8;

class Screen {
 public:
  explicit Screen(TerminalStyle style) : style_(style) {}

  std::string text;

  std::string paint(std::string_view colour, std::string_view words) const {
    return style_.colour ? fmt::format("\033[{}m{}\033[0m", colour, printable(words))
                         : printable(words);
  }

  void heading(Verdict verdict, std::string_view words) {
    text += fmt::format("{}: {}\n",
                        paint(verdict <= Verdict::Accepted ? kRed : kYellow, name_of(verdict)),
                        paint(kBold, words));
  }

  void fact(const Fact& fact) {
    std::string_view label = fact.label;
    for (const std::string_view line : lines_of(fact.text)) {
      text +=
          fmt::format("    {} {}\n", paint(kFaint, fmt::format("{:<8}", label)), printable(line));
      label = "";
    }
  }

  void failure(const Result& result) {
    text += fmt::format("  {}{}\n", paint(kBold, result.item.id), result.known ? " (known)" : "");
    for (const Fact& each : facts_of(result)) fact(each);
  }

  void group(const Group& group, size_t in_full) {
    const size_t count = group.results.size();
    heading(group.verdict, fmt::format("{} ({})", group.headline, counted(count, "case")));
    for (size_t i = 0; i < count; ++i) {
      if (i < in_full) {
        failure(*group.results[i]);
      } else if (i < in_full + kIdsListed) {
        text += fmt::format("  {}\n", printable(group.results[i]->item.id));
      }
    }
    if (count - std::min(count, in_full) > kIdsListed) {
      text += fmt::format("  and {} more, which --verbose shows\n", count - in_full - kIdsListed);
    }
    text += '\n';
  }

  void note(std::string_view label, std::string_view words) {
    text += fmt::format("{}: {}\n", paint(kYellow, label), printable(words));
  }

 private:
  TerminalStyle style_;
};

}  // namespace

std::string to_terminal(const Report& report, TerminalStyle style) {
  Screen screen(style);
  const bool all_in_full = style.verbose || report.count_new_failures() <= kAllInFullUpTo;
  for (const Group& group : group_failures(report, style.verbose ? Known::Include : Known::Omit)) {
    screen.group(group, all_in_full ? group.results.size() : 1);
  }
  for (const StaleEntry& entry : report.stale) {
    screen.note("stale", fmt::format("the baseline lists {}, but {}", entry.id, entry.reason));
  }
  if (!report.stale.empty()) screen.note("mend", "run all the cases with --update-baseline");
  for (const std::string& advice : advice_on(report)) screen.note("mend", advice);
  if (report.role == Role::Writer) screen.text += "levels: " + levels_of(report) + '\n';
  return screen.text + fmt::format("{} ({:.1f} s)\n",
                                   screen.paint(report.is_ok() ? kGreen : kRed, summary_of(report)),
                                   report.seconds);
}

std::string to_terminal(const Result& failure, TerminalStyle style) {
  Screen screen(style);
  screen.heading(failure.outcome.verdict, headline(failure.outcome));
  screen.failure(failure);
  if (!failure.outcome.advice.empty()) screen.note("mend", failure.outcome.advice);
  return screen.text;
}

}  // namespace ptspec::runner
