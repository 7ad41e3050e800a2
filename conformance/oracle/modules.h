#pragma once

#include "conformance/oracle/python.h"

// The Python files of this folder, which are built into the executable. Each imports torch.
namespace ptspec::oracle {

py::Object builtin_calls();
py::Object torch_calls();
py::Object file_calls();
py::Object fixtures();

}  // namespace ptspec::oracle
