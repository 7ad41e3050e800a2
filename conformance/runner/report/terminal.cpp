#include <fmt/format.h>

#include <algorithm>

#include "conformance/runner/adapter/lines.h"
#include "conformance/runner/report/formats.h"
#include "conformance/runner/report/next_steps.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

constexpr std::string_view kPlain = "0";
constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kYellow = "1;33";

constexpr size_t kAllInFullUpTo = 5;
constexpr size_t kIdsListed = 5;

class Screen {
 public:
  explicit Screen(TerminalStyle style) : style_(style) {}

  std::string text;

  std::string paint(std::string_view colour, std::string_view words) const {
    return style_.colour ? fmt::format("\033[{}m{}\033[0m", colour, printable(words))
                         : printable(words);
  }

  void heading(Verdict verdict, std::string_view words) {
    heading_ = verdict;
    text += fmt::format("{}: {}\n", paint(is_silent(verdict) ? kRed : kYellow, name_of(verdict)),
                        paint(kBold, words));
  }

  // CI systems obey a line that starts with certain text, even after blanks. So each starts with
  // ours.
  void fact(const Fact& fact) {
    std::string_view label = fact.label;
    for (const std::string_view line : lines_of(fact.text)) {
      text +=
          fmt::format("    {} {}\n", paint(kFaint, fmt::format("{:<8}", label)), printable(line));
      label = "|";
    }
  }

  void failure(const Result& result, std::string_view title) {
    case_line(result, kBold);
    for (const Fact& each : facts_of(result, title)) fact(each);
  }

  // The first case stands for the others, but a user's own files are all shown.
  void group(const Group& group, bool all_in_full) {
    heading(group.cause->verdict, fmt::format("{} ({})", group.cause->title, cases_of(group)));
    for (const Fact& each : facts_of(*group.cause)) fact(each);
    size_t others = 0;
    for (const Result* result : group.results) {
      if (all_in_full || result == group.results[0] || result->item.json.empty()) {
        failure(*result, group.cause->title);
      } else if (++others <= kIdsListed) {
        case_line(*result, kPlain);
      }
    }
    if (others > kIdsListed)
      text += fmt::format("  and {} more, which --verbose shows\n", others - kIdsListed);
    text += '\n';
  }

  void note(const Fact& note) {
    std::string_view rest = note.text;
    text += fmt::format("{}: {}\n", paint(kYellow, note.label), printable(take_line(rest)));
    fact({"said", std::string(rest)});
  }

  void growth(const Growth& growth) {
    text += fmt::format("{}: {}\n", paint(kBold, "growth"), printable(legend_of(growth)));
    for (const GrowthRow& row : rows_of(growth)) {
      text += fmt::format("  from {}\n", printable(row.files));
      fact({"time", row.time});
      fact({"memory", row.memory});
    }
    text += '\n';
  }

  void to_do(const std::vector<NextStep>& steps) {
    if (!steps.empty()) text += fmt::format("\n{}\n", paint(kBold, "What to do"));
    for (size_t i = 0; i < steps.size(); ++i) {
      text += fmt::format("  {}. {}:\n", i + 1, steps[i].heading);
      for (const std::string& item : steps[i].items)
        text += fmt::format("     - {}\n", printable(item));
      if (!steps[i].option.empty()) text += fmt::format("     {}\n", printable(steps[i].option));
    }
  }

 private:
  void case_line(const Result& result, std::string_view colour) {
    const bool is_other = result.outcome.verdict != heading_;
    text += fmt::format("  {}{}{}\n", paint(colour, result.item.id),
                        is_other ? fmt::format(" ({})", name_of(result.outcome.verdict)) : "",
                        standing_of(result));
  }

  Verdict heading_ = Verdict::Pass;
  TerminalStyle style_;
};

}  // namespace

std::string to_terminal(const Report& report, TerminalStyle style) {
  Screen screen(style);
  const std::vector<Group> groups =
      group_failures(report, style.verbose ? Known::Include : Known::Omit);
  size_t failures = 0;
  for (const Group& group : groups) failures += group.results.size();
  const bool all_in_full = style.verbose || failures <= kAllInFullUpTo;
  for (const Group& group : groups) screen.group(group, all_in_full);
  for (const Result& result : report.results) {
    if (style.verbose && result.outcome.symptom == Symptom::Skipped) {
      screen.note(
          {"skipped", printable(fmt::format("{}: {}; it {}", result.item.id, result.outcome.detail,
                                            result.outcome.summary))});
    }
  }
  if (report.growth) screen.growth(*report.growth);
  for (const Fact& note : notes_on(report)) screen.note(note);
  screen.text +=
      fmt::format("{} ({:.1f} s)\n",
                  screen.paint(report.is_ok() ? kGreen : kRed, summary_of(report)), report.seconds);
  screen.to_do(next_steps(report));
  return screen.text;
}

std::string to_terminal(const Result& failure, TerminalStyle style) {
  Screen screen(style);
  screen.heading(failure.outcome.verdict, headline(failure.outcome));
  screen.failure(failure, headline(failure.outcome));
  if (!failure.outcome.advice.empty()) screen.note({"fix", printable(failure.outcome.advice)});
  return screen.text;
}

}  // namespace ptspec::runner
