#include "conformance/runner/judge/reader.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "conformance/description/description.h"
#include "conformance/runner/judge/rows.h"
#include "conformance/runner/judge/tree.h"

namespace ptspec::runner {
namespace {

// The top-level keys under which tensors sit. The empty one stands for the saved object itself.
std::set<std::string> root_keys(const corpus::Answer& answer) {
  std::set<std::string> keys;
  for (const corpus::ExpectedTensor& tensor : answer.tensors) {
    const Path& path = tensor.path;
    const bool fits_a_command = path.size() > 1 && !path[0].is_integer &&
                                path[0].text.find('\0') == std::string::npos &&
                                path[0].text == comparable(path[0].text);
    keys.insert(fits_a_command ? path[0].text : "");
  }
  if (keys.empty()) keys.emplace();
  return keys;
}

void put_under(const std::string& key, Row& row) {
  if (key.empty()) return;
  if (row.path) row.path->insert(row.path->begin(), {key, false});
  row.name = row.path ? dotted(*row.path) : key + '.' + row.name;
}

// Sparse and quantised parts and the tree are held against the description, which was captured
// from the live object.
Outcome judge_optional_levels(const Implementation& implementation, const corpus::Answer& answer,
                              const Output& output) {
  const bool parts = implementation.gives_parts ||
                     std::ranges::any_of(output.rows, [](auto& row) { return !row.part.empty(); });
  const bool tree = implementation.gives_tree || output.tree;
  if ((!parts && !tree) || answer.description.empty()) return {};
  const Checkpoint expected = description::parse(answer.description);
  Outcome outcome;
  if (parts) {
    outcome = judge_rows(
        part_rows(expected), output.rows,
        {.widens_floats = implementation.widens_floats, .needs_parts = implementation.gives_parts});
  }
  if (!tree) return outcome;
  return std::ranges::min(outcome, judge_tree(expected, output.tree), {}, &Outcome::verdict);
}

}  // namespace

Reply ask_reader(Adapter& adapter, const corpus::Case& item, const corpus::Answer& answer) {
  if (!adapter.implementation().needs_root_key) return adapter.ask({item.file});
  Reply whole;
  for (const std::string& key : root_keys(answer)) {
    Reply reply = adapter.ask({.input = item.file, .key = key});
    if (reply.kind != Reply::Kind::Done) return reply;
    for (Row& row : reply.output.rows) put_under(key, row);
    std::ranges::move(reply.output.rows, std::back_inserter(whole.output.rows));
    if (reply.output.tree) whole.output.tree = std::move(reply.output.tree);
    if (!reply.message.empty()) whole.message = std::move(reply.message);
  }
  return whole;
}

Outcome judge_reading(const Implementation& implementation, const corpus::Case& item,
                      const corpus::Answer& answer, const Output& output) {
  const Outcome dense =
      judge_rows(expected_rows(answer), output.rows, {item.file, implementation.widens_floats});
  return std::ranges::min(dense, judge_optional_levels(implementation, answer, output), {},
                          &Outcome::verdict);
}

}  // namespace ptspec::runner
