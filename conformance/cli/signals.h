#pragma once

namespace ptspec::cli {

// From now on, a signal that ends the process first removes its unfinished output files, and a
// write past the limit on file size fails as on a full disk. A signal that is ignored stays so.
void protect_output_from_signals();

}  // namespace ptspec::cli
