// Plainer containers, classes and kinds of value.

#include <algorithm>

#include "conformance/shrink/neutral.h"
#include "conformance/shrink/passes.h"
#include "conformance/shrink/slots.h"
#include "conformance/shrink/storages.h"
#include "reference/object/walk.h"
#include "reference/torch/contents.h"
#include "reference/torch/tensors.h"

namespace ptspec::shrink {
namespace {

constexpr size_t kFewValues = 8;
constexpr size_t kLongChain = 8;

bool is_dictionary(const Graph& graph, Ref ref) {
  return graph.kind(ref) == Kind::Dict || graph.is_ordered_dict(ref);
}

// "the Set", "the deque"
std::string noun_for(const Graph& graph, Ref value) {
  const auto* object = graph.get_if<Object>(value);
  const auto* type = graph.get_if<Global>(object != nullptr ? object->callable : value);
  if (type != nullptr && type->module.starts_with("numpy")) return "the numpy value";
  return "the " + std::string(type != nullptr ? type->name : to_string(graph.kind(value)));
}

// The nearest slots beneath `at` that take any value.
std::vector<size_t> inner_slots(const std::vector<Slot>& slots, size_t at) {
  std::vector<size_t> inner;
  for (size_t i = at + 1; i < slots[at].end;) {
    if (slots[i].takes_anything()) inner.push_back(i);
    i = slots[i].takes_anything() ? slots[i].end : i + 1;
  }
  return inner;
}

void replace_everywhere(Sample& sample, Ref old, Ref replacement) {
  for (const Slot& slot : slots_of(sample.checkpoint)) {
    if (slot.value == old && (slot.takes_anything() || slot.field == Field::Root)) {
      set_slot(sample.checkpoint, slot, replacement);
    }
  }
}

// The root becomes a dict of the innermost values.
void flatten(Sample& sample) {
  Graph& graph = sample.checkpoint.graph;
  const std::vector<Slot> slots = slots_of(sample.checkpoint);
  std::vector<Entry> entries;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (!slots[i].takes_anything() || !inner_slots(slots, i).empty()) continue;
    entries.push_back({graph.str(plain_name(entries.size())), slots[i].value});
  }
  // Many values would take more room with a key for each.
  if (!entries.empty() && entries.size() <= kFewValues)
    sample.checkpoint.root = graph.dict(std::move(entries));
}

// By the id of a value.
std::vector<size_t> count_uses(const Graph& graph, const std::vector<Slot>& slots) {
  std::vector<size_t> uses(graph.size());
  for (const Slot& slot : slots) ++uses[slot.value.id];
  return uses;
}

// A slot whose value nothing else uses, and the slot of the largest value inside that one.
struct ChainLink {
  size_t outer;
  size_t inner;
};

// The links of each long chain, from the outside in.
std::vector<ChainLink> chain_links(const Graph& graph, const std::vector<Slot>& slots) {
  const std::vector<size_t> uses = count_uses(graph, slots);
  std::vector<ChainLink> links;
  std::vector<bool> met(slots.size());
  for (size_t first = 0; first < slots.size(); ++first) {
    if (met[first] || !slots[first].takes_anything()) continue;
    const size_t before = links.size();
    for (size_t at = first; uses[slots[at].value.id] == 1; at = links.back().inner) {
      met[at] = true;
      const std::vector<size_t> inner = inner_slots(slots, at);
      if (inner.empty()) break;
      links.push_back(
          {at, std::ranges::max(inner, {}, [&](size_t i) { return slots[i].end - i; })});
    }
    if (links.size() - before < kLongChain) links.resize(before);
  }
  return links;
}

std::vector<Move> unnesting_moves(const Sample& base) {
  const Graph& graph = base.checkpoint.graph;
  const std::vector<Slot> slots = slots_of(base.checkpoint);
  std::vector<Move> moves;
  if (!is_dictionary(graph, base.checkpoint.root)) {
    moves.push_back({{Trait::Nesting, "put the saved object in a dict"}, [](Sample& sample) {
                       Graph& edited = sample.checkpoint.graph;
                       sample.checkpoint.root =
                           edited.dict({{edited.str(plain_name(0)), sample.checkpoint.root}});
                     }});
  }
  const std::vector<size_t> uses = count_uses(graph, slots);
  for (size_t i = 0; i < slots.size(); ++i) {
    const std::vector<size_t> inner = inner_slots(slots, i);
    if ((i != 0 && !slots[i].takes_anything()) || inner.size() != 1) continue;
    const Ref outer = slots[i].value;
    const Ref content = slots[inner.front()].value;
    if (i == 0 && !is_dictionary(graph, content)) continue;
    // Taking a link out of a cycle could leave one that Python cannot build.
    if (uses[outer.id] > 1 && std::ranges::count(reachable(graph, content), outer) != 0) continue;
    moves.push_back({{Trait::Nesting, "take the value out of " + noun_for(graph, outer)},
                     [=](Sample& sample) { replace_everywhere(sample, outer, content); }});
  }
  return moves;
}

// Each value once, from the places where its type is the user's choice.
template <class Test>
std::vector<Ref> free_values(const Checkpoint& checkpoint, const Test& test) {
  std::vector<Ref> values;
  std::set<Ref> met;
  for (const Slot& slot : slots_of(checkpoint)) {
    const bool is_free = slot.takes_anything() || slot.field == Field::Root;
    if (is_free && test(slot.value) && met.insert(slot.value).second) values.push_back(slot.value);
  }
  return values;
}

// A wrapper is nothing without its class, and the parts of a subclass are of that class.
bool can_unwrap(const Graph& graph, Ref value) {
  const Ref tensor = unwrap_tensor(graph, value);
  const auto is_subclassed = [&](Ref part) { return graph.kind(part) == Kind::Subclassed; };
  return tensor && tensor != value && graph.kind(tensor) != Kind::WrapperTensor &&
         std::ranges::none_of(children(graph, tensor), is_subclassed);
}

void unwrap_tensors(Search& search) {
  const std::shared_ptr<const Sample> base = search.best();
  const Graph& graph = base->checkpoint.graph;
  const std::vector<Slot> slots = slots_of(base->checkpoint);
  const std::vector<Ref> wrapped =
      free_values(base->checkpoint, [&](Ref value) { return can_unwrap(graph, value); });
  search.take_each({Trait::Class, "save a plain tensor in place of a Parameter or a subclass"},
                   wrapped, [&](Sample& sample, Ref value) {
                     for (const Slot& slot : slots) {
                       if (slot.value != value) continue;
                       set_slot(sample.checkpoint, slot, unwrap_tensor(graph, value));
                     }
                   });
}

Trait trait_of_value(const Graph& graph, Ref value) {
  const Kind kind = graph.kind(value);
  if (unwrap_tensor(graph, value) || kind == Kind::Storage || kind == Kind::TypedStorage) {
    return Trait::Form;
  }
  if (kind == Kind::Tuple || kind == Kind::List || kind == Kind::Dict) return Trait::Nesting;
  return kind == Kind::Object ? Trait::Class : Trait::Value;
}

std::vector<Move> tensor_replacements(const Sample& base) {
  const Graph& graph = base.checkpoint.graph;
  std::vector<Move> moves;
  std::set<Ref> met = {base.checkpoint.root};
  uint64_t series = 0;
  const std::vector<Slot> slots = slots_of(base.checkpoint);
  for (size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    if (!slot.takes_anything()) continue;
    // Were a list replaced with all that is in it, it would take the blame for its contents.
    const Kind kind = graph.kind(slot.value);
    const bool is_plain_container = kind == Kind::Tuple || kind == Kind::List || kind == Kind::Dict;
    const auto* tensor = graph.get_if<Tensor>(unwrap_tensor(graph, slot.value));
    const bool is_shared = !met.insert(slot.value).second && graph.kind(slot.value) > Kind::Str;
    const auto edit = [slot, number = series++](Sample& sample) {
      set_slot(sample.checkpoint, slot, add_plain_tensor(sample.checkpoint.graph, number));
    };
    if (is_shared) {
      moves.push_back({{Trait::Sharing, "save no object twice"}, edit});
    } else if (tensor != nullptr ? tensor->quantizer.has_value()
                                 : !is_plain_container || slot.end == i + 1) {
      moves.push_back({{trait_of_value(graph, slot.value),
                        "save a plain tensor in place of " + noun_for(graph, slot.value)},
                       edit});
    }
  }
  return moves.size() > kFewValues ? std::vector<Move>() : moves;
}

}  // namespace

