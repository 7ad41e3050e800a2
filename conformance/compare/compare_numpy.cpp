#include <span>

#include "conformance/compare/comparer.h"
#include "reference/support/error.h"
#include "reference/torch/numpy.h"

namespace ptspec {
namespace {

constexpr size_t kArrayStateSize = 5;

NumpyRecipe recipe_of(const Graph& graph, Ref array) {
  return numpy_recipe(graph, array).value_or(NumpyRecipe{});
}

// What a subclass adds to an array's state, such as a mask.
std::span<const Ref> further_state(const Graph& graph, Ref array) {
  const auto* state = graph.get_if<Tuple>(recipe_of(graph, array).state);
  if (state == nullptr || state->items.size() < kArrayStateSize) return {};
  return std::span(state->items).subspan(kArrayStateSize);
}

// Absent for numpy.ndarray itself, which protocol 5 does not name.
Ref array_subclass(const Graph& graph, Ref array) {
  const auto* given = graph.get_if<Tuple>(recipe_of(graph, array).args);
  if (given == nullptr) return {};
  const std::vector<Ref>& args = given->items;
  const bool named = !args.empty() && graph.kind(args[0]) == Kind::Global;
  return named && !graph.is_global(args[0], "numpy", "ndarray") ? args[0] : Ref{};
}

// Null for data that do not fit.
const Tensor* values_of(Graph& graph, const NumpyArray& array, ArrayStorages& storages) {
  try {
    return &graph.get<Tensor>(add_as_tensor(graph, array, &storages));
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

// No answer unless both are sound numeric arrays, or both scalars.
std::optional<bool> Comparer::same_numpy_value(Ref a, Ref b) {
  const auto read = as_numpy_scalar(a_, a) ? as_numpy_scalar : as_numpy_array;
  const std::optional<NumpyArray> x = read(a_, a);
  const std::optional<NumpyArray> y = read(b_, b);
  const Tensor* values_a = x && y ? values_of(a_, *x, arrays_a_) : nullptr;
  const Tensor* values_b = x && y ? values_of(b_, *y, arrays_b_) : nullptr;
  if (!x || !y || values_a == nullptr || values_b == nullptr) return std::nullopt;
  if (!same_dims("shape", x->size, y->size)) return false;
  // A long double is a tensor of its bytes, which cannot be set beside other numbers.
  const bool as_numbers = values_a->size == x->size && values_b->size == y->size;
  if (!(measuring_ && as_numbers) && !agree("dtype", x->dtype, y->dtype)) return false;
  if (measuring_) return same_measured(*values_a, *values_b);
  return same_elements(*values_a, *values_b) &&
         same_field(".type", array_subclass(a_, a), array_subclass(b_, b)) &&
         same_attributes(recipe_of(a_, a).attributes, recipe_of(b_, b).attributes) &&
         same_items(further_state(a_, a), further_state(b_, b), ".state[5:]");
}

}  // namespace ptspec
