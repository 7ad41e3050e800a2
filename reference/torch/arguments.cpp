#include "reference/torch/arguments.h"

#include <fmt/format.h>

#include <algorithm>

#include "reference/object/walk.h"
#include "reference/pickle/effects.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"
#include "reference/torch/tensors.h"

namespace ptspec {

Arguments::Arguments(const Graph& graph, Ref tuple, std::string_view function, const char* rule,
                     const pickle::History& history, uint64_t now)
    : graph_(graph),
      items_(graph.get<Tuple>(tuple).items),
      function_(function),
      rule_(rule),
      history_(history),
      now_(now) {}

Ref Arguments::any(std::string_view what) {
  const Ref ref = state(what);
  if (history_.changed_after(ref, now_)) throw pickle::changed_argument_error(graph_, ref);
  return ref;
}

Ref Arguments::state(std::string_view what) {
  if (remaining() > 0) return items_[taken_++];
  throw Error::invalid(rule_,
                       fmt::format("{} has {} arguments, and lacks {}", function_, taken_, what));
}

Ref Arguments::tuple(std::string_view what) {
  const Ref ref = any(what);
  if (graph_.kind(ref) != Kind::Tuple) refuse(what);
  return ref;
}

Ref Arguments::tensor(std::string_view what) {
  const Ref ref = any(what);
  if (graph_.kind(ref) != Kind::Object && !unwrap_tensor(graph_, ref)) refuse(what);
  return ref;
}

int64_t Arguments::integer(std::string_view what) {
  const auto* value = graph_.get_if<Int>(any(what));
  if (value == nullptr) refuse(what);
  return value->value;
}

bool Arguments::boolean(std::string_view what) {
  const auto* value = graph_.get_if<Bool>(any(what));
  if (value == nullptr) refuse(what);
  return value->value;
}

bool Arguments::flag_or_none(std::string_view what) {
  const Ref ref = any(what);
  if (ref != Graph::none() && graph_.kind(ref) != Kind::Bool) refuse(what);
  return ref == Graph::boolean(true);
}

// torch writes a tuple, and reads any sequence.
Dims Arguments::dims(std::string_view what) {
  const Ref ref = any(what);
  if (const auto* size = graph_.get_if<Size>(ref)) {
    dims_copied_ += size->dims.size();
    return size->dims;
  }
  const auto* tuple = graph_.get_if<Tuple>(ref);
  const auto* list = graph_.get_if<List>(ref);
  if (tuple == nullptr && list == nullptr) refuse(what);
  const std::vector<Ref>& items = tuple != nullptr ? tuple->items : list->items;
  check_rank(items.size());
  dims_copied_ += items.size();
  Dims dims;
  dims.reserve(items.size());
  for (const Ref item : items) {
    const auto* dim = graph_.get_if<Int>(item);
    if (dim == nullptr) refuse(fmt::format("{} as 64-bit ints", what));
    dims.push_back(dim->value);
  }
  return dims;
}

Dims Arguments::natural_dims(std::string_view what) {
  Dims found = dims(what);
  if (std::ranges::any_of(found, [](int64_t dim) { return dim < 0; })) {
    refuse(fmt::format("{}, with nothing negative", what));
  }
  return found;
}

Ref Arguments::type() {
  const Ref ref = state("a class");
  if (graph_.kind(ref) != Kind::Global && graph_.kind(ref) != Kind::Object) refuse("a class");
  return ref;
}

DType Arguments::dtype() {
  const auto dtype = as_dtype(graph_, any("a dtype"));
  if (!dtype) refuse("a dtype", "tensor.dtype");
  return *dtype;
}

const std::string& Arguments::layout() {
  const auto* layout = graph_.get_if<Layout>(any("a layout"));
  constexpr size_t kLongestName = 64;  // Each tensor keeps a copy.
  if (layout == nullptr || layout->name.size() > kLongestName) refuse("a layout");
  return layout->name;
}

void Arguments::finish() const {
  if (remaining() == 0) return;
  throw Error::invalid(rule_, fmt::format("{} has {} arguments, and takes at most {}", function_,
                                          items_.size(), taken_));
}

void Arguments::refuse(std::string_view what, const char* rule) const {
  throw Error::invalid(rule != nullptr ? rule : rule_,
                       fmt::format("argument {} of {} should be {}, and is {}", taken_, function_,
                                   what, summary(graph_, items_[taken_ - 1])));
}

}  // namespace ptspec
