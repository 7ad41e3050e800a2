#include "conformance/check/weights_only/calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "conformance/support/torch_names.h"
#include "reference/support/text.h"

namespace ptspec::rules::weights_only {
namespace {

constexpr const char* kReduce = "pickle.reduce";

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

const std::string& text_argument(Heap& heap, Ref ref, const char* rule) {
  if (heap.type(ref) != Type::Str) refuse(rule, "an argument is not a string");
  heap.spend(heap.text(ref).size() / 256);
  return heap.text(ref);
}

// What dict.update takes: a mapping, or pairs.
std::vector<Ref> entries_of(Heap& heap, Ref source, const char* rule) {
  if (heap.is_mapping(source)) {
    heap.spend(heap.items(source).size());
    return heap.items(source);
  }
  std::vector<Ref> entries;
  for (const Ref item : heap.iterate(source, rule, "the source of a mapping")) {
    const std::vector<Ref> pair = heap.iterate(item, rule, "an item of a mapping");
    if (pair.size() != 2) refuse(rule, "an item of a mapping is not a pair");
    heap.require_hashable(pair[0]);
    heap.spend(2);
    entries.insert(entries.end(), pair.begin(), pair.end());
  }
  return entries;
}

Ref make_mapping(Heap& heap, Type type, Arguments args) {
  require_count(args, 0, 1, kReduce);
  return heap.add_items(type,
                        args.empty() ? std::vector<Ref>{} : entries_of(heap, args[0], kReduce));
}

// A set, or a Counter of items. Neither can be taken apart again, so its items are dropped.
Ref make_collection(Heap& heap, Type type, Arguments args) {
  require_count(args, 0, 1, kReduce);
  if (!args.empty() && heap.type(args[0]) != Type::Str && heap.type(args[0]) != Type::Bytes) {
    for (const Ref item : heap.iterate(args[0], kReduce, "the argument"))
      heap.require_hashable(item);
  }
  return heap.add_items(type, {});
}

Ref encode(Heap& heap, Type type, Arguments args) {
  require_count(args, 1, 3, "pickle.bytes");
  const std::string& text = text_argument(heap, args[0], "pickle.bytes");
  const std::string_view codec =
      args.size() > 1 ? std::string_view(text_argument(heap, args[1], "pickle.bytes")) : "utf-8";
  if (is_one_of(codec, {"utf-8", "utf8"}) && is_utf8(text)) return heap.add_text(type, text);
  const std::optional<std::string> bytes = utf8_to_latin1(text);
  if (bytes && is_one_of(codec, {"latin1", "latin-1", "latin_1", "iso-8859-1"})) {
    return heap.add_text(type, *bytes);
  }
  if (bytes == text && codec == "ascii") return heap.add_text(type, text);
  refuse("pickle.bytes", "the text cannot be encoded as " + repr(codec));
}

Ref make_bytearray(Heap& heap, Arguments args) {
  if (args.size() > 1) return encode(heap, Type::ByteArray, args);
  if (!args.empty() && heap.type(args[0]) != Type::Bytes && heap.type(args[0]) != Type::Int &&
      heap.type(args[0]) != Type::ByteArray) {
    heap.dims(args[0], "pickle.bytes", "the argument of bytearray");
  }
  return heap.add_text(Type::ByteArray, "");
}

Ref make_complex(Heap& heap, Arguments args) {
  require_count(args, 0, 2, kReduce);
  for (const Ref part : args) {
    if (heap.type(part) < Type::Bool || heap.type(part) > Type::Str) {
      refuse(kReduce, "a part of a complex is not a number");
    }
  }
  return heap.add({Type::Number});
}

Ref make_size(Heap& heap, Arguments args) {
  require_count(args, 0, 1, kReduce);
  if (args.empty()) return heap.add_items(Type::Size, {});
  heap.spend(heap.dims(args[0], kReduce, "the argument of torch.Size").size());
  return heap.add_items(Type::Size, heap.items(args[0]));
}

Ref make_device(Heap& heap, Arguments args) {
  require_count(args, 1, 2, kReduce);
  const std::string_view name = text_argument(heap, args[0], kReduce);
  if (std::ranges::count(kDeviceTypes, name.substr(0, name.find(':'))) == 0) {
    refuse(kReduce, "torch knows no device " + repr(name));
  }
  if (args.size() == 2 && heap.integer(args[1], kReduce, "the index of a device") < 0) {
    refuse(kReduce, "the index of a device is negative");
  }
  return heap.add({Type::Device});
}

Ref get_layout(Heap& heap, Arguments args) {
  require_count(args, 1, 1, kReduce);
  const std::string& name = text_argument(heap, args[0], kReduce);
  if (!name.starts_with("torch.") || std::ranges::count(kLayoutNames, name.substr(6)) == 0) {
    refuse(kReduce, "torch knows no layout " + repr(name));
  }
  return heap.add_text(Type::Layout, name);
}

Ref make_instance(Heap& heap, Role role) {
  if (role == Role::ListClass) return heap.add_items(Type::List, {});
  return heap.add({Type::Instance, role});
}

// Python's unpickler calls any object, but torch's only a global.
Ref call_non_global(Heap& heap, Ref callable) {
  if (!heap.is_foreign(callable)) refuse(kReduce, "the object cannot be called");
  heap.refusals.obstacle(Obstacle::Call, "only a global may be called, and the file calls " +
                                             describe_target(heap, callable));
  return heap.add_foreign(Type::Instance, "");
}

// Nothing is known of a foreign argument, so it is taken to be what the function needs.
std::optional<Ref> call_with_foreign(Heap& heap, Role function, Arguments args) {
  if (args.empty() || function == Role::RebuildFromType || !heap.is_foreign(args[0]))
    return std::nullopt;
  if (function == Role::OrderedDict) return heap.add_items(Type::OrderedDict, {});
  if (function == Role::Counter) return heap.add_items(Type::Counter, {});
  return heap.add_foreign(Type::Instance, "");
}

void set_tensor_data(Heap& heap, Ref state) try {
  rebuild(heap, Role::RebuildTensor, heap.iterate(state, "pickle.build", "the state of a tensor"));
} catch (const Error& error) {
  if (error.kind() != Error::Kind::Invalid) throw;
  heap.refusals.obstacle(
      Obstacle::Build,
      "BUILD on a tensor takes only a storage, an offset, a size and a stride that fit");
}

}  // namespace

void require_count(Arguments args, size_t least, size_t most, const char* rule) {
  if (args.size() >= least && args.size() <= most) return;
  refuse(rule, fmt::format("the function does not take {} arguments", args.size()));
}

Ref call(Heap& heap, Ref function, Arguments args) {
  if (heap.type(function) != Type::Global) return call_non_global(heap, function);
  if (heap.is_foreign(function)) return call_foreign(heap, function, args);
  const Value global = heap[function];
  if (const auto result = call_with_foreign(heap, global.role, args)) return *result;
  switch (global.role) {
    case Role::OrderedDict:
      return make_mapping(heap, Type::OrderedDict, args);
    case Role::Counter:
      return args.size() == 1 && heap.is_mapping(args[0])
                 ? make_mapping(heap, Type::Counter, args)
                 : make_collection(heap, Type::Counter, args);
    case Role::Set:
      return make_collection(heap, Type::Set, args);
    case Role::ByteArray:
      return make_bytearray(heap, args);
    case Role::Complex:
      return make_complex(heap, args);
    case Role::Size:
      return make_size(heap, args);
    case Role::Device:
      return make_device(heap, args);
    case Role::Encode:
      return encode(heap, Type::Bytes, args);
    case Role::GetLayout:
      return get_layout(heap, args);
    case Role::TensorClass:
      return heap.add_tensor(global.dtype);
    case Role::ParameterClass:
      require_count(args, 0, 2, "tensor.parameter");
      return make_parameter(heap, args.empty() ? Ref{} : args[0],
                            args.size() < 2 ? Ref{} : args[1]);
    default:
      return is_class(global.role) ? make_instance(heap, global.role)
                                   : rebuild(heap, global.role, args);
  }
}

Ref instantiate(Heap& heap, Ref cls, Arguments args) {
  if (heap.type(cls) != Type::Global) return call_non_global(heap, cls);
  const Role role = heap[cls].role;
  if (!is_class(role)) refuse(kReduce, "NEWOBJ is given something other than a class");
  // These take their arguments in __init__, which is not run.
  const bool is_mutable = role <= Role::ByteArray;
  return call(heap, cls, is_mutable ? Arguments{} : args);
}

void set_state(Heap& heap, Ref object, Ref state) {
  constexpr const char* kBuild = "pickle.build";
  if (heap.type(object) == Type::Instance && heap.is_foreign(object))
    return build_foreign(heap, object, state);
  switch (heap.type(object)) {
    case Type::Tensor:
      return set_tensor_data(heap, state);
    case Type::Parameter:
      return require_count(heap.iterate(state, kBuild, "the state of a Parameter"), 3, 5, kBuild);
    case Type::OrderedDict:
      entries_of(heap, state, kBuild);
      return;
    case Type::Counter:
    case Type::Storage:
    case Type::Instance:
      if (!heap.is_true(state) || heap.is_mapping(state) || heap.type(state) == Type::Tuple) return;
      refuse(kBuild, "the state is not a dict");
    case Type::Set:
    case Type::ByteArray:
    case Type::Size:
    case Type::Device:
      if (!heap.is_true(state)) return;
      refuse(kBuild, "the object has no attributes to set");
    default:
      heap.refusals.obstacle(
          Obstacle::Build,
          "BUILD is allowed only on a tensor, an OrderedDict or an instance of an allowed class");
  }
}

}  // namespace ptspec::rules::weights_only
