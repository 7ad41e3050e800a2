#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "reference/object/graph.h"
#include "reference/torch/tensors.h"

// Where a path can go from one value. SPEC.md has the table, under "Tensors inside objects".
namespace ptspec {

struct PathStep {
  enum class Via : uint8_t {
    Item,       // An index, or a key that is a string or an integer.
    Member,     // A module's parameter, buffer or submodule.
    Attribute,  // Also an index of a deque, or of a numpy array of objects.
    Unnamed,    // Python has no name for it: an argument, a key, a member of a set.
  };

  Via via = Via::Item;
  Ref value;
  Ref key;              // Absent for an index. For "<value 0>", the key that the value is under.
  size_t index = 0;     // Its place among its like.
  std::string name;     // Empty where the key or the index is the name.
  bool is_key = false;  // True for "<key 0>".
};

PathElement name_of(const Graph& graph, const PathStep& step);

using StepVisitor = std::function<void(PathStep step)>;

// Each gives the work that it did, in units of limits::path_steps. Shared states and long keys make
// that more than the bytes in the file. `tables` marks by id the tables of attributes that earlier
// calls have read: reading one again counts several times, as no size of file accounts for it.
uint64_t for_each_item(const Graph& graph, Ref ref, const StepVisitor& visit);
uint64_t for_each_step(const Graph& graph, Ref ref, const StepVisitor& visit,
                       std::vector<bool>* tables = nullptr);

// The steps that only the saved object has: to the calls that dill makes for their effect.
void for_each_popped_call(const Graph& graph, const StepVisitor& visit);

// True for an object that has the form of an nn.Module.
bool is_module(const Graph& graph, Ref ref);

}  // namespace ptspec
