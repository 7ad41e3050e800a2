#include "conformance/check/rules.h"

#include <gmock/gmock.h>

#include "reference/support/error.h"

namespace ptspec::rules {
namespace {

constexpr std::string_view kOneRule = R"(## Section

### `a.b`

- A **reader SHOULD** do [this](#this) and `x**2`.
- A **canonical writer MUST NOT** do that.
- A **reader MAY** rest.

```text
# a comment, and no heading
```

See [`c.d`](#cd).

### Prose
- A **nobody** reads this.
)";

TEST(Rules, ParsesClausesAndText) {
  const std::vector<Rule> rules = parse(kOneRule);
  ASSERT_EQ(rules.size(), 1);
  const Rule& rule = rules[0];
  EXPECT_EQ(rule.name, "a.b");
  EXPECT_EQ(rule.statement, "A reader SHOULD do this and `x**2`.");
  EXPECT_EQ(rule.level, Level::Should);
  EXPECT_EQ(rule.subject, Subject::Reader);
  EXPECT_EQ(rule.clause_for_writers().statement, "A canonical writer MUST NOT do that.");
  EXPECT_EQ(rule.clause_for_writers().level, Level::Must);
  EXPECT_EQ(rule.clauses.back().level, Level::May);
  EXPECT_EQ(rule.clause_for_writers().subject, Subject::CanonicalWriter);
  EXPECT_THAT(rule.text, testing::EndsWith("(#cd)."));
}

TEST(Rules, RefusesARuleOutOfForm) {
  EXPECT_THROW(parse("### `a.b`\n\nOnly prose.\n"), Error);
  EXPECT_THROW(parse("### `a.b`\n- A **reader MAY** rest.\n"), Error);
  EXPECT_THROW(parse("### `a.b`\n- A **reader CAN** rest.\n"), Error);
  EXPECT_THROW(parse(std::string(kOneRule).append(kOneRule)), Error);
}

TEST(Rules, FindsThoseOfTheSpecification) {
  const Rule* rule = find("zip.alignment");
  ASSERT_NE(rule, nullptr);
  EXPECT_EQ(rule->subject, Subject::Writer);
  EXPECT_EQ(rule->level, Level::Should);
  EXPECT_EQ(find("zip"), nullptr);
}

}  // namespace
}  // namespace ptspec::rules
