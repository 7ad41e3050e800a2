// Removing items, entries and attributes.

#include <algorithm>

#include "conformance/shrink/passes.h"
#include "conformance/shrink/slots.h"
#include "reference/pickle/scanner.h"
#include "reference/support/error.h"
#include "reference/torch/torch_pickler.h"

namespace ptspec::shrink {
namespace {

// With more values than this left, it is their number that the failure needs.
constexpr size_t kCrowd = 8;

// Removes each removable slot that is not kept, and that has none beneath it that is.
void remove_all_but(Sample& sample, const std::vector<Slot>& slots, Mask kept) {
  Graph& graph = sample.checkpoint.graph;
  for (size_t i = slots.size(); i-- > 1;) {
    const Slot& slot = slots[i];
    if (kept[i]) kept[slot.parent] = true;
    if (slot.freedom != Freedom::Removable) continue;
    // Python saves no state in place of an empty one.
    const auto* state = slot.field == Field::State ? graph.get_if<Dict>(slot.value) : nullptr;
    const bool emptied = state != nullptr && state->entries.empty() && slot.end > i + 1;
    if (!kept[i] || emptied) remove_slot(graph, slot);
  }
}

// The values that have no other inside them; a tensor is one, whatever wraps it.
std::vector<size_t> leaves_of(const std::vector<Slot>& slots) {
  std::vector<size_t> leaves;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (!slots[i].takes_anything()) continue;
    if (!leaves.empty() && slots[leaves.back()].end > i) leaves.pop_back();
    leaves.push_back(i);
  }
  return leaves;
}

// 0 for what cannot be saved.
size_t memo_entries(const Checkpoint& checkpoint) {
  using enum pickle::Op;
  StringSink sink;
  try {
    TorchPickler(checkpoint, sink, nullptr).dump_checkpoint();
  } catch (const Error&) {
    return 0;
  }
  const BlobPtr bytes = memory_blob(std::move(sink.bytes));
  pickle::Scanner scanner(*bytes);
  size_t count = 0;
  for (pickle::Op op = PROTO; op != STOP; op = scanner.next().op) {
    count += op == BINPUT || op == LONG_BINPUT || op == MEMOIZE ? 1 : 0;
  }
  return count;
}

// An empty list takes a memo entry for three bytes, where a tensor takes six for three hundred. So
// lists stand in for all but the first value and the last two, whose memo indices stay the same.
void fill_memo_cheaply(Sample& sample, const std::vector<Slot>& slots,
                       const std::vector<size_t>& leaves) {
  Graph& graph = sample.checkpoint.graph;
  const size_t wanted = memo_entries(sample.checkpoint);
  const Ref filler = graph.list({});
  set_slot(sample.checkpoint, slots[leaves[1]], filler);
  Mask kept(slots.size());
  for (const size_t leaf : {leaves[0], leaves[1], leaves.rbegin()[1], leaves.back()}) {
    for (size_t i = leaf; i < slots[leaf].end; ++i) kept[i] = true;
  }
  remove_all_but(sample, slots, kept);
  for (size_t count = memo_entries(sample.checkpoint); count < wanted; ++count) {
    const Ref empty = graph.list({});
    graph.edit<List>(filler).items.push_back(empty);
  }
}

// Bisection stalls where a second bug refuses the half-emptied containers that it tries. Removing
// one large value whole gets past that. The innermost come first. A value that is hardly more than
// one inside it gets no move, or a chain would take as many tries as it has links.
std::vector<Move> whole_removals(const Sample& base) {
  const std::vector<Slot> slots = slots_of(base.checkpoint);
  std::vector<Move> moves;
  std::vector<size_t> largest_inside(slots.size());  // In slots, of the values that have a move.
  for (size_t i = slots.size(); i-- > 0;) {
    const size_t size = slots[i].end - i;
    const size_t inner = largest_inside[i];
    const bool gets_move =
        slots[i].freedom == Freedom::Removable && size > kCrowd && size > inner + inner / kCrowd;
    size_t& of_parent = largest_inside[slots[i].parent];
    of_parent = std::max(of_parent, gets_move ? size : inner);
    if (!gets_move) continue;
    moves.push_back({{Trait::Item, "remove a value"}, [slot = slots[i]](Sample& sample) {
                       remove_slot(sample.checkpoint.graph, slot);
                     }});
  }
  return moves;
}

}  // namespace

void remove_items(Search& search) {
  const std::vector<Slot> slots = slots_of(search.best()->checkpoint);
  std::vector<size_t> sites;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].freedom == Freedom::Removable) sites.push_back(i);
  }
  search.take_most({Trait::Item, "remove a value"}, sites.size(),
                   [&](Sample& sample, const Mask& removed) {
                     Mask kept(slots.size());
                     for (size_t i = 0; i < sites.size(); ++i) kept[sites[i]] = !removed[i];
                     remove_all_but(sample, slots, std::move(kept));
                   });
  search.take_in_turn(whole_removals);
}

void thin_out_crowds(Search& search) {
  const std::shared_ptr<const Sample> base = search.best();
  const std::vector<Slot> slots = slots_of(base->checkpoint);
  const std::vector<size_t> leaves = leaves_of(slots);
  const auto is_costly = [&](size_t leaf) {
    const Kind kind = base->checkpoint.graph.kind(slots[leaf].value);
    return kind != Kind::None && kind != Kind::List;
  };
  if (std::ranges::count_if(leaves, is_costly) <= static_cast<ptrdiff_t>(kCrowd)) return;
  const Step step{Trait::Item, "put smaller values in place of most"};
  if (search.attempt(step, [&](Sample& sample) { fill_memo_cheaply(sample, slots, leaves); })) {
    return;
  }
  search.attempt(step, [&](Sample& sample) {
    for (size_t i = 1; i + 1 < leaves.size(); ++i) {
      set_slot(sample.checkpoint, slots[leaves[i]], Graph::none());
    }
  });
}

void keep_only(Sample& sample, const std::set<Ref>& values) {
  const std::vector<Slot> slots = slots_of(sample.checkpoint);
  Mask kept(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) kept[i] = values.contains(slots[i].value);
  remove_all_but(sample, slots, std::move(kept));
}

}  // namespace ptspec::shrink
