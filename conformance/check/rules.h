#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The rules of SPEC.md, read from the copy of it that is built into the program.
namespace ptspec::rules {

enum class Level : uint8_t { Must, Should, May };  // MUST NOT is Must.
enum class Subject : uint8_t { Reader, Writer, CanonicalWriter };

std::string_view to_string(Level level);      // "MUST"
std::string_view to_string(Subject subject);  // "canonical writer"

// One demand of a rule.
struct Clause {
  Subject subject = Subject::Reader;
  Level level = Level::Must;
  std::string statement;  // On one line: "A reader MUST accept ...".
};

struct Rule {
  std::string name;  // "zip.alignment"
  // These three are those of the first clause, which is the point of the rule.
  Level level = Level::Must;
  Subject subject = Subject::Reader;
  std::string statement;
  std::vector<Clause> clauses;
  std::string text;  // The whole of it, in Markdown, without its heading.

  // The first clause for `who`; failing that, the first for any writer; failing that, the first.
  const Clause& clause_for(Subject who) const;
  // What a file that departs from the rule, yet can be read, falls short of.
  const Clause& clause_for_writers() const;
};

std::span<const Rule> all();              // In the order of SPEC.md.
const Rule* find(std::string_view name);  // Null for a name that is none.

std::string_view specification();

// Without bold marks, and with each link within SPEC.md reduced to its text.
std::string plain(std::string_view markdown);

// Throws if a rule is not in the form that SPEC.md's "Conventions" gives.
std::vector<Rule> parse(std::string_view markdown);

}  // namespace ptspec::rules
