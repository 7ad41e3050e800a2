#include "conformance/runner/judge/reader.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "conformance/description/description.h"
#include "conformance/runner/judge/rows.h"
#include "conformance/runner/judge/tree.h"
#include "reference/load.h"
#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

std::vector<Expected> rows_due(const Implementation& implementation, const corpus::Answer& answer) {
  std::vector<Expected> rows = expected_rows(answer.tensors);
  if (implementation.gives_objects)
    std::ranges::move(expected_rows(answer.object_tensors), std::back_inserter(rows));
  return rows;
}

// Room for every row, also widened, and for some that spell out a storage as large as the file.
uint64_t bytes_due(const corpus::Case& item, const corpus::Answer& answer) {
  constexpr uint64_t kWholeStorages = 4;
  uint64_t bytes = kWholeStorages * item.size;
  for (const Expected& row : rows_due({.gives_objects = true}, answer)) {
    bytes += element_count(row.shape) * std::max<uint64_t>(info(row.dtype).itemsize, sizeof(float));
  }
  return bytes;
}

// Whether it sits under a string that the reader cannot be told. The empty one means the saved
// object, and a command's argument holds neither a NUL nor a lone surrogate.
bool is_under_untold_key(const Path& path) {
  if (path.size() < 2 || path[0].is_integer) return false;
  const std::string& key = path[0].text;
  return key.empty() || key.find('\0') != std::string::npos || key != comparable(key);
}

// The top-level keys under which tensors sit. The empty one stands for the saved object itself.
std::set<std::string> root_keys(const std::vector<Expected>& expected) {
  std::set<std::string> keys;
  for (const Expected& tensor : expected) {
    const Path& path = tensor.path;
    const bool has_key = path.size() > 1 && !path[0].is_integer && !is_under_untold_key(path);
    keys.insert(has_key ? path[0].text : "");
  }
  if (keys.empty()) keys.emplace();
  return keys;
}

auto optional_rows(const Implementation& implementation) {
  return implementation.needs_root_key ? is_under_untold_key : nullptr;
}

void put_under(const std::string& key, Row& row) {
  if (key.empty()) return;
  if (row.path) row.path->insert(row.path->begin(), {key, false});
  row.name = row.path ? dotted(*row.path) : key + '.' + row.name;
}

// Sparse and quantised parts and the tree are held against the description, which was captured
// from the live object. For a file that is in no corpus they are held against our own reading.
Outcome judge_optional_levels(const Implementation& implementation, const corpus::Case& item,
                              const corpus::Answer& answer, const Output& output) {
  const bool parts = implementation.gives_parts ||
                     std::ranges::any_of(output.rows, [](auto& row) { return !row.part.empty(); });
  const bool tree = implementation.gives_tree || output.tree;
  const bool is_in_a_corpus = !item.json.empty();
  if ((!parts && !tree) || (is_in_a_corpus && answer.description.empty())) return {};
  const Checkpoint expected =
      is_in_a_corpus ? description::parse(answer.description) : load(item.file);
  Outcome outcome;
  if (parts) {
    outcome = judge_rows(part_rows(expected), output.rows,
                         {.widens_floats = implementation.widens_floats,
                          .needs_parts = implementation.gives_parts,
                          .by_last_key = implementation.names_by_last_key,
                          .is_optional = optional_rows(implementation)});
  }
  if (!tree) return outcome;
  return std::ranges::min(outcome, judge_tree(expected, output.tree.get()), {}, &Outcome::verdict);
}

}  // namespace

Reply ask_reader(Adapter& adapter, const corpus::Case& item, const corpus::Answer& answer) {
  const Implementation& implementation = adapter.implementation();
  const uint64_t bytes = bytes_due(item, answer);
  if (!implementation.needs_root_key) return adapter.ask({.input = item.file, .bytes = bytes});
  Reply whole;
  for (const std::string& key : root_keys(rows_due(implementation, answer))) {
    Reply reply = adapter.ask({.input = item.file, .key = key, .bytes = bytes});
    if (reply.kind != Reply::Kind::Done) return reply;
    for (Row& row : reply.output.rows) put_under(implementation.names_by_last_key ? "" : key, row);
    std::ranges::move(reply.output.rows, std::back_inserter(whole.output.rows));
    if (reply.output.tree) whole.output.tree = std::move(reply.output.tree);
    if (!reply.message.empty()) whole.message = std::move(reply.message);
  }
  return whole;
}

Outcome judge_reading(const Implementation& implementation, const corpus::Case& item,
                      const corpus::Answer& answer, const Output& output) {
  const Outcome dense = judge_rows(rows_due(implementation, answer), output.rows,
                                   {.file = item.file,
                                    .widens_floats = implementation.widens_floats,
                                    .inside_objects = implementation.gives_objects,
                                    .by_last_key = implementation.names_by_last_key,
                                    .skipped = implementation.skipped,
                                    .is_optional = optional_rows(implementation)});
  return std::ranges::min(dense, judge_optional_levels(implementation, item, answer, output), {},
                          &Outcome::verdict);
}

}  // namespace ptspec::runner
