#include "conformance/runner/judge/tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "conformance/runner/adapter/output.h"
#include "reference/object/integer.h"
#include "reference/object/walk.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/tensors.h"

namespace ptspec::runner {
namespace {

using nlohmann::json;

// VALUE for {"TAG": VALUE}, and null for all else.
const json& tagged(const json& node, const char* tag) {
  static const json absent;
  return node.is_object() && node.contains(tag) ? node[tag] : absent;
}

// Never the whole of a container, whose depth the adapter chooses.
std::string show_node(const json& node) {
  if (node.is_array()) return fmt::format("an array of {}", node.size());
  if (!node.is_object()) return printable(node.dump().substr(0, 80));
  if (node.size() != 1) return fmt::format("an object with {} members", node.size());
  const json& value = node.begin().value();
  return fmt::format("{{{}: {}}}", repr(node.begin().key()),
                     value.is_object() ? "..." : show_node(value));
}

bool is_same_float(double value, const json& node) {
  const json& bits = tagged(node, "float");
  if (bits.is_string()) return bits == fmt::format("{:016x}", std::bit_cast<uint64_t>(value));
  return node.is_number() && node.get<double>() == value &&
         (!node.is_number_float() || std::signbit(node.get<double>()) == std::signbit(value));
}

class TreeJudge {
 public:
  explicit TreeJudge(const Graph& graph) : graph_(graph) {}

  // The first difference, as a path from `ref` and a message.
  std::optional<std::string> differs(Ref ref, const json& node) {
    if (!entered_.insert(ref).second) return std::nullopt;
    const NestingGuard guard(depth_);
    auto difference = differs_inside(ref, node);
    entered_.erase(ref);
    return difference;
  }

 private:
  std::optional<std::string> differs_inside(Ref ref, const json& node) {
    if (const auto* list = graph_.get_if<List>(ref)) return items_differ(ref, list->items, node);
    if (const auto* tuple = graph_.get_if<Tuple>(ref)) return items_differ(ref, tuple->items, node);
    const std::vector<Entry> entries = mapping_entries(graph_, ref);
    if (!entries.empty() || graph_.kind(ref) == Kind::Dict || graph_.is_ordered_dict(ref)) {
      return entries_differ(ref, entries, node);
    }
    if (is_same_leaf(ref, node)) return std::nullopt;
    return mismatch(ref, node);
  }

  std::string mismatch(Ref ref, const json& node) const {
    return fmt::format(" should be {}, and is {}", summary(graph_, ref), show_node(node));
  }

  std::optional<std::string> items_differ(Ref ref, const std::vector<Ref>& items,
                                          const json& node) {
    if (!node.is_array() || node.size() != items.size()) return mismatch(ref, node);
    for (size_t i = 0; i < items.size(); ++i) {
      if (const auto inner = differs(items[i], node[i])) return fmt::format("[{}]{}", i, *inner);
    }
    return std::nullopt;
  }

  std::optional<std::string> entries_differ(Ref ref, const std::vector<Entry>& entries,
                                            const json& node) {
    const json& pairs = tagged(node, "dict");
    if (!pairs.is_array() || pairs.size() != entries.size()) return mismatch(ref, node);
    for (size_t i = 0; i < entries.size(); ++i) {
      if (!pairs[i].is_array() || pairs[i].size() != 2) {
        return fmt::format(" should have a [key, value] pair, and has {}", show_node(pairs[i]));
      }
      if (const auto inner = differs(entries[i].key, pairs[i][0])) {
        return fmt::format(".keys()[{}]{}", i, *inner);
      }
      if (const auto inner = differs(entries[i].value, pairs[i][1])) {
        return subscript(graph_, entries[i].key) + *inner;
      }
    }
    return std::nullopt;
  }

  bool is_same_set(const std::vector<Ref>& items, const json& node) {
    const json& members = tagged(node, "set");
    const auto is_member = [&](Ref item) {
      return std::any_of(members.begin(), members.end(),
                         [&](const json& member) { return !differs(item, member); });
    };
    return members.is_array() && members.size() == items.size() &&
           std::ranges::all_of(items, is_member);
  }

  bool is_same_leaf(Ref ref, const json& node) {
    switch (graph_.kind(ref)) {
      case Kind::None:
        return node.is_null();
      case Kind::Bool:
        return node == graph_.get<Bool>(ref).value;
      case Kind::Int:
      case Kind::BigInt:
        return node.is_number_integer() ? node.dump() == to_decimal(graph_, ref)
                                        : tagged(node, "int") == to_decimal(graph_, ref);
      case Kind::Float:
        return is_same_float(graph_.get<Float>(ref).value, node);
      case Kind::Str:
        return node.is_string() &&
               comparable(node.get<std::string>()) == comparable(graph_.get<Str>(ref).text);
      case Kind::Bytes:
        return tagged(node, "bytes") == to_hex(graph_.get<Bytes>(ref).data);
      case Kind::ByteArray:
        return tagged(node, "bytes") == to_hex(graph_.get<ByteArray>(ref).data);
      case Kind::Set:
        return is_same_set(graph_.get<Set>(ref).items, node);
      case Kind::FrozenSet:
        return is_same_set(graph_.get<FrozenSet>(ref).items, node);
      default:
        return true;  // Tensors have their rows, and other objects are no part of this level.
    }
  }

  const Graph& graph_;
  size_t depth_ = 0;
  std::set<Ref> entered_;
};

}  // namespace

Outcome judge_tree(const Checkpoint& expected, const json* line) {
  if (line == nullptr)
    return {Verdict::Missing, Symptom::NoTree, R"(prints no "tree" line, which --tree demands)"};
  const auto difference = TreeJudge(expected.graph).differs(expected.root, line->at("tree"));
  if (!difference) return {};
  return {Verdict::Wrong, Symptom::OtherTree, "gives another tree", "tree" + *difference};
}

}  // namespace ptspec::runner
