#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "reference/torch/checkpoint.h"

// The places in a graph where values stand, and how far each may change while the file still loads.
// The storage of a tensor and the parts of a sparse or quantised one are no such places.
namespace ptspec::shrink {

enum class Field : uint8_t {
  Root,
  Item,
  Key,
  Value,
  Class,  // What an object is made by, or the type of a tensor.
  Args,
  Kwargs,
  State,
  StateSetter,
  Data,  // The tensor inside a Parameter or a subclass.
  Hooks,
  Metadata,
  Before,  // A call that is made for its effect, and popped.
  After,
};

enum class Freedom : uint8_t {
  Fixed,      // A number here is part of how a library spells its type.
  Editable,   // Another value of the same kind will do.
  Removable,  // The place itself may go.
};

struct Slot {
  Ref holder;
  Field field = Field::Root;
  size_t index = 0;  // Of an item or an entry.
  Ref value;
  Freedom freedom = Freedom::Editable;
  bool hashed = false;  // It is in a key or in a set.
  size_t parent = 0;    // The slot through which the holder was first reached.
  size_t end = 0;       // The slots from this one up to `end` lie beneath it.

  // Whether a value of any kind may stand here.
  bool takes_anything() const {
    return freedom == Freedom::Removable && !hashed &&
           (field == Field::Item || field == Field::Value);
  }
};

// From the root on, depth first. A Value follows its Key, and is the one that stands for the entry.
std::vector<Slot> slots_of(const Checkpoint& checkpoint);

void set_slot(Checkpoint& checkpoint, const Slot& slot, Ref value);

// Removing a slot moves the later ones of its holder, so remove from the back.
void remove_slot(Graph& graph, const Slot& slot);

std::vector<Entry>& entries_in(Graph& graph, Ref holder);  // Of a Dict or an Object.
std::vector<Ref>& items_in(Graph& graph, Ref holder);

// What a legacy file has beside an nn.Module class. Both are absent for anything else.
struct Source {
  Ref file;
  Ref text;
};

Source source_of(const Graph& graph, Ref ref);
void set_source(Graph& graph, Ref ref, Source source);

// Whether the global is one of torch, numpy, dill or Python whose use we know well enough to edit
// it. Any other is treated as the user's own, and gets a neutral name.
bool is_library_global(const Global& global);

}  // namespace ptspec::shrink
