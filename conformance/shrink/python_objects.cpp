// Python for classes and their instances.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "conformance/shrink/arrays.h"
#include "conformance/shrink/literals.h"
#include "conformance/shrink/neutral.h"
#include "conformance/shrink/python_writer.h"
#include "conformance/shrink/slots.h"
#include "reference/support/text.h"
#include "reference/torch/numpy.h"
#include "reference/torch/values.h"

namespace ptspec::shrink {
namespace {

constexpr std::string_view kModule = "torch.nn.Module";

constexpr std::string_view kCallHelper = R"(class Call:
    """Is saved as a call, which is never made."""
    def __init__(self, function, args):
        self.function, self.args = function, args
        self.state, self.items, self.entries, self.setter = None, [], {}, None
    def __reduce_ex__(self, protocol):
        contents = iter(self.items), iter(self.entries.items())
        return (self.function, (*self.args,), self.state, *contents, self.setter)
    def __call__(self):
        pass

)";

constexpr std::string_view kNewHelper = R"(class New(Call):
    __class__ = property(lambda self: self.args[0])

)";

constexpr std::string_view kLenientHelper = R"(class Lenient:
    """Keeps whatever arguments, items and state a load gives it."""
    def __new__(cls, *args, **kwargs):
        self = super().__new__(cls)
        vars(self).update(args=args, kwargs=kwargs, contents=[])
        return self
    def __init__(self, *args, **kwargs):
        pass
    def append(self, *item):
        vars(self).setdefault('contents', []).append(item)
    extend = __setitem__ = __setstate__ = append

)";

constexpr std::string_view kStandInHelper = R"(def stand_in(module, name, bases=()):
    """What is saved under this name. Nothing is imported, and nothing replaced."""
    parts = module.split('.')
    for end in range(1, len(parts) + 1):
        owner = sys.modules.setdefault('.'.join(parts[:end]), types.ModuleType(module))
    for part in name.split('.'):
        if part not in vars(owner):
            setattr(owner, part, type(part, bases, {'__module__': module, '__qualname__': name}))
        owner = getattr(owner, part)
    return owner

)";

bool is_python_name(std::string_view name) {
  return !name.empty() && (name.front() < '0' || name.front() > '9') &&
         std::ranges::all_of(name, [](char c) {
           return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') ||
                  (c >= 'A' && c <= 'Z');
         });
}

// A class that the program may name as it is.
bool is_real_class(const Global& global) {
  constexpr std::string_view kLayers = "torch.nn.modules.";
  const bool is_layer = global.module.starts_with(kLayers) &&
                        is_python_name(std::string_view(global.module).substr(kLayers.size()));
  return (is_layer || is_library_global(global)) && is_python_name(global.name);
}

// An instance that Python's own reduction gives this recipe for, if its class has this base.
std::optional<std::string_view> natural_base(const Graph& graph, const Object& object) {
  const auto* type = graph.get_if<Global>(object.callable);
  const bool is_bare = type != nullptr && object.how == Object::How::New && !object.kwargs &&
                       graph.get<Tuple>(object.args).items.empty() && !object.state_setter;
  if (!is_bare || (object.state && graph.kind(object.state) != Kind::Dict)) return std::nullopt;
  const bool has_items = !object.listitems.empty();
  const bool has_entries = !object.dictitems.empty();
  if (has_items && has_entries) return std::nullopt;
  // Any other name may stand for something real, which must not be called.
  if (is_neutral_class(*type)) return has_items ? "list" : has_entries ? "dict" : "";
  const bool is_plain = type->name == "Linear" || type->name == "Module" ||
                        type->name == "Namespace" || type->name == "Sequential";
  return is_plain && is_real_class(*type) && !has_items && !has_entries ? std::optional("")
                                                                        : std::nullopt;
}

// A call that makes an instance of a class in its arguments, which must have this base.
std::optional<std::pair<Ref, std::string>> base_for_argument(const Graph& graph, Ref ref) {
  const auto& call = graph.get<Object>(ref);
  const std::optional<NumpyRecipe> array = numpy_recipe(graph, ref);
  const auto* args = graph.get_if<Tuple>(array ? array->args : call.args);
  if (args == nullptr || args->items.size() < 2) return std::nullopt;
  if (array) return std::pair(args->items[0], "numpy.ndarray");
  const auto* base = graph.get_if<Global>(args->items[1]);
  if (!graph.is_global(call.callable, "copyreg", "_reconstructor") || base == nullptr ||
      base->module != "builtins" || base->name == "object" || !is_real_class(*base)) {
    return std::nullopt;
  }
  return std::pair(args->items[0], base->name);
}

}  // namespace

