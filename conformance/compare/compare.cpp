#include "conformance/compare/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "conformance/compare/comparer.h"
#include "reference/object/walk.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/torch/tensors.h"

namespace ptspec {
namespace {

// Python itself may share or copy the others, so that their identity says nothing.
bool is_mutable(Kind kind) {
  using enum Kind;
  return kind == ByteArray || kind == List || kind == Dict || kind == Set || kind == Object ||
         (kind >= Tensor && kind <= Subclassed);
}

std::optional<std::string_view> payload_of(const Graph& graph, Ref ref) {
  if (const auto* str = graph.get_if<Str>(ref)) return str->text;
  if (const auto* bytes = graph.get_if<Bytes>(ref)) return bytes->data;
  if (const auto* array = graph.get_if<ByteArray>(ref)) return array->data;
  if (const auto* big = graph.get_if<BigInt>(ref)) return big->bytes;
  return std::nullopt;
}

uint64_t stored_bytes(const Graph& graph) {
  uint64_t total = 0;
  for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
    const auto* storage = graph.get_if<Storage>(ref);
    if (storage != nullptr && storage->data) total += storage->data->size();
    total += payload_of(graph, ref).value_or("").size();  // The data of numpy arrays.
  }
  return total;
}

std::string show_global(const Global& global) {
  if (global.extension_code != 0) return fmt::format("extension {}", global.extension_code);
  // numpy 2 moved its core.
  constexpr std::string_view kCore = "numpy._core";
  const bool moved = global.module.starts_with(kCore);
  return (moved ? "numpy.core" + global.module.substr(kCore.size()) : global.module) + "." +
         global.name;
}

}  // namespace

Comparer::Comparer(const Checkpoint& a, const Checkpoint& b, Sameness sameness)
    : a_(Graph::on_top_of(a.graph)),
      b_(Graph::on_top_of(b.graph)),
      sameness_(sameness),
      steps_left_(4 * kPathLimit.value_or(limits::path_steps(a_.size() + b_.size()))),
      most_bytes_(kExpansionLimit.value_or(
          limits::expanded_bytes(std::max(stored_bytes(a.graph), stored_bytes(b.graph)),
                                 std::max(a.file_bytes, b.file_bytes)))) {}

bool Comparer::same(Ref a, Ref b) {
  spend(1);
  if (!a && !b) return true;
  if (!a || !b || a_.kind(a) != b_.kind(b)) {
    return differ(fmt::format("{} against {}", a ? summary(a_, a) : "nothing",
                              b ? summary(b_, b) : "nothing"));
  }
  if (is_mutable(a_.kind(a)) && !same_sharing(a, b, "object")) return false;
  if (a_.kind(a) > Kind::Int && !met_.insert(uint64_t{a.id} << 32U | b.id).second) return true;
  const NestingGuard guard(depth_);
  if (same_kind(a, b)) return same_effects(a, b);
  if (!difference_.message.empty()) return false;
  const std::string text_a = summary(a_, a);
  const std::string text_b = summary(b_, b);
  return differ(text_a == text_b ? text_a + " differs in what is not shown here"
                                 : text_a + " against " + text_b);
}

// Gives no message where the summaries of the two say it all.
bool Comparer::same_kind(Ref a, Ref b) {
  if (const auto payload = payload_of(a_, a)) {
    spend(payload->size() / 4096);
    const std::string_view other = payload_of(b_, b).value_or("");
    if (*payload == other || summary(a_, a) != summary(b_, b)) return *payload == other;
    return differ(fmt::format("{} differs from byte {} on", summary(a_, a),
                              std::ranges::mismatch(*payload, other).in1 - payload->begin()));
  }
  switch (a_.kind(a)) {
    case Kind::None:
      return true;
    case Kind::Bool:
      return a_.get<Bool>(a).value == b_.get<Bool>(b).value;
    case Kind::Int:
      return a_.get<Int>(a).value == b_.get<Int>(b).value;
    case Kind::Float:
      return std::bit_cast<uint64_t>(a_.get<Float>(a).value) ==
             std::bit_cast<uint64_t>(b_.get<Float>(b).value);
    case Kind::Tuple:
      return same_items(a_.get<Tuple>(a).items, b_.get<Tuple>(b).items);
    case Kind::List:
      return same_items(a_.get<List>(a).items, b_.get<List>(b).items);
    case Kind::Dict:
      return same_entries(a, b);
    case Kind::Set:
      return same_set(a_.get<Set>(a).items, b_.get<Set>(b).items);
    case Kind::FrozenSet:
      return same_set(a_.get<FrozenSet>(a).items, b_.get<FrozenSet>(b).items);
    case Kind::Global:
      return show_global(a_.get<Global>(a)) == show_global(b_.get<Global>(b));
    case Kind::Object:
      return same_object(a, b);
    default:
      return same_torch_value(a, b);
  }
}

bool Comparer::same_effects(Ref a, Ref b) {
  if (a_.effects(a) == nullptr && b_.effects(b) == nullptr) return true;
  const auto popped = [](const Graph& graph, Ref ref, std::vector<Effect> Effects::* side) {
    std::vector<Ref> values;
    if (const Effects* effects = graph.effects(ref)) {
      for (const Effect& effect : effects->*side) values.push_back(effect.value);
    }
    return values;
  };
  const auto same_side = [&](std::string_view name, std::vector<Effect> Effects::* side) {
    const std::vector<Ref> in_a = popped(a_, a, side);
    const std::vector<Ref> in_b = popped(b_, b, side);
    if (in_a.size() == in_b.size()) return same_items(in_a, in_b, fmt::format(".{}", name));
    return differ(fmt::format("calls {} it whose result is dropped: {} against {}", name,
                              in_a.size(), in_b.size()));
  };
  return same_side("before", &Effects::before) && same_side("after", &Effects::after);
}

