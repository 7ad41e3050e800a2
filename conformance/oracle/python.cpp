#include "conformance/oracle/python.h"

#include <Python.h>

#include <algorithm>

namespace ptspec::py {
namespace {

[[noreturn]] void throw_pending() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (value == nullptr) throw Error("a call into Python failed with no exception");
  Py_DecRef(type);
  Py_DecRef(traceback);
  const Object exception = Object::steal(value);
  throw Error(exception.type().attr("__name__").as_text() + ": " +
              Object::steal(PyObject_Str(value)).as_text());
}

template <class Number>
Number checked(Number result) {
  if (result == -1 && PyErr_Occurred() != nullptr) throw_pending();
  return result;
}

Py_ssize_t length_of(std::string_view text) { return static_cast<Py_ssize_t>(text.size()); }

}  // namespace

void start() {
  if (Py_IsInitialized() != 0) return;
  // From its program's name Python finds its library and any virtual environment. What replaces
  // this call, PyConfig, is outside the limited API.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  Py_UTF8Mode = 1;  // Embedded, Python would take the C locale to allow only ASCII in file names.
  static const wchar_t* const program = Py_DecodeLocale(kExecutable, nullptr);
  Py_SetProgramName(program);
#pragma GCC diagnostic pop
  Py_InitializeEx(0);
}

// The functions Py_IncRef and Py_DecRef, unlike the macros, suit whichever Python is linked.
Object::Object(const Object& other) : pointer_(other.pointer_) { Py_IncRef(pointer_); }
Object::~Object() { Py_DecRef(pointer_); }

Object& Object::operator=(Object other) noexcept {
  std::swap(pointer_, other.pointer_);
  return *this;
}

Object Object::steal(PyObject* result) {
  if (result == nullptr) throw_pending();
  Object object;
  object.pointer_ = result;
  return object;
}

Object Object::borrow(PyObject* pointer) {
  Py_IncRef(pointer);
  return steal(pointer);
}

bool Object::is_none() const { return pointer_ == Py_None; }
Object Object::type() const { return steal(PyObject_Type(pointer_)); }

Object Object::attr(const char* name) const {
  // Python caches the look-up of interned names only.
  const Object key = steal(PyUnicode_InternFromString(name));
  return steal(PyObject_GetAttr(pointer_, key.get()));
}

void Object::set_item(const Object& key, const Object& value) const {
  checked(PyObject_SetItem(pointer_, key.get(), value.get()));
}

Object Object::call(const std::vector<Object>& args) const {
  return steal(PyObject_CallObject(pointer_, tuple(args).get()));
}

bool Object::truth() const { return checked(PyObject_IsTrue(pointer_)) != 0; }
int64_t Object::as_int() const { return checked(PyLong_AsLongLong(pointer_)); }
double Object::as_double() const { return checked(PyFloat_AsDouble(pointer_)); }

std::optional<int64_t> Object::as_small_int() const {
  int overflow = 0;
  const int64_t value = checked(PyLong_AsLongLongAndOverflow(pointer_, &overflow));
  return overflow == 0 ? std::optional(value) : std::nullopt;
}

std::string Object::as_text() const {
  return steal(PyUnicode_AsEncodedString(pointer_, "utf-8", "surrogatepass")).as_bytes();
}

std::string Object::as_bytes() const {
  const Object copy = steal(PyBytes_FromObject(pointer_));
  return {PyBytes_AsString(copy.get()), static_cast<size_t>(PyBytes_Size(copy.get()))};
}

std::vector<Object> Object::items() const {
  const Object iterator = steal(PyObject_GetIter(pointer_));
  std::vector<Object> result;
  while (PyObject* item = PyIter_Next(iterator.get())) result.push_back(steal(item));
  if (PyErr_Occurred() != nullptr) throw_pending();
  return result;
}

std::vector<int64_t> Object::as_ints() const {
  std::vector<int64_t> result;
  for (const Object& item : items()) result.push_back(item.as_int());
  return result;
}

Object none() { return Object::borrow(Py_None); }
Object boolean(bool value) { return Object::steal(PyBool_FromLong(value ? 1 : 0)); }
Object integer(int64_t value) { return Object::steal(PyLong_FromLongLong(value)); }
Object floating(double value) { return Object::steal(PyFloat_FromDouble(value)); }
Object list() { return Object::steal(PyList_New(0)); }
Object dict() { return Object::steal(PyDict_New()); }

Object str(std::string_view text) {
  return Object::steal(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogatepass"));
}

Object bytes(std::string_view data) {
  // Given the data at once, CPython would hand out its one object for a single byte.
  Object result = Object::steal(PyBytes_FromStringAndSize(nullptr, length_of(data)));
  std::ranges::copy(data, PyBytes_AsString(result.get()));
  return result;
}

Object tuple(const std::vector<Object>& items) {
  Object result = Object::steal(PyTuple_New(static_cast<Py_ssize_t>(items.size())));
  Py_ssize_t index = 0;
  for (Object item : items) checked(PyTuple_SetItem(result.get(), index++, item.release()));
  return result;
}

Object import(const char* name) {
  start();
  return Object::steal(PyImport_ImportModule(name));
}

Object import_source(const char* name, const char* source) {
  start();
  if (PyObject* known = PyDict_GetItemString(PyImport_GetModuleDict(), name)) {
    return Object::borrow(known);
  }
  const Object code = Object::steal(Py_CompileString(source, name, Py_file_input));
  return Object::steal(PyImport_ExecCodeModule(name, code.get()));
}

}  // namespace ptspec::py