// A class is defined at its first use, and must serve all the others too.
void PythonWriter::plan_classes(const Checkpoint& checkpoint) {
  const std::vector<Slot> slots = slots_of(checkpoint);
  for (const Slot& slot : slots) {
    if (graph_.kind(slot.value) == Kind::Object) {
      if (auto needed = base_for_argument(graph_, slot.value))
        classes_[needed->first].base = std::move(needed->second);
    }
    // torch saves the source of such classes alone, and takes one that has a source for one.
    if (checkpoint.profile.container == Container::Legacy && source_of(graph_, slot.value).text)
      classes_[slot.value].base = kModule;
    if (slot.field == Field::StateSetter) classes_[slot.value].lenient = true;
    if (slot.field != Field::Class || graph_.kind(slot.holder) == Kind::Object) continue;
    std::string& base = classes_[slot.value].base;
    if (graph_.kind(slot.holder) == Kind::WrapperTensor) base = "Wrapper";
    if (base.empty()) base = "torch.Tensor";
  }
  for (const Slot& slot : slots) {
    const auto* object = graph_.get_if<Object>(slot.value);
    if (object == nullptr) continue;
    ClassPlan& plan = classes_[object->callable];
    const std::optional<std::string_view> base = natural_base(graph_, *object);
    // A list or a dict cannot be a key.
    if (base && plan.base.empty() && !slot.hashed) plan.base = *base;
    if (!base || (!base->empty() && *base != plan.base)) plan.lenient = true;
  }
}

std::string PythonWriter::of_global(Ref ref) {
  const auto* global = graph_.get_if<Global>(ref);
  if (global == nullptr) return expression(ref);
  const bool is_library = is_real_class(*global);
  if (is_library && global->module == "builtins") return global->name;
  if (is_library && global->name == "Module") return std::string(kModule);
  if (is_library) {
    if (!global->module.starts_with("torch")) imports_.insert("import " + global->module);
    return global->module + '.' + global->name;
  }
  if (line_) {
    return printable(is_neutral_class(*global) ? global->name
                                               : global->module + '.' + global->name);
  }
  if (const auto named = names_.find(ref); named != names_.end()) return named->second;
  const ClassPlan& plan = classes_[ref];
  if (plan.lenient) helpers_.insert(kLenientHelper);
  if (plan.base == "numpy.ndarray") imports_.insert("import numpy");
  std::string base = plan.base;
  if (plan.lenient) base = base.empty() ? "Lenient" : "Lenient, " + base;
  if (is_neutral_class(*global)) {
    lines_.push_back(fmt::format("class {}{}: pass", global->name,
                                 base.empty() ? "" : fmt::format("({})", base)));
    return names_[ref] = global->name;
  }
  imports_.insert({"import sys", "import types"});
  helpers_.insert(kStandInHelper);
  return assign(
      ref, fmt::format("stand_in({}, {}{})", str_literal(global->module), str_literal(global->name),
                       base.empty() ? "" : fmt::format(", ({},)", base)));
}

std::optional<std::string> PythonWriter::of_array(Ref ref) {
  const std::optional<NumpyArray> array = as_numpy_array(graph_, ref);
  const std::optional<ArrayParts> parts = array_parts(graph_, ref);
  if (!array || !parts || !parts->dtype) return std::nullopt;
  const auto* bytes = graph_.get_if<Bytes>(array->data);
  const auto* buffer = graph_.get_if<ByteArray>(array->data);
  if (bytes == nullptr && buffer == nullptr) return std::nullopt;
  // What is made below is a plain array, saved without the call that dill wraps around it.
  if (const std::optional<NumpyRecipe> recipe = numpy_recipe(graph_, ref)) {
    const auto* args = graph_.get_if<Tuple>(recipe->args);
    if (recipe->args != graph_.get<Object>(ref).args || args == nullptr || args->items.empty() ||
        !graph_.is_global(args->items[0], "numpy", "ndarray")) {
      return std::nullopt;
    }
  }
  imports_.insert("import numpy");
  const std::string type = fmt::format("numpy.dtype('{}'){}", array->dtype,
                                       array->big_endian ? ".newbyteorder('>')" : "");
  const std::string shape = tuple_literal(array->size);
  const char* order = array->stride == contiguous_strides(array->size) ? "" : ", order='F'";
  if (line_) return fmt::format("numpy.ones({}, '{}'{})", shape, array->dtype, order);
  return fmt::format("numpy.frombuffer(bytearray.fromhex('{}'), {}).reshape({}{})",
                     to_hex(bytes != nullptr ? bytes->data : buffer->data), type, shape, order);
}

