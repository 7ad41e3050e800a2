// Calls of the globals that are not allowed by default. Each is taken to do what its use suggests.
// All that counts is the class of the result, since BUILD needs that class to be allowed too.

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "conformance/check/weights_only/calls.h"
#include "reference/support/text.h"

namespace ptspec::rules::weights_only {
namespace {

using Row = std::pair<std::string_view, std::string_view>;

// By the code that numpy.dtype is called with. A letter alone stands for all its sizes.
constexpr Row kDTypeClasses[] = {
    {"b1", "Bool"},        {"i1", "Int8"},       {"i2", "Int16"},       {"i4", "Int32"},
    {"i8", "Int64"},       {"u1", "UInt8"},      {"u2", "UInt16"},      {"u4", "UInt32"},
    {"u8", "UInt64"},      {"f2", "Float16"},    {"f4", "Float32"},     {"f8", "Float64"},
    {"f16", "LongDouble"}, {"c8", "Complex64"},  {"c16", "Complex128"}, {"c32", "CLongDouble"},
    {"M", "DateTime64"},   {"m", "TimeDelta64"}, {"O", "Object"},       {"S", "Bytes"},
    {"U", "Str"},          {"V", "Void"},
};

// Functions whose result is of a class that the file need not name.
constexpr Row kFactories[] = {
    {"numpy._core._internal._convert_to_stringdtype_kwargs", "numpy.dtypes.StringDType"},
    {"numpy.random._pickle.__generator_ctor", "numpy.random._generator.Generator"},
    {"numpy.random._pickle.__randomstate_ctor", "numpy.random.mtrand.RandomState"},
};

// Before numpy 2, a file gives the kind of a bit generator as text.
constexpr Row kBitGenerators[] = {
    {"MT19937", "numpy.random._mt19937.MT19937"},   {"PCG64", "numpy.random._pcg64.PCG64"},
    {"PCG64DXSM", "numpy.random._pcg64.PCG64DXSM"}, {"Philox", "numpy.random._philox.Philox"},
    {"SFC64", "numpy.random._sfc64.SFC64"},
};

// dill names a type by its name in `builtins`, in `types`, or in this table.
constexpr Row kTypesOfDill[] = {
    {"AttrGetterType", "operator.attrgetter"}, {"ItemGetterType", "operator.itemgetter"},
    {"PartialType", "functools.partial"},      {"SuperType", "builtins.super"},
    {"EnvironmentError", "builtins.OSError"},  {"IOError", "builtins.OSError"},
};

// Those of the module `types` that a pickle can call.
constexpr std::string_view kCallableTypes[] = {
    "CellType",   "CodeType",           "EllipsisType",  "FunctionType",
    "LambdaType", "MappingProxyType",   "MethodType",    "ModuleType",
    "NoneType",   "NotImplementedType", "TracebackType",
};

// The modules of the quantised convolutions, whose __setstate__ copies the weights into a packed
// form.
constexpr std::string_view kQuantizedConvolutions[] = {
    "torch.ao.nn.quantized.modules.conv.",           "torch.ao.nn.quantized.dynamic.modules.conv.",
    "torch.ao.nn.intrinsic.quantized.modules.conv_", "torch.nn.quantized.modules.conv.",
    "torch.nn.quantized.dynamic.modules.conv.",      "torch.nn.intrinsic.quantized.modules.conv_",
};

std::string look_up(std::span<const Row> table, std::string_view key) {
  const auto found = std::ranges::find(table, key, &Row::first);
  return found != table.end() ? std::string(found->second) : "";
}

// Absent when the callable is taken for the class. "" stands for a class that nothing tells.
std::optional<std::string> class_of_result(const std::string& callable,
                                           std::string_view first_text) {
  if (callable == "numpy.dtype") {
    std::string kind = look_up(kDTypeClasses, first_text);
    if (kind.empty()) kind = look_up(kDTypeClasses, first_text.substr(0, 1));
    return kind.empty() ? "" : "numpy.dtypes." + kind + "DType";
  }
  if (callable == "numpy.random._pickle.__bit_generator_ctor")
    return look_up(kBitGenerators, first_text);
  const std::string made = look_up(kFactories, callable);
  return made.empty() ? std::nullopt : std::optional(made);
}

// What a function gives that looks a type up by its name. Empty for any other function, and for a
// type that Python has no name for.
std::string type_given_by(std::string_view function, const std::string& name) {
  if (function == "cloudpickle.cloudpickle._builtin_type")
    return name == "ClassType" ? "builtins.type" : "types." + name;
  if (function != "dill._dill._load_type") return "";
  if (std::ranges::count(kCallableTypes, name) != 0) return "types." + name;
  const std::string known = look_up(kTypesOfDill, name);
  return !known.empty() || name.ends_with("Type") ? known : "builtins." + name;
}

// The other quantised layers hold a ScriptObject, whose state ends in the name of its class.
bool packs_weights(Heap& heap, const std::string& name, Ref state) {
  if (name != "torch.ScriptObject") {
    return std::ranges::any_of(kQuantizedConvolutions,
                               [&](std::string_view module) { return name.starts_with(module); });
  }
  if (heap.type(state) != Type::Tuple || heap.items(state).empty()) return false;
  const Ref cls = heap.items(state).back();
  return heap.type(cls) == Type::Str &&
         heap.text(cls).starts_with("__torch__.torch.classes.quantized.");
}

// It shares the class's name, which may be long.
Ref instance_of(Heap& heap, Ref cls) {
  Value instance = heap[cls];
  instance.type = Type::Instance;
  return heap.add(instance);
}

bool is_named_global(const Heap& heap, Ref ref) {
  return heap.type(ref) == Type::Global && heap.is_foreign(ref) && !heap.text(ref).empty();
}

}  // namespace

Ref call_foreign(Heap& heap, Ref function, Arguments args) {
  const std::string& name = heap.text(function);
  heap.spend(name.size() / 64);
  if (!name.empty()) heap.refusals.need(name);
  if (name == "builtins.dict") return heap.add_items(Type::Dict, {});
  if (name == "builtins.list") return heap.add_items(Type::List, {});
  // So is a nested class written. It has to be allowed only if it is then called.
  if (name == "builtins.getattr" && args.size() == 2 && is_named_global(heap, args[0]) &&
      heap.type(args[1]) == Type::Str) {
    return heap.add_foreign(Type::Global, heap.text(args[0]) + "." + heap.text(args[1]));
  }
  if (name == "copyreg._reconstructor" && !args.empty() && is_named_global(heap, args[0])) {
    return instance_of(heap, args[0]);
  }
  const bool has_text = !args.empty() && heap.type(args[0]) == Type::Str;
  // A dtype of records names their class in place of a code.
  if (name == "numpy.dtype" && !args.empty() && is_named_global(heap, args[0]))
    return heap.add_foreign(Type::Instance, "numpy.dtypes.VoidDType");
  // torch asks whether the class is allowed, not how the file came by it.
  const std::string type = has_text ? type_given_by(name, heap.text(args[0])) : "";
  if (!type.empty()) {
    const Allowed* allowed = find_allowed(type);
    return allowed != nullptr ? heap.add({Type::Global, allowed->role, allowed->dtype})
                              : heap.add_foreign(Type::Global, type);
  }
  const auto made = class_of_result(name, has_text ? std::string_view(heap.text(args[0])) : "");
  return made ? heap.add_foreign(Type::Instance, *made) : instance_of(heap, function);
}

void build_foreign(Heap& heap, Ref object, Ref state) {
  const std::string& name = heap.text(object);
  heap.spend(name.size() / 64);
  if (!name.empty()) heap.refusals.need(name);
  if (!heap.storages_are_unfilled) return;
  // Most objects only keep their tensors, and so see the bytes that come later. These read them.
  if (name == "torch._C.Generator") {
    heap.refusals.failure(Error(
        Error::Kind::Invalid,
        cured_by_zip(
            "legacy.data",
            "torch sets the state of a torch.Generator before it has read that from a legacy file",
            {heap.refusals.offset})));
  } else if (packs_weights(heap, name, state)) {
    heap.refusals.wrong_values(cured_by_zip(
        "legacy.data",
        "torch packs the weights of a quantised layer before it has read them from a legacy file, "
        "and takes uninitialised memory in their place",
        {heap.refusals.offset}));
  }
}

std::string describe_target(const Heap& heap, Ref object) {
  const bool named = heap.is_foreign(object) && !heap.text(object).empty();
  return named ? "a " + repr(heap.text(object), 200) : "another object";
}

}  // namespace ptspec::rules::weights_only
