#include "conformance/check/weights_only/globals.h"

#include <algorithm>
#include <unordered_map>

#include "conformance/check/weights_only/inert_globals.h"
#include "reference/torch/dtype.h"

namespace ptspec::rules::weights_only {
namespace {

using Allowlist = std::unordered_map<std::string, Allowed>;

// Python 2 had these in the module `exceptions`.
constexpr std::string_view kOldExceptions =
    "ArithmeticError AssertionError AttributeError BaseException BufferError BytesWarning "
    "DeprecationWarning EOFError Exception FloatingPointError FutureWarning GeneratorExit "
    "ImportError ImportWarning IndentationError IndexError KeyError KeyboardInterrupt LookupError "
    "MemoryError NameError NotImplementedError OSError OverflowError PendingDeprecationWarning "
    "ReferenceError RuntimeError RuntimeWarning StopIteration SyntaxError SyntaxWarning "
    "SystemError SystemExit TabError TypeError UnboundLocalError UnicodeDecodeError "
    "UnicodeEncodeError UnicodeError UnicodeTranslateError UnicodeWarning UserWarning ValueError "
    "Warning ZeroDivisionError";

constexpr std::string_view kNewExceptions =
    "BaseExceptionGroup BlockingIOError BrokenPipeError ChildProcessError ConnectionAbortedError "
    "ConnectionError ConnectionRefusedError ConnectionResetError EncodingWarning ExceptionGroup "
    "FileExistsError FileNotFoundError InterruptedError IsADirectoryError ModuleNotFoundError "
    "NotADirectoryError PermissionError ProcessLookupError PythonFinalizationError RecursionError "
    "ResourceWarning StopAsyncIteration TimeoutError _IncompleteInputError";

// The part of Python's table of old names that the restricted unpickler applies.
constexpr std::pair<std::string_view, std::string_view> kRenamedModules[] = {
    {"__builtin__", "builtins"},
    {"copy_reg", "copyreg"},
    {"Queue", "queue"},
    {"repr", "reprlib"},
    {"_abcoll", "collections.abc"},
    {"UserDict", "collections"},
    {"UserList", "collections"},
    {"UserString", "collections"},
    {"whichdb", "dbm"},
    {"StringIO", "io"},
    {"cStringIO", "io"},
};

constexpr std::pair<std::string_view, std::string_view> kRenamedGlobals[] = {
    {"UserDict.IterableUserDict", "collections.UserDict"},
    {"__builtin__.basestring", "builtins.str"},
    {"__builtin__.intern", "sys.intern"},
    {"__builtin__.long", "builtins.int"},
    {"__builtin__.reduce", "functools.reduce"},
    {"__builtin__.unichr", "builtins.chr"},
    {"__builtin__.unicode", "builtins.str"},
    {"__builtin__.xrange", "builtins.range"},
    {"itertools.ifilter", "builtins.filter"},
    {"itertools.ifilterfalse", "itertools.filterfalse"},
    {"itertools.imap", "builtins.map"},
    {"itertools.izip", "builtins.zip"},
    {"itertools.izip_longest", "itertools.zip_longest"},
};

void allow(Allowlist& list, std::string_view module, std::string_view names, Allowed what) {
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    list.emplace(std::string(module).append(".").append(name), what);
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
}

// The classes of the days before dtypes, such as torch.cuda.FloatTensor, exist for some only.
void allow_classes(Allowlist& list, const DTypeInfo& type) {
  allow(list, "torch", type.storage_class, {Role::StorageClass, type.dtype});
  if (type.route != Route::V2) return;
  allow(list, "torch.cuda", type.storage_class, {Role::StorageClass, type.dtype});
  if (type.number == Number::Complex) return;
  std::string tensor(type.storage_class.substr(0, type.storage_class.rfind("Storage")));
  tensor += "Tensor";
  for (const std::string_view module :
       {"torch", "torch.cuda", "torch.sparse", "torch.cuda.sparse"}) {
    if (type.dtype == DType::Bool && module.ends_with("sparse")) continue;
    allow(list, module, tensor, {Role::TensorClass, type.dtype});
  }
}

Allowlist make_allowlist() {
  using enum Role;
  Allowlist list = {
      {"_codecs.encode", {Encode}},
      {"builtins.bytearray", {ByteArray}},
      {"builtins.complex", {Complex}},
      {"builtins.set", {Set}},
      {"collections.Counter", {Counter}},
      {"collections.OrderedDict", {OrderedDict}},
      {"exceptions.StandardError", {OtherClass}},
      {"torch.Size", {Size}},
      {"torch.Tensor", {TensorClass}},
      {"torch.device", {Device}},
      {"torch.per_tensor_affine", {PerTensorScheme}},
      {"torch._tensor._rebuild_from_type_v2", {RebuildFromType}},
      {"torch._utils._rebuild_device_tensor_from_cpu_tensor", {RebuildFromCpu}},
      {"torch._utils._rebuild_device_tensor_from_numpy", {RebuildFromNumpy}},
      {"torch._utils._rebuild_meta_tensor_no_storage", {RebuildMeta}},
      {"torch._utils._rebuild_nested_tensor", {RebuildNested}},
      {"torch._utils._rebuild_parameter", {RebuildParameter}},
      {"torch._utils._rebuild_parameter_with_state", {RebuildParameterWithState}},
      {"torch._utils._rebuild_qtensor", {RebuildQuantized}},
      {"torch._utils._rebuild_sparse_tensor", {RebuildSparse}},
      {"torch._utils._rebuild_tensor", {RebuildTensor}},
      {"torch._utils._rebuild_tensor_v2", {RebuildV2}},
      {"torch._utils._rebuild_tensor_v3", {RebuildV3}},
      {"torch._utils._rebuild_wrapper_subclass", {RebuildWrapper}},
      {"torch.nested._internal.nested_tensor.NestedTensor", {NestedTensorClass}},
      {"torch.nested._internal.nested_tensor._rebuild_njt", {RebuildJagged}},
      {"torch.nn.parameter.Parameter", {ParameterClass}},
      {"torch.serialization._get_layout", {GetLayout}},
      {"torch.storage.TypedStorage", {OtherClass}},
      {"torch.storage.UntypedStorage", {UntypedStorageClass, ptspec::DType::UInt8}},
      {"traceback.FrameSummary", {OtherClass}},
      {"traceback.StackSummary", {ListClass}},
  };
  allow(list, "torch", "per_channel_affine per_channel_affine_float_qparams", {PerChannelScheme});
  allow(list, "torch", "per_tensor_symmetric per_channel_symmetric", {OtherScheme});
  allow(list, "torch.distributed._mesh_layout", "_FlatLayout _MeshLayout", {OtherClass});
  allow(list, "exceptions", kOldExceptions, {OtherClass});
  allow(list, "builtins", kOldExceptions, {OtherClass});
  allow(list, "builtins", kNewExceptions, {OtherClass});
  for (const DTypeInfo& type : dtypes()) {
    allow(list, "torch", type.name, {Role::DType, type.dtype});
    if (!type.storage_class.empty()) allow_classes(list, type);
  }
  return list;
}

}  // namespace

std::string full_name(std::string_view module, std::string_view name) {
  std::string spelt = std::string(module).append(".").append(name);
  for (const auto& [old, now] : kRenamedGlobals) {
    if (spelt == old) return std::string(now);
  }
  for (const auto& [old, now] : kRenamedModules) {
    if (module == old) return std::string(now).append(".").append(name);
  }
  return spelt;
}

bool is_blocked_module(std::string_view full_name) {
  const std::string_view module = full_name.substr(0, full_name.rfind('.'));
  return module == "sys" || module == "os" || module == "posix" || module == "nt";
}

bool is_inert(const std::string& full_name) {
  static const Allowlist list = [] {
    Allowlist inert;
    for (const auto& [module, names] : kInertGlobals) allow(inert, module, names, {Role::Foreign});
    return inert;
  }();
  return list.contains(full_name);
}

const Allowed* find_allowed(const std::string& full_name) {
  static const Allowlist list = make_allowlist();
  const auto found = list.find(full_name);
  return found != list.end() ? &found->second : nullptr;
}

}  // namespace ptspec::rules::weights_only
