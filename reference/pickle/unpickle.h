#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "reference/object/graph.h"
#include "reference/pickle/dialect.h"
#include "reference/support/blob.h"

// Reads a pickle into a graph. Nothing is imported or called: a call stays an Object.
namespace ptspec::pickle {

struct Call {
  Ref object;
  uint64_t offset = 0;  // Of the opcode that made it.
};

struct Unpickled {
  Ref root;
  uint64_t end = 0;  // Just past STOP.
  int protocol = 1;  // A stream without PROTO does not say whether it is 0 or 1.

  // The lowest protocol that can write it all again. A stream may use more than it declares.
  int needed_protocol = 1;

  // What the stream gives away about the pickler that wrote it.
  bool python_flavour = false;
  bool unmemoised_bytearray = false;
  bool inline_getattr = false;

  std::vector<Call> calls;    // In the order of the stream, so arguments come before their call.
  std::vector<bool> fetched;  // By Ref.

  // True if the stream uses the object more than once.
  bool is_shared(Ref ref) const { return ref.id < fetched.size() && fetched[ref.id]; }
};

// Gives the object that a persistent id stands for.
using PersistentLoad = std::function<Ref(Ref pid)>;

// Throws an Error whose offset counts from the start of `source`.
Unpickled unpickle(Graph& graph, const Blob& source, uint64_t start = 0,
                   const PersistentLoad& persistent_load = {});

// Changes in `dialect` what the stream contradicts.
void adjust(Dialect& dialect, const Unpickled& unpickled);

}  // namespace ptspec::pickle