bool Comparer::same_sharing(Ref a, Ref b, std::string_view what) {
  if (sameness_ < Sameness::Sharing) return true;
  const Ref partner_of_a = partner_of_a_.try_emplace(a.id, b).first->second;
  const Ref partner_of_b = partner_of_b_.try_emplace(b.id, a).first->second;
  if (partner_of_a == b && partner_of_b == a) return true;
  return differ(fmt::format("the {} is shared with an earlier one in the {}, and not in the {}",
                            what, partner_of_a != b ? "first" : "second",
                            partner_of_a != b ? "second" : "first"));
}

bool Comparer::same_field(std::string_view edge, Ref a, Ref b) { return same(a, b) || under(edge); }

bool Comparer::same_items(std::span<const Ref> a, std::span<const Ref> b, std::string_view edge) {
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (!same(a[i], b[i])) return under(fmt::format("{}[{}]", edge, i));
  }
  return a.size() == b.size() || differ(fmt::format("{} items against {}", a.size(), b.size()));
}

bool Comparer::same_set(const std::vector<Ref>& a, const std::vector<Ref>& b) {
  if (a.size() != b.size()) return differ(fmt::format("{} items against {}", a.size(), b.size()));
  if (same_items(order_a_.sorted(a), order_b_.sorted(b))) return true;
  difference_.path.clear();  // An index into a set would mean nothing.
  return differ("the sets have different items");
}

bool Comparer::same_entries(Ref a, Ref b) {
  const std::vector<Entry> in_a = mapping_entries(a_, a);
  const std::vector<Entry> in_b = mapping_entries(b_, b);
  spend(in_a.size() + in_b.size());
  const size_t common = std::min(in_a.size(), in_b.size());
  for (size_t i = 0; i < common; ++i) {
    if (!same(in_a[i].key, in_b[i].key)) return under(fmt::format(".keys()[{}]", i));
    if (!same(in_a[i].value, in_b[i].value)) return under(subscript(a_, in_a[i].key));
  }
  if (in_a.size() == in_b.size()) return true;
  const bool first = in_a.size() > common;
  return differ(fmt::format("only the {} has the key {}", first ? "first" : "second",
                            first ? summary(a_, in_a[common].key) : summary(b_, in_b[common].key)));
}

bool Comparer::same_object(Ref a, Ref b) {
  const std::optional<bool> by_value = same_numpy_value(a, b);
  if (by_value && (!*by_value || sameness_ < Sameness::Layout)) return *by_value;
  return same_call(a, b);
}

bool Comparer::same_call(Ref a, Ref b) {
  const auto& x = a_.get<Object>(a);
  const auto& y = b_.get<Object>(b);
  // Python 2 gave an OrderedDict its pairs as an argument.
  const bool by_entries = a_.is_ordered_dict(a) && b_.is_ordered_dict(b);
  if (!same_field(".func", x.callable, y.callable)) return false;
  if (x.how != y.how) return differ("one object is made by a call, and the other by __new__");
  return (by_entries || same_field(".args", x.args, y.args)) &&
         same_field(".kwargs", x.kwargs, y.kwargs) && same_items(x.listitems, y.listitems) &&
         same_entries(a, b) && same_field(".state_setter", x.state_setter, y.state_setter) &&
         same_field(".state", x.state, y.state);
}

// Whether no attributes are None or an empty dict depends on the Python that saved them.
bool Comparer::same_attributes(Ref a, Ref b) {
  const auto if_any = [](const Graph& graph, Ref state) {
    const auto* dict = graph.get_if<Dict>(state);
    return state == Graph::none() || (dict != nullptr && dict->entries.empty()) ? Ref{} : state;
  };
  return same_field(".state", if_any(a_, a), if_any(b_, b));
}

bool Comparer::agree(std::string_view what, std::string_view a, std::string_view b) {
  return a == b || differ(fmt::format("{} {} against {}", what, a, b));
}

bool Comparer::differ(std::string message) {
  difference_.message = std::move(message);
  return false;
}

bool Comparer::under(std::string_view edge) {
  difference_.path.insert(0, edge);
  return false;
}

void Comparer::spend(uint64_t steps) {
  if (steps > steps_left_)
    throw kPathLimit.passed("shared objects give more pairs to compare than the limit");
  steps_left_ -= steps;
}

std::string to_string(const ValueDifference& difference) {
  return difference.path.empty() ? difference.message : difference.path + ": " + difference.message;
}

std::optional<ValueDifference> compare(const Checkpoint& a, const Checkpoint& b,
                                       Sameness sameness) {
  Comparer comparer(a, b, sameness);
  if (!comparer.same(a.root, b.root)) return comparer.difference();
  if (!a.omission && !b.omission) return std::nullopt;
  const Finding& unknown = a.omission ? *a.omission : *b.omission;
  return ValueDifference{.message = fmt::format("the {} cannot be compared in full: {}",
                                                a.omission ? "first" : "second", unknown.message)};
}

}  // namespace ptspec
