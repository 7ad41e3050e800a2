#pragma once

#include <optional>
#include <string>

#include "conformance/oracle/oracle.h"

// The comparisons between the reference and real torch, which the properties and the fuzzer share.
// Each gives a message when the two disagree.
namespace ptspec::oracle {

// Imports torch and the fixtures that generated graphs name, and turns off Python's warnings.
void start_quietly();

using Mismatch = std::optional<std::string>;

// Where saving `checkpoint` first departs from `file`: by offset, step, object path and field.
Mismatch difference_from(const Checkpoint& checkpoint, const std::string& file);

struct SaveComparison {
  Mismatch mismatch;
  bool refused = false;  // By torch; with no mismatch, by the reference too.
};

// Compares torch's whole file for a live object with two of ours: that of the captured graph, and
// that of the graph which load() makes of torch's file.
SaveComparison compare_saves(const py::Object& object, const Profile& profile);

// The same for the materialised checkpoint, and for a third file: that of the checkpoint itself,
// unless it holds calls whose results only Python knows.
SaveComparison compare_saves(Checkpoint checkpoint);

// Whether torch.load reads our file to the checkpoint's values, layouts and sharing.
Mismatch compare_loaded(Checkpoint checkpoint, TorchLoadOptions options);

}  // namespace ptspec::oracle
