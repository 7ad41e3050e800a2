#pragma once

#include <span>
#include <string>
#include <string_view>

#include "conformance/check/rules.h"

// What `ptspec explain` prints of a rule.
namespace ptspec::rules {

// A case of the corpus that cites the rule.
struct Citation {
  std::string id;
  std::string catches;
};

std::string explanation(const Rule& rule, std::span<const Citation> cases);

// A blank line, the heading and the indented text. Nothing if there is no text.
std::string explanation_section(std::string_view heading, std::string_view text);

}  // namespace ptspec::rules
