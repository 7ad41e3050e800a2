#include "conformance/oracle/modules.h"

#include "conformance/random/fixtures.h"

namespace ptspec::oracle {

py::Object builtin_calls() {
  return py::import_source("ptspec_builtin_calls",
#include "builtin_calls.py.inc"
  );
}

py::Object torch_calls() {
  return py::import_source("ptspec_torch_calls",
#include "torch_calls.py.inc"
  );
}

py::Object file_calls() {
  return py::import_source("ptspec_file_calls",
#include "file_calls.py.inc"
  );
}

py::Object fixtures() {
  return py::import_source(random::kFixtures,
#include "fixtures.py.inc"
  );
}

}  // namespace ptspec::oracle
