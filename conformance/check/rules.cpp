#include "conformance/check/rules.h"

#include <algorithm>

#include "reference/support/error.h"

namespace ptspec::rules {
namespace {

constexpr std::string_view kRuleHeading = "### `";
constexpr std::string_view kClauseStart = "- A **";

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

Clause parse_clause(const std::string& rule, std::string_view line) {
  for (const Subject subject : {Subject::Reader, Subject::Writer, Subject::CanonicalWriter}) {
    for (const Level level : {Level::Must, Level::Should, Level::May}) {
      std::string opening(kClauseStart);
      opening.append(to_string(subject)).append(" ").append(to_string(level));
      const bool forbids = level == Level::Must && line.starts_with(opening + " NOT** ");
      if (forbids || line.starts_with(opening + "** "))
        return {subject, level, plain(line.substr(2))};
    }
  }
  throw Error::usage("a clause of rule " + rule + " opens with no known subject and level");
}

// A finding cites the first clause for its subject, and nothing can fall short of a permission.
void add_clause(Rule& rule, Clause clause) {
  if (clause.level == Level::May &&
      std::ranges::count(rule.clauses, clause.subject, &Clause::subject) == 0) {
    throw Error::usage("rule " + rule.name + " has a MAY before any demand on the same subject");
  }
  rule.clauses.push_back(std::move(clause));
}

// Takes lines up to the next heading. A comment in a code block is none.
Rule take_rule(std::string_view name, std::string_view& markdown) {
  Rule rule{.name = std::string(name)};
  for (bool in_code = false; !markdown.empty() && (in_code || !markdown.starts_with('#'));) {
    const std::string_view line = take_line(markdown);
    if (line.starts_with("```")) in_code = !in_code;
    if (line.starts_with(kClauseStart)) add_clause(rule, parse_clause(rule.name, line));
    if (!line.empty() || !rule.text.empty()) rule.text.append(line).append("\n");
  }
  if (rule.clauses.empty()) throw Error::usage("rule " + rule.name + " has no clause");
  rule.text.erase(rule.text.find_last_not_of('\n') + 1);
  rule.level = rule.clauses[0].level;
  rule.subject = rule.clauses[0].subject;
  rule.statement = rule.clauses[0].statement;
  return rule;
}

}  // namespace

std::string plain(std::string_view markdown) {
  std::string text(markdown);
  // A bold mark has a space on its outer side, which Python's power operator has not.
  for (size_t at = 0; (at = text.find(" **", at)) != std::string::npos;) {
    text.erase(++at, 2);
    if (const size_t end = text.find("**", at); end != std::string::npos) text.erase(end, 2);
  }
  for (size_t at = 0; (at = text.find("](#", at)) != std::string::npos;) {
    text.erase(at, text.find(')', at) + 1 - at);
    text.erase(text.rfind('[', --at), 1);
  }
  return text;
}

std::string_view to_string(Level level) {
  if (level == Level::Must) return "MUST";
  return level == Level::Should ? "SHOULD" : "MAY";
}

std::string_view to_string(Subject subject) {
  if (subject == Subject::Reader) return "reader";
  return subject == Subject::Writer ? "writer" : "canonical writer";
}

const Clause& Rule::clause_for(Subject who) const {
  const auto found = std::ranges::find(clauses, who, &Clause::subject);
  return found != clauses.end() ? *found : clause_for_writers();
}

const Clause& Rule::clause_for_writers() const {
  const auto found = std::ranges::find_if(
      clauses, [](const Clause& clause) { return clause.subject != Subject::Reader; });
  return found != clauses.end() ? *found : clauses.front();
}

std::string_view specification() {
  static constexpr char kText[] =
#include "SPEC.md.inc"
      ;
  return {kText, sizeof(kText) - 1};
}

std::vector<Rule> parse(std::string_view markdown) {
  std::vector<Rule> rules;
  while (!markdown.empty()) {
    std::string_view name = take_line(markdown);
    if (!name.starts_with(kRuleHeading)) continue;
    name.remove_prefix(kRuleHeading.size());
    Rule rule = take_rule(name.substr(0, name.find('`')), markdown);
    if (std::ranges::find(rules, rule.name, &Rule::name) != rules.end()) {
      throw Error::usage("rule " + rule.name + " is defined twice");
    }
    rules.push_back(std::move(rule));
  }
  return rules;
}

std::span<const Rule> all() {
  static const std::vector<Rule> rules = parse(specification());
  return rules;
}

const Rule* find(std::string_view name) {
  const auto found = std::ranges::find(all(), name, &Rule::name);
  return found != all().end() ? &*found : nullptr;
}

}  // namespace ptspec::rules