// Level by level, a chain would take as many tries as it has links.
void shorten_chains(Search& search) {
  const std::vector<Slot> slots = slots_of(search.best()->checkpoint);
  const std::vector<ChainLink> links = chain_links(search.best()->checkpoint.graph, slots);
  search.take_most({Trait::Nesting, "nest the value less deeply"}, links.size(),
                   [&](Sample& sample, const Mask& removed) {
                     std::vector<Slot> now = slots;
                     for (size_t i = links.size(); i-- > 0;) {
                       if (!removed[i]) continue;
                       Slot& outer = now[links[i].outer];
                       outer.value = now[links[i].inner].value;
                       set_slot(sample.checkpoint, outer, outer.value);
                     }
                   });
}

void unnest(Search& search) {
  const std::shared_ptr<const Sample> base = search.best();
  if (!is_dictionary(base->checkpoint.graph, base->checkpoint.root) ||
      unnesting_moves(*base).size() > 1) {
    search.attempt({Trait::Nesting, "put the values directly in one dict"}, flatten);
  }
  shorten_chains(search);
  search.take_in_turn(unnesting_moves);
}

void use_plain_classes(Search& search) {
  unwrap_tensors(search);
  const std::shared_ptr<const Sample> base = search.best();
  const Graph& graph = base->checkpoint.graph;
  const auto is_other_mapping = [&](Ref value) {
    return graph.kind(value) == Kind::Object &&
           (graph.is_ordered_dict(value) || !mapping_entries(graph, value).empty());
  };
  search.take_each({Trait::Class, "save a dict in place of another mapping"},
                   free_values(base->checkpoint, is_other_mapping), [&](Sample& sample, Ref value) {
                     sample.checkpoint.graph.replace(value, Dict{mapping_entries(graph, value)});
                   });
  const auto is_other_sequence = [&](Ref value) {
    return graph.kind(value) != Kind::List && !sequence_items(graph, value).empty();
  };
  search.take_each({Trait::Class, "save a list in place of another sequence"},
                   free_values(base->checkpoint, is_other_sequence),
                   [&](Sample& sample, Ref value) {
                     const std::span<const Ref> items = sequence_items(graph, value);
                     sample.checkpoint.graph.replace(value, List{{items.begin(), items.end()}});
                   });
}

void use_plain_tensors(Search& search) { search.take_in_turn(tensor_replacements); }

}  // namespace ptspec::shrink
