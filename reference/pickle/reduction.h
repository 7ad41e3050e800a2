#pragma once

#include <span>
#include <vector>

#include "reference/object/graph.h"

namespace ptspec::pickle {

// What __reduce_ex__ returns: how to make an object, and what to put into it afterwards.
struct Reduction {
  Ref func;
  Ref args;  // A Tuple.
  Ref state;
  std::span<const Ref> listitems;
  std::span<const Entry> dictitems;
  Ref state_setter;
};

// The reduction of a generic object. Adds the objects that Python would create for it.
Reduction reduce_object(Graph& graph, const Object& object, int protocol);

// The arguments as Object::fresh_args counts them, as far as it has bits for them.
std::vector<Ref> counted_args(const Graph& graph, const Object& object);
bool can_be_fresh(Kind kind);

// Those parts of the object that reduce_object() gives copies of, but for tuples.
std::vector<Ref> fresh_parts(const Graph& graph, const Object& object);

// What stands in for NEWOBJ_EX below protocol 4: functools.partial(cls.__new__, cls, ...).
Ref partial_new(Graph& graph, Ref cls, Ref args, Ref kwargs);

}  // namespace ptspec::pickle
