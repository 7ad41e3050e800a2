# The tests of the ready adapters. libtorch/ is a project of its own, which results.sh builds.

include(${PROJECT_SOURCE_DIR}/cmake/PtspecAdapter.cmake)
ptspec_add_adapter_test(NAME adapters.example READER ${PTSPEC_PYTHON} -B -S example_reader.py
  ONLY tier:core)

ptspec_python_test(cmake_test.py)
ptspec_python_test(rust_test.py)
ptspec_python_test(torch_test.py LABELS torch)
ptspec_python_test(rewritten_samples_test.py LABELS torch samples)
