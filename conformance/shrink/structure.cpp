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

// The slots from `at` down, for as long as each holds just one value.
std::vector<size_t> chain_beneath(const std::vector<Slot>& slots, size_t at) {
  std::vector<size_t> chain;
  for (auto inner = inner_slots(slots, at); inner.size() == 1;
       inner = inner_slots(slots, chain.back())) {
    chain.push_back(inner.front());
  }
  return chain;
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
  std::vector<size_t> uses(graph.size());
  for (const Slot& slot : slots) ++uses[slot.value.id];
  const auto offer = [&](size_t at, size_t inner) {
    const Ref outer = slots[at].value;
    const Ref content = slots[inner].value;
    if (at == 0 && !is_dictionary(graph, content)) return;
    // Taking a link out of a cycle could leave one that Python cannot build.
    if (uses[outer.id] > 1 && std::ranges::count(reachable(graph, content), outer) != 0) return;
    moves.push_back({{Trait::Nesting, "take the value out of " + noun_for(graph, outer)},
                     [=](Sample& sample) { replace_everywhere(sample, outer, content); }});
  };
  size_t chain_end = 0;
  for (size_t i = 0; i < slots.size(); ++i) {
    const std::vector<size_t> inner = inner_slots(slots, i);
    if ((i != 0 && !slots[i].takes_anything()) || inner.size() != 1) continue;
    if (i > chain_end) {
      // Link by link, a long chain would take as many tries as it has links.
      const std::vector<size_t> chain = chain_beneath(slots, i);
      for (size_t links = chain.size() / 2; links >= kFewValues; links /= 2) offer(i, chain[links]);
      chain_end = chain.back();
    }
    offer(i, inner.front());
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

void unnest(Search& search) {
  const std::shared_ptr<const Sample> base = search.best();
  if (!is_dictionary(base->checkpoint.graph, base->checkpoint.root) ||
      unnesting_moves(*base).size() > 1) {
    search.attempt({Trait::Nesting, "put the values directly in one dict"}, flatten);
  }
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
