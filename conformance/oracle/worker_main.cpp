// ptspec-oracle: a Python that has torch, with the built-in module ptspec_oracle.

#include <Python.h>

#include <array>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/corpus/generated.h"
#include "conformance/description/description.h"
#include "conformance/oracle/oracle.h"
#include "reference/load.h"

namespace ptspec::oracle {
namespace {

constexpr std::string_view kUsage = R"(Usage: ptspec-oracle run SCRIPT [ARGS]

Runs a Python script with real torch and the module ptspec_oracle:
  describe(obj, profile="") -> str    the description of a live object, with its data
  materialise(description) -> object  the live object; imports and calls what it names
  features(path_or_bytes) -> tuple    the feature tags of a file
  tier_of(features) -> str            the highest of their tiers
  store(drafts, folder, docs, torch, preamble) -> int    the last step of `corpus generate`

Example:
  echo 'import torch, ptspec_oracle; print(ptspec_oracle.describe(torch.ones(2)))' > ones.py
  ptspec-oracle run ones.py
)";

template <class Body>
PyObject* raising_value_error(const Body& body) {
  try {
    return body().release();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
    return nullptr;
  }
}

PyObject* describe_function(PyObject* /*module*/, PyObject* args, PyObject* kwargs) {
  static std::array<const char*, 3> names = {"obj", "profile", nullptr};
  PyObject* object = nullptr;
  const char* settings = "";
  if (PyArg_ParseTupleAndKeywords(args, kwargs, "O|s", const_cast<char**>(names.data()), &object,
                                  &settings) == 0) {
    return nullptr;
  }
  return raising_value_error([&] {
    const Profile profile = parse_profile(settings, running_profile());
    return py::str(description::dump(capture(py::Object::borrow(object), profile)));
  });
}

PyObject* materialise_function(PyObject* /*module*/, PyObject* text) {
  return raising_value_error([&] {
    Checkpoint checkpoint = description::parse(py::Object::borrow(text).as_text());
    return materialise(checkpoint);
  });
}

PyObject* features_function(PyObject* /*module*/, PyObject* argument) {
  return raising_value_error([&] {
    const py::Object given = py::Object::borrow(argument);
    const BlobPtr file = PyBytes_Check(argument) ? memory_blob(given.as_bytes())
                                                 : open_checkpoint_file(given.as_text());
    LoadReport report;
    const Checkpoint checkpoint = load(file, {.report = &report});
    return py::convert(tags::of_file(checkpoint, report, *file));
  });
}

PyObject* tier_function(PyObject* /*module*/, PyObject* names) {
  return raising_value_error([&] {
    tags::Features found;
    for (const py::Object& name : py::Object::borrow(names).items()) found.insert(name.as_text());
    return py::str(to_string(tags::tier_of(found)));
  });
}

PyObject* store_function(PyObject* /*module*/, PyObject* args) {
  return raising_value_error([&] {
    const std::vector<py::Object> given = py::Object::borrow(args).items();
    const auto text = [&](size_t index) { return given.at(index).as_text(); };
    return py::convert(corpus::store_generated({text(0), text(2), text(3), text(4)}, text(1)));
  });
}

PyObject* create_module() {
  // The C API takes every kind of function as a PyCFunction, and tells them apart by their flags.
  const auto describe =
      reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(describe_function));
  static std::array<PyMethodDef, 6> methods = {{
      {"describe", describe, METH_VARARGS | METH_KEYWORDS, "The description of a live object."},
      {"materialise", materialise_function, METH_O, "The live object of a description."},
      {"features", features_function, METH_O, "The feature tags of a file."},
      {"tier_of", tier_function, METH_O, "The highest tier among feature tags."},
      {"store", store_function, METH_VARARGS, "Makes a folder hold the generated cases."},
      {},
  }};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ptspec_oracle", nullptr, -1,
                                   methods.data()};
  return PyModule_Create(&definition);
}

int run_script(const std::vector<char*>& script_and_args) {
  PyImport_AppendInittab("ptspec_oracle", create_module);
  std::string program = py::kExecutable;
  std::string no_bytecode = "-B";
  std::vector<char*> words = {program.data(), no_bytecode.data()};
  words.insert(words.end(), script_and_args.begin(), script_and_args.end());
  return Py_BytesMain(static_cast<int>(words.size()), words.data());
}

}  // namespace
}  // namespace ptspec::oracle

int main(int argc, char** argv) {
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command == "run" && argc > 2) return ptspec::oracle::run_script({argv + 2, argv + argc});
  const bool asked = command == "--help" || command == "-h";
  (asked ? std::cout : std::cerr) << ptspec::oracle::kUsage;
  return asked ? 0 : 2;
}
