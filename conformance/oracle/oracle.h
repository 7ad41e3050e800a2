#pragma once

#include <string>
#include <string_view>

#include "conformance/oracle/python.h"
#include "reference/torch/checkpoint.h"

// Real torch, in this process. What Python raises arrives as py::Error.
namespace ptspec::oracle {

// What torch.__version__ says.
std::string torch_version();

// The defaults of the running torch and Python. A torch newer than any we know counts as the
// newest.
Profile running_profile();

// Whether the profile names storages by their address, where others count them.
bool keys_are_addresses(const Profile& profile);

// Builds the live object. This imports and calls whatever the graph names, as unpickling would.
//
// Python chooses the order of a set, the address of a storage, and what single_bytes.h tells of.
// These are written back into `checkpoint`, which then says exactly what the live object is.
py::Object materialise(Checkpoint& checkpoint);

// The graph of a live object, as a pickler at the profile's protocol would see it. Tensors are read
// through their attributes, never through __reduce_ex__.
Checkpoint capture(const py::Object& object, const Profile& profile);

// torch.save with the profile's container, protocol, pickler, prefix and options.
std::string torch_save(const py::Object& object, const Profile& profile);

struct TorchLoadOptions {
  bool weights_only = false;
  bool mmap = false;
};

// torch.load, with map_location="cpu".
py::Object torch_load(std::string_view file, TorchLoadOptions options = {});

}  // namespace ptspec::oracle
