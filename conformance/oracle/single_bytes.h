#pragma once

#include "reference/torch/checkpoint.h"

namespace ptspec::oracle {

// Below protocol 3, b'a' is saved as a call on the text chr(97). A Bytes node takes that to be the
// interned 'a', but Python 3.11 has two objects for some characters, and which ones differs from
// build to build. This replaces such a node by the call, which can name the other object.
void spell_out_single_bytes(Checkpoint& checkpoint);

}  // namespace ptspec::oracle
