#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

struct _object;  // NOLINT(bugprone-reserved-identifier): CPython's own name for PyObject.

// The little of CPython's C API that the oracle needs. Only the limited API of 3.8 is used, so one
// compiled copy links to every later Python, which is what pybind11 and its kin cannot do.
namespace ptspec::py {

// The interpreter that this executable was linked for. See ptspec_link_python in CMakeLists.txt.
extern const char* const kExecutable;

// Starts the interpreter, once. It is never stopped, since torch cannot be imported a second time.
void start();

// A Python exception. what() reads "KeyError: 'x'".
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An owned reference. Every function here throws Error where Python would raise.
class Object {
 public:
  Object() = default;  // No object at all, which is not None.
  Object(const Object& other);
  Object(Object&& other) noexcept : pointer_(std::exchange(other.pointer_, nullptr)) {}
  Object& operator=(Object other) noexcept;
  ~Object();

  static Object steal(_object* result);  // Null means that an exception is pending.
  static Object borrow(_object* pointer);
  _object* get() const { return pointer_; }
  _object* release() { return std::exchange(pointer_, nullptr); }

  explicit operator bool() const { return pointer_ != nullptr; }
  bool is(const Object& other) const { return pointer_ == other.pointer_; }
  bool is_none() const;
  Object type() const;

  Object attr(const char* name) const;
  void set_item(const Object& key, const Object& value) const;

  Object call(const std::vector<Object>& args) const;
  template <class... Args>
  Object operator()(const Args&... args) const;

  bool truth() const;
  int64_t as_int() const;
  std::optional<int64_t> as_small_int() const;  // Nothing when it needs more than 64 bits.
  double as_double() const;
  std::string as_text() const;   // UTF-8, surrogates included.
  std::string as_bytes() const;  // Of anything that bytes() takes.
  std::vector<Object> items() const;
  std::vector<int64_t> as_ints() const;

 private:
  _object* pointer_ = nullptr;
};

Object none();
Object boolean(bool value);
Object integer(int64_t value);
Object floating(double value);
Object str(std::string_view text);
Object bytes(std::string_view data);  // A new object, except for b''.
Object tuple(const std::vector<Object>& items);
Object list();
Object dict();

Object import(const char* name);
// Imports the module, running `source` as its text if that has not been done yet.
Object import_source(const char* name, const char* source);

template <class T>
Object convert(const T& value) {
  if constexpr (std::is_same_v<T, Object>) {
    return value ? value : none();
  } else if constexpr (std::is_same_v<T, bool>) {
    return boolean(value);
  } else if constexpr (std::is_integral_v<T>) {
    return integer(static_cast<int64_t>(value));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return str(value);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? convert(*value) : none();
  } else {
    std::vector<Object> items;
    items.reserve(value.size());
    for (const auto& item : value) items.push_back(convert(item));
    return tuple(items);
  }
}

template <class... Args>
Object Object::operator()(const Args&... args) const {
  return call({convert(args)...});
}

}  // namespace ptspec::py
