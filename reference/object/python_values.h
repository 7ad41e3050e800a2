#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reference/object/ref.h"

namespace ptspec {

struct None {};

struct Bool {
  bool value = false;
};

struct Int {
  int64_t value = 0;
};

// An int outside 64 bits: the shortest little-endian two's complement. See integer.h.
struct BigInt {
  std::string bytes;
};

struct Float {
  double value = 0;  // Only ever copied, so a NaN keeps its sign and payload.
};

// The memo is keyed by identity, so it matters whether a string is the very object that torch uses.
enum class StrIdentity : uint8_t {
  Fresh,     // An object of its own.
  Interned,  // The one object that every literal of this text is. Also '' and chr(0) to chr(255).
  Own,       // The one object, not interned, that the classes of a module give as __module__.
};

struct Str {
  std::string text;  // UTF-8, in which surrogates are allowed.
  StrIdentity identity = StrIdentity::Fresh;
};

struct Bytes {
  std::string data;
};

struct ByteArray {
  std::string data;
};

struct Tuple {
  std::vector<Ref> items;
};

struct List {
  std::vector<Ref> items;
};

struct Entry {
  Ref key;
  Ref value;
};

struct Dict {
  std::vector<Entry> entries;
};

// Items are in the order of iteration, which in Python depends on their hashes.
struct Set {
  std::vector<Ref> items;
};

struct FrozenSet {
  std::vector<Ref> items;
};

// A class, a function, a dtype: anything pickled by name. Nothing is ever imported.
struct Global {
  std::string module;  // As Python 3 spells it: "builtins", not "__builtin__".
  std::string name;    // Dotted for a nested class.

  // From protocol 4 the two names are memoised strings. Absent, the profile says which objects.
  Ref module_str;
  Ref name_str;

  // Both present (each a Str or None) for an nn.Module class, which a legacy file saves with its
  // source.
  Ref source_file;
  Ref source;

  uint32_t extension_code = 0;  // Not 0 for a global that copyreg knows by number; it has no names.
};

// Any other object, as the recipe that its __reduce_ex__ gives. An OrderedDict is one of these.
struct Object {
  enum class How : uint8_t {
    Call,  // callable(*args)
    New,   // callable.__new__(callable, *args, **kwargs)
  };

  How how = How::Call;
  Ref callable;
  Ref args;    // A Tuple.
  Ref kwargs;  // A Dict, or absent.
  // Nearly every __reduce_ex__ builds its argument tuple anew. A few hand out one that they keep.
  bool keeps_args = false;
  std::vector<Ref> listitems;
  std::vector<Entry> dictitems;
  Ref state;
  Ref state_setter;
  // As for a Global, where this makes an nn.Module class: dill saves a class of the script so.
  Ref source_file;
  Ref source;
  // For a call that makes a tensor out of a numpy array or another call, and that no node can give
  // back, a load puts that tensor here. It is no part of what is saved.
  Ref as_tensor;
  // Bit i says that argument i is a list, a dict or a set that each reduction makes anew, which
  // shows only in a cycle. The keyword arguments count as one more, after the others.
  uint32_t fresh_args = 0;
};

// A value that a pickle makes and then pops, which is a call that is run for its effect.
struct Effect {
  Ref value;
  size_t late_items = 0;  // If not 0, `value` is a dict that gets its last items only here.
  bool memoized = false;  // A call is not, unless something refers to its result.
};

// Those that lie around an object where it is first written.
struct Effects {
  std::vector<Effect> before;
  std::vector<Effect> after;
};

}  // namespace ptspec
