// Which string objects STACK_GLOBAL takes for a global that does not bring its own.
#include <algorithm>

#include "reference/pickle/pickler.h"

namespace ptspec::pickle {
namespace {

// From this version the C types of collections, but for OrderedDict, each keep their own
// __module__.
constexpr Version kHeapCollectionsSince{3, 12};

// clang-format off
constexpr std::string_view kBuiltinFunctions[] = {
    "abs", "aiter", "all", "anext", "any", "ascii", "bin", "breakpoint", "callable", "chr",
    "compile", "delattr", "dir", "divmod", "eval", "exec", "format", "getattr", "globals",
    "hasattr", "hash", "hex", "id", "input", "isinstance", "issubclass", "iter", "len", "locals",
    "max", "min", "next", "oct", "ord", "pow", "print", "repr", "round", "setattr", "sorted", "sum",
    "vars"};
// clang-format on

bool is_builtin_function(const Global& named) {
  return named.module == "builtins" && std::ranges::count(kBuiltinFunctions, named.name) != 0;
}

bool is_deque_or_defaultdict(const Global& named) {
  return named.module == "collections" && (named.name == "deque" || named.name == "defaultdict");
}

}  // namespace

// CPython interns what looks like an identifier; a module with a dotted name has its own string.
// So has builtins, but only its functions use that one.
Ref Pickler::module_of(Ref global) {
  const auto& named = graph_.get<Global>(global);
  if (named.module_str) return named.module_str;
  if (is_deque_or_defaultdict(named) && python_ >= kHeapCollectionsSince) {
    return graph_.str(named.module);
  }
  const bool dotted = named.module.find('.') != std::string::npos;
  return dotted || is_builtin_function(named) ? graph_.own_str(named.module)
                                              : graph_.intern(named.module);
}

// A type written in C makes its name anew each time that it is asked.
Ref Pickler::qualname_of(Ref global) {
  const auto& named = graph_.get<Global>(global);
  if (named.name_str) return named.name_str;
  const bool in_c = named.module == "builtins" || is_deque_or_defaultdict(named) ||
                    graph_.is_global(global, "collections", "OrderedDict");
  const bool dotted = named.name.find('.') != std::string::npos;
  return in_c || dotted ? graph_.str(named.name) : graph_.intern(named.name);
}

}  // namespace ptspec::pickle
