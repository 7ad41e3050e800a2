#include "reference/pickle/python2_names.h"

#include <algorithm>

namespace ptspec::pickle {
namespace {

struct Renaming {
  GlobalName python2;
  GlobalName python3;
};

// An empty name renames the whole module; the first row that fits counts. Only renamings that can
// be undone are here. Any other old name is kept as the file spells it, which saves the same bytes.
constexpr Renaming kRenamings[] = {
    {{"__builtin__", "xrange"}, {"builtins", "range"}},
    {{"__builtin__", "unicode"}, {"builtins", "str"}},
    {{"__builtin__", "long"}, {"builtins", "int"}},
    {{"__builtin__", "unichr"}, {"builtins", "chr"}},
    {{"__builtin__", "intern"}, {"sys", "intern"}},
    {{"__builtin__", "reduce"}, {"_functools", "reduce"}},
    {{"itertools", "izip"}, {"builtins", "zip"}},
    {{"itertools", "imap"}, {"builtins", "map"}},
    {{"itertools", "ifilter"}, {"builtins", "filter"}},
    {{"itertools", "ifilterfalse"}, {"itertools", "filterfalse"}},
    {{"itertools", "izip_longest"}, {"itertools", "zip_longest"}},
    {{"UserDict", "IterableUserDict"}, {"collections", "UserDict"}},
    {{"UserList", "UserList"}, {"collections", "UserList"}},
    {{"UserString", "UserString"}, {"collections", "UserString"}},
    {{"__builtin__", ""}, {"builtins", ""}},
    {{"copy_reg", ""}, {"copyreg", ""}},
    {{"Queue", ""}, {"queue", ""}},
    {{"ConfigParser", ""}, {"configparser", ""}},
    {{"_abcoll", ""}, {"collections.abc", ""}},
    {{"thread", ""}, {"_thread", ""}},
    {{"urlparse", ""}, {"urllib.parse", ""}},
};

// The built-in classes that Python 2 kept in the module `exceptions`.
// clang-format off
constexpr std::string_view kExceptions[] = {
    "ArithmeticError", "AssertionError", "AttributeError", "BaseException", "BufferError",
    "BytesWarning", "DeprecationWarning", "EOFError", "Exception", "FloatingPointError",
    "FutureWarning", "GeneratorExit", "ImportError", "ImportWarning", "IndentationError",
    "IndexError", "KeyError", "KeyboardInterrupt", "LookupError", "MemoryError", "NameError",
    "NotImplementedError", "OSError", "OverflowError", "PendingDeprecationWarning",
    "ReferenceError", "RuntimeError", "RuntimeWarning", "StopIteration", "SyntaxError",
    "SyntaxWarning", "SystemError", "SystemExit", "TabError", "TypeError", "UnboundLocalError",
    "UnicodeDecodeError", "UnicodeEncodeError", "UnicodeError", "UnicodeTranslateError",
    "UnicodeWarning", "UserWarning", "ValueError", "Warning", "ZeroDivisionError"};
// clang-format on

bool is_exception_in(std::string_view module, GlobalName name) {
  return name.module == module && std::ranges::binary_search(kExceptions, name.name);
}

GlobalName renamed(GlobalName name, GlobalName Renaming::* from, GlobalName Renaming::* to) {
  for (const Renaming& row : kRenamings) {
    if (row.*from == GlobalName{name.module, ""}) return {(row.*to).module, name.name};
    if (row.*from == name) return row.*to;
  }
  return name;
}

}  // namespace

GlobalName to_python2(GlobalName name) {
  if (is_exception_in("builtins", name)) return {"exceptions", name.name};
  return renamed(name, &Renaming::python3, &Renaming::python2);
}

GlobalName to_python3(GlobalName name) {
  if (is_exception_in("exceptions", name)) return {"builtins", name.name};
  return renamed(name, &Renaming::python2, &Renaming::python3);
}

}  // namespace ptspec::pickle