std::string PythonWriter::object_in_short(const Object& object) {
  const std::string callable = of_global(object.callable);
  std::vector<std::string> parts = {joined(graph_.get<Tuple>(object.args).items)};
  if (!object.listitems.empty()) parts.push_back('[' + joined(object.listitems) + ']');
  if (!object.dictitems.empty()) parts.push_back(mapping(object.dictitems));
  if (object.kwargs) parts.push_back("**" + expression(object.kwargs));
  std::erase(parts, "");
  const std::string call = fmt::format("{}({})", callable, fmt::join(parts, ", "));
  return object.state ? fmt::format("with_attrs({}, {})", call, expression(object.state)) : call;
}

std::string PythonWriter::of_object(Ref ref, bool empty) {
  const auto& object = graph_.get<Object>(ref);
  if (std::optional<std::string> array = of_array(ref)) return std::move(*array);
  if (line_) return object_in_short(object);
  const bool has_usual_state = !object.state || graph_.kind(object.state) == Kind::Dict;
  if (graph_.is_ordered_dict(ref) && has_usual_state && object.listitems.empty()) {
    imports_.insert("from collections import OrderedDict");
    return "OrderedDict(" + (empty || object.dictitems.empty() ? "" : mapping(object.dictitems)) +
           ")";
  }
  const std::string callable = of_global(object.callable);
  if (natural_base(graph_, object)) {
    const ClassPlan& plan = classes_.at(object.callable);
    if (is_real_class(graph_.get<Global>(object.callable)) ||
        (!plan.lenient && plan.base == kModule)) {
      return fmt::format("object.__new__({})", callable);
    }
    if (!plan.lenient && (plan.base.empty() || plan.base == "list" || plan.base == "dict"))
      return callable + "()";
  }

  helpers_.insert(kCallHelper);
  calls_.insert(ref);
  const std::vector<Ref>& items = graph_.get<Tuple>(object.args).items;
  const std::string args = '(' + joined(items) + (items.size() == 1 ? ",)" : ")");
  if (object.how == Object::How::Call) return fmt::format("Call({}, {})", callable, args);
  helpers_.insert(kNewHelper);
  imports_.insert("import copyreg");
  if (!object.kwargs) return fmt::format("New(copyreg.__newobj__, ({}, *{}))", callable, args);
  return fmt::format("New(copyreg.__newobj_ex__, ({}, {}, {}))", callable, args,
                     expression(object.kwargs));
}

void PythonWriter::fill_object(Ref ref) {
  if (of_array(ref)) return;
  const auto& object = graph_.get<Object>(ref);
  const std::string name = names_.at(ref);
  const bool is_call = calls_.contains(ref);
  const auto line = [&](std::string_view start, const std::string& source, std::string_view end) {
    lines_.push_back(fmt::format("{}{}{}", start, source, end));
  };
  if (!object.listitems.empty()) {
    line(name + (is_call ? ".items += [" : " += ["), joined(object.listitems), "]");
  }
  const bool made_whole = !is_call && graph_.is_ordered_dict(ref) && !fills_later_;
  if (!object.dictitems.empty() && !made_whole) {
    line(name + (is_call ? ".entries.update(" : ".update("), mapping(object.dictitems), ")");
  }
  if (object.state_setter) line(name + ".setter = ", expression(object.state_setter), "");
  if (!object.state) return;
  if (is_call) return line(name + ".state = ", expression(object.state), "");
  line("vars(" + name + ").update(", mapping(graph_.get<Dict>(object.state).entries), ")");
}

}  // namespace ptspec::shrink
