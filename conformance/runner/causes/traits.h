#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>

#include "conformance/corpus/corpus.h"

// Facts about a file that a reader's code could branch on. Features are for declaring, and so are
// few; these are as fine as bugs are.
namespace ptspec::runner {

struct Trait {
  // Where several fit the evidence equally well, the first kind says it best.
  enum class Kind : uint8_t {
    Feature,
    Form,  // Of a tensor, a container or the archive. Its name is the phrase for it.
    Global,
    Opcode,
    Argument,   // Of an opcode. Its name is the phrase for it.
    CitedRule,  // What the case is meant to test, which is no fact about its file.
    // Not of one file, but of a run: no file with that dtype, or that global, is read.
    UnreadDType,
    UnreadGlobal,
  };

  Kind kind = Kind::Feature;
  std::string name;

  friend auto operator<=>(const Trait&, const Trait&) = default;
};

using Traits = std::set<Trait>;

Traits common(const Traits& a, const Traits& b);
Traits without_cited_rules(Traits traits);
bool has_all(const Traits& traits, const Traits& wanted);

// Every reader has its own way with such a file, whatever else is in it.
Trait no_tensor();

// It brings a class with it, but is the likelier reason why a reader leaves a tensor out.
Trait tensor_inside_object();

// As many as can be seen, if the file is damaged.
Traits traits_of(const corpus::Case& item);

// Completes "every file with": "a tensor that is not contiguous".
std::string phrase_for(const Trait& trait);

}  // namespace ptspec::runner
