#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/random/generate.h"
#include "reference/torch/release.h"

// What the parts of the generator share. Each any_ function adds one random value to the draft.
namespace ptspec::random {

// A checkpoint in the making, and what later values may refer back to.
struct Draft {
  struct TypedUse {
    Ref storage;
    DType dtype;
  };

  // A value whose contents are being made.
  struct Open {
    Ref ref;
    bool memoised;  // Before its contents are saved. Every cycle must pass through such a value.
  };

  Choices& choose;
  const Plan& plan;
  Graph& graph;
  const Profile& profile;
  int budget = 0;

  std::vector<Ref> finished;
  std::vector<Open> open;
  std::vector<Ref> strings;
  std::vector<TypedUse> storages;
  std::optional<Quantizer> last_quantizer;
  // Python has one of each.
  Ref empty_bytes;
  Ref empty_frozenset;
  Ref numpy_letter;
  std::map<DType, Ref> numpy_dtypes;

  bool allows(std::string_view tag) const { return plan.allowed.contains(tag); }
  bool allows(std::string_view tag, Feature feature) const { return allows(tag) && has(feature); }
  bool has(Feature feature) const { return ptspec::has(profile.torch, feature); }
  bool sometimes(std::string_view tag, uint64_t count) {
    return allows(tag) && choose.one_in(count);
  }
};

struct Option {
  uint64_t weight;
  bool possible;
  Ref (*make)(Draft&);
};

// Makes one of the possible options. Absent if there is none.
Ref one_of(Draft& draft, std::initializer_list<Option> options);

// Adds a T that `fill` completes, and that values made meanwhile may lead back to.
template <class T, class Fill>
Ref enclose(Draft& draft, bool memoised, const Fill& fill) {
  const Ref ref = draft.graph.add(T{});
  draft.open.push_back({ref, memoised});
  T value = fill();
  draft.open.pop_back();
  draft.graph.replace(ref, std::move(value));
  return ref;
}

// scalars.cpp
Ref any_scalar(Draft& draft);
Ref any_string(Draft& draft);
Ref any_bytes(Draft& draft);
std::vector<Ref> distinct_keys(Draft& draft, size_t count);  // Perhaps a few fewer.

// containers.cpp
Ref any_value(Draft& draft);
Ref any_container(Draft& draft);
std::vector<Ref> some_values(Draft& draft);
std::vector<Entry> some_entries(Draft& draft);
Ref any_attributes(Draft& draft);  // A Dict that is not empty.

// crowds.cpp
Ref any_crowd(Draft& draft);

// tensors.cpp
std::vector<DType> allowed_dtypes(const Draft& draft, bool quantized = false);
Dims any_size(Draft& draft);
Dims any_strides(Draft& draft, const Dims& size);
Tensor any_dense(Draft& draft);
Tensor dense_of(Draft& draft, DType dtype, const Dims& size);
Ref any_storage(Draft& draft, DType dtype, int64_t elements);
bool any_requires_grad(Draft& draft, DType dtype);

// tensor_forms.cpp
Ref any_tensor(Draft& draft);

// models.cpp
bool can_make_modules(const Draft& draft);
Ref any_module(Draft& draft);
Ref any_numpy_value(Draft& draft);

// objects.cpp
Ref any_object(Draft& draft);
Ref any_other_mapping(Draft& draft);
Ref any_torch_value(Draft& draft);
Ref any_bare_storage(Draft& draft);
Ref any_made_object(Draft& draft);

}  // namespace ptspec::random
