// Containers large enough to reach the edges of batches, of memo indices and of storage keys.

#include <algorithm>

#include "conformance/random/draft.h"
#include "conformance/random/fixtures.h"

namespace ptspec::random {
namespace {

// The picklers write items a thousand at a time, and disagree about the last batch.
size_t batch_edge(Choices& choose) {
  return choose.pick<size_t>({1000, 1001, 999, 1002, 1999, 2000, 2001});
}

Ref numbered_key(Draft& draft, size_t number) {
  return draft.graph.str("k" + std::to_string(number));
}

std::vector<Ref> numbers(Draft& draft, size_t count) {
  std::vector<Ref> items(count);
  for (size_t i = 0; i < count; ++i) items[i] = draft.graph.integer(static_cast<int64_t>(i));
  return items;
}

// With a tensor last, so that a reader that loses the last batch loses a tensor.
std::vector<Ref> numbers_and_tensor(Draft& draft) {
  std::vector<Ref> items = numbers(draft, batch_edge(draft.choose) - 1);
  items.push_back(draft.graph.add(any_dense(draft)));
  return items;
}

Ref mapping_of(Draft& draft, const std::vector<Ref>& values) {
  std::vector<Entry> entries(values.size());
  for (size_t i = 0; i < values.size(); ++i) entries[i] = {numbered_key(draft, i), values[i]};
  return draft.sometimes("ordered-dict", 3) ? draft.graph.ordered_dict(std::move(entries))
                                            : draft.graph.dict(std::move(entries));
}

Ref batched_mapping(Draft& draft) { return mapping_of(draft, numbers_and_tensor(draft)); }
Ref batched_list(Draft& draft) { return draft.graph.list(numbers_and_tensor(draft)); }

Ref batched_set(Draft& draft) {
  std::vector<Ref> items = numbers(draft, batch_edge(draft.choose));
  return draft.choose.one_in(3) ? draft.graph.add(FrozenSet{std::move(items)})
                                : draft.graph.add(Set{std::move(items)});
}

Ref batched_subclass(Draft& draft) {
  Graph& graph = draft.graph;
  return graph.add(Object{.how = Object::How::New,
                          .callable = graph.global(kFixtures, "ListSubclass"),
                          .args = graph.tuple({}),
                          .listitems = numbers_and_tensor(draft)});
}

// Fills the memo past one byte of index or two, then fetches the entries on both sides of that
// edge, and a tensor beyond it.
Ref memo_filler(Draft& draft) {
  std::vector<Ref> items(draft.choose.one_in(24) ? 65'540 : 260);
  for (size_t i = 0; i < items.size(); ++i) items[i] = numbered_key(draft, i);
  const std::vector<Ref> last(items.end() - 260, items.end());
  items.insert(items.end(), last.begin(), last.end());
  items.push_back(draft.graph.add(any_dense(draft)));
  if (draft.allows("shared-objects")) items.push_back(items.back());
  return draft.graph.list(std::move(items));
}

// From key '10' on, text order and numeric order part; the hash table behind the serialization id
// grows at 13, 29, 59 and 127 records.
Ref many_tensors(Draft& draft) {
  Choices& choose = draft.choose;
  std::vector<Ref> tensors(choose.one_in(8) ? 100 + choose.below(170) : 7 + choose.below(50));
  const DType dtype = choose.pick(allowed_dtypes(draft));
  for (Ref& tensor : tensors) {
    tensor = draft.graph.add(Tensor{any_storage(draft, dtype, 2), dtype, 0, {2}, {1}});
  }
  return mapping_of(draft, tensors);
}

}  // namespace

Ref any_crowd(Draft& draft) {
  draft.budget -= 8;
  const bool plain = draft.allows("plain-values");
  const bool lists = plain && draft.allows("sequences");
  const bool objects = draft.allows("objects") && draft.profile.pickle.protocol >= 2;
  return one_of(draft, {{3, true, many_tensors},
                        {6, plain, batched_mapping},
                        {4, lists, batched_list},
                        {4, plain && draft.allows("sets"), batched_set},
                        {1, lists && objects, batched_subclass},
                        {4, lists, memo_filler}});
}

}  // namespace ptspec::random
