#include <algorithm>

#include "conformance/random/draft.h"

namespace ptspec::random {
namespace {

constexpr size_t kDeepest = 8;

size_t any_count(Draft& draft) {
  const int64_t most = std::clamp(draft.budget, 1, draft.open.size() > 1 ? 5 : 9);
  return draft.choose.one_in(12) ? 0 : static_cast<size_t>(draft.choose.between(1, most));
}

Ref any_dict(Draft& draft) {
  return enclose<Dict>(draft, true, [&] { return Dict{some_entries(draft)}; });
}

Ref any_list(Draft& draft) {
  return enclose<List>(draft, true, [&] { return List{some_values(draft)}; });
}

Ref any_tuple(Draft& draft) {
  return enclose<Tuple>(draft, false, [&] { return Tuple{some_values(draft)}; });
}

// What nn.Module.state_dict() attaches.
Ref metadata_state(Draft& draft) {
  Graph& graph = draft.graph;
  std::vector<Entry> modules;
  for (const char* name : {"", "fc", "0"}) {
    modules.push_back({graph.str(name), graph.dict({{graph.intern("version"), graph.integer(1)}})});
    if (!draft.choose.one_in(2)) break;
  }
  return graph.dict({{graph.intern("_metadata"), graph.ordered_dict(std::move(modules))}});
}

Ref any_ordered_dict(Draft& draft) {
  return enclose<Object>(draft, true, [&] {
    Object value = draft.graph.get<Object>(draft.graph.ordered_dict(some_entries(draft)));
    const bool fits = draft.allows("nested-containers") && draft.allows("plain-values");
    if (fits && draft.choose.one_in(2)) value.state = metadata_state(draft);
    return value;
  });
}

Ref any_set(Draft& draft) {
  std::vector<Ref> items = distinct_keys(draft, draft.choose.below(5));
  if (!draft.choose.one_in(3)) return draft.graph.add(Set{std::move(items)});
  if (!items.empty()) return draft.graph.add(FrozenSet{std::move(items)});
  if (!draft.empty_frozenset) draft.empty_frozenset = draft.graph.add(FrozenSet{});
  return draft.empty_frozenset;
}

// How many of the open values, from the outermost, the next value may be.
size_t cycle_targets(const Draft& draft) {
  size_t count = draft.open.size();
  while (count > 0 && !draft.open[count - 1].memoised) --count;
  return count;
}

Ref enclosing_value(Draft& draft) {
  return draft.open[draft.choose.below(cycle_targets(draft))].ref;
}

Ref new_value(Draft& draft) {
  const bool room = draft.budget > 0 && draft.open.size() < kDeepest &&
                    (draft.open.empty() || draft.allows("nested-containers"));
  // Below protocol 2, copyreg gives an instance another recipe than the one that built it.
  const bool objects = room && draft.profile.pickle.protocol >= 2;
  const bool made = draft.plan.internals && (draft.allows("numpy") || draft.allows("modules"));
  const bool models = objects && !made;
  return one_of(draft,
                {{36, true, any_tensor},
                 {26, draft.allows("plain-values"), any_scalar},
                 {16, room, any_container},
                 {3, draft.allows("bytes"), any_bytes},
                 {2, draft.allows("sets"), any_set},
                 {3, draft.allows("torch-values"), any_torch_value},
                 {2, draft.allows("bare-storage"), any_bare_storage},
                 {6, objects && draft.allows("objects"), any_object},
                 {2, objects && draft.allows("other-mappings"), any_other_mapping},
                 {3, models && draft.allows("numpy") && draft.allows("bytes"), any_numpy_value},
                 {2, models && can_make_modules(draft), any_module},
                 {12, made, any_made_object}});
}

// Whether tuples and arguments alone lead from `ref` to an open value that is not memoised yet.
// Placed here, it would close a cycle that Python cannot build.
bool closes_immutable_cycle(const Draft& draft, Ref ref) {
  const auto barred = draft.open.begin() + static_cast<ptrdiff_t>(cycle_targets(draft));
  if (std::ranges::count(barred, draft.open.end(), ref, &Draft::Open::ref) != 0) return true;
  const auto* object = draft.graph.get_if<Object>(ref);
  const auto* tuple = draft.graph.get_if<Tuple>(object != nullptr ? object->args : ref);
  return tuple != nullptr && std::ranges::any_of(tuple->items, [&](Ref item) {
           return closes_immutable_cycle(draft, item);
         });
}

Ref finished_value(Draft& draft) {
  const Ref ref = draft.choose.pick(draft.finished);
  return closes_immutable_cycle(draft, ref) ? new_value(draft) : ref;
}

}  // namespace

Ref any_value(Draft& draft) {
  --draft.budget;
  const bool shared = draft.allows("shared-objects");
  const Ref ref = one_of(
      draft, {{40, true, new_value},
              {4, shared && !draft.finished.empty(), finished_value},
              {1, shared && draft.allows("cycles") && cycle_targets(draft) > 0, enclosing_value}});
  // An open tuple may be referred to only from where cycle_targets() says.
  if (std::ranges::find(draft.open, ref, &Draft::Open::ref) == draft.open.end()) {
    draft.finished.push_back(ref);
  }
  return ref;
}

Ref any_container(Draft& draft) {
  const bool sequences = draft.allows("sequences");
  return one_of(draft, {{20, true, any_dict},
                        {10, draft.allows("ordered-dict"), any_ordered_dict},
                        {10, sequences, any_list},
                        {10, sequences, any_tuple},
                        {1, draft.plan.large && draft.budget >= 8, any_crowd}});
}

std::vector<Ref> some_values(Draft& draft) {
  std::vector<Ref> values(any_count(draft));
  for (Ref& value : values) value = any_value(draft);
  return values;
}

std::vector<Entry> some_entries(Draft& draft) {
  std::vector<Entry> entries;
  for (const Ref key : distinct_keys(draft, any_count(draft))) {
    entries.push_back({key, any_value(draft)});
  }
  return entries;
}

Ref any_attributes(Draft& draft) {
  // None of these hides a method that torch itself calls, as 'storage' would.
  std::vector<const char*> names = {"note", "a", "x", "version", "_metadata", "latin1", "mps"};
  draft.choose.shuffle(names);
  names.resize(1 + draft.choose.below(2));
  std::vector<Entry> entries;
  entries.reserve(names.size());
  draft.open.back().memoised = true;  // The dict is, whatever its owner.
  for (const char* name : names) entries.push_back({draft.graph.intern(name), any_value(draft)});
  return draft.graph.dict(std::move(entries));
}

}  // namespace ptspec::random
