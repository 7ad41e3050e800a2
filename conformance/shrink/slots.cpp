#include "conformance/shrink/slots.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "conformance/check/weights_only/globals.h"
#include "reference/object/walk.h"
#include "reference/support/limits.h"
#include "reference/torch/numpy.h"

namespace ptspec::shrink {
namespace {

// What may happen to the contents of the containers in a place.
enum class Rule : uint8_t {
  Free,
  Positional,  // A tuple keeps its length.
  Pairs,       // A list of [key, value], as Python 2 saves an OrderedDict.
  Pair,
  Rigid,  // Nothing is removed, and numbers stay.
};

struct LibraryNames {
  std::string_view module;
  std::string_view names;  // Between spaces. In full, since anybody can add a name to a module.
  Rule args;
};

constexpr std::string_view kMemoryFormats =
    " torch.channels_last torch.channels_last_3d torch.contiguous_format torch.preserve_format ";

// The dtypes, the tensor and storage classes and the rebuild functions that torch.load allows.
constexpr LibraryNames kAllowedByTorch = {"torch", "", Rule::Rigid};

// clang-format off
constexpr LibraryNames kLibrary[] = {
    {"builtins", " bool bytearray bytes complex dict float frozenset getattr int list object range"
                 " set slice str tuple ", Rule::Positional},
    {"collections", " OrderedDict ", Rule::Pairs},
    {"collections", " Counter defaultdict deque ", Rule::Positional},
    {"copyreg", " _reconstructor __newobj__ __newobj_ex__ ", Rule::Positional},
    {"_codecs", " encode ", Rule::Positional},
    {"argparse", " Namespace ", Rule::Positional},
    {"types", " SimpleNamespace ", Rule::Positional},
    {"functools", " partial ", Rule::Positional},
    {"datetime", " date datetime time timedelta timezone ", Rule::Positional},
    {"pathlib", " PosixPath PurePosixPath PureWindowsPath WindowsPath ", Rule::Free},
    {"pathlib._local", " PosixPath PurePosixPath PureWindowsPath WindowsPath ", Rule::Free},
    {"numpy", " dtype matrix ndarray recarray record ", Rule::Rigid},
    {"numpy.rec", " recarray ", Rule::Rigid},
    {"numpy.core.multiarray", " _reconstruct scalar ", Rule::Rigid},
    {"numpy._core.multiarray", " _reconstruct scalar ", Rule::Rigid},
    {"numpy.core.numeric", " _frombuffer ", Rule::Rigid},
    {"numpy._core.numeric", " _frombuffer ", Rule::Rigid},
    {"dill._dill", " _create_array ", Rule::Rigid},
    {"torch", kMemoryFormats, Rule::Rigid},
    {"torch._tensor", " _rebuild_from_type ", Rule::Rigid},
    {"torch._utils", " _rebuild_sparse_csr_tensor _rebuild_xla_tensor ", Rule::Rigid},
    {"torch._utils", kMemoryFormats, Rule::Rigid},
    {"torch.tensor", " _rebuild_from_type ", Rule::Rigid},
    {"torch.autograd.variable", " Variable ", Rule::Rigid},
    {"torch.nn.parameter", " Buffer Parameter UninitializedBuffer UninitializedParameter ", Rule::Rigid},
    {"torch.return_types", " aminmax cummax cummin kthvalue max median min mode nanmedian sort svd"
                           " topk ", Rule::Rigid},
    {"torch.serialization", " _get_layout ", Rule::Rigid},
    {"torch.storage", " TypedStorage UntypedStorage ", Rule::Rigid},
    {"torch.jit._pickle", " build_boollist build_doublelist build_intlist build_tensor_from_id"
                          " build_tensorlist restore_type_tag ", Rule::Positional},
    {"torch.nn.modules.module", " Module ", Rule::Free},
};
// clang-format on

const LibraryNames* find_library(const Global& global) {
  if ((global.module == "torch" || global.module == "torch._tensor" ||
       global.module == "torch._utils") &&
      rules::weights_only::find_allowed(global.module + '.' + global.name) != nullptr) {
    return &kAllowedByTorch;
  }
  const auto* found = std::ranges::find_if(kLibrary, [&](const LibraryNames& library) {
    return library.module == global.module &&
           library.names.find(' ' + global.name + ' ') != std::string_view::npos;
  });
  return found == std::end(kLibrary) ? nullptr : found;
}

class SlotLister {
 public:
  explicit SlotLister(const Checkpoint& checkpoint)
      : graph_(checkpoint.graph), seen_(graph_.size()) {
    add({.value = checkpoint.root}, Rule::Free);
  }

  std::vector<Slot> slots;

 private:
  void add(Slot slot, Rule rule) {
    if (!slot.value) return;
    const size_t at = slots.size();
    slots.push_back(slot);
    if (!seen_[slot.value.id]) {
      seen_[slot.value.id] = true;
      const NestingGuard guard(depth_);
      const Slot inner{.holder = slot.value, .hashed = slot.hashed, .parent = at};
      const Effects* effects = graph_.effects(slot.value);
      if (effects != nullptr) add_effects(inner, Field::Before, effects->before);
      add_contents(inner, rule);
      if (effects != nullptr) add_effects(inner, Field::After, effects->after);
    }
    slots[at].end = slots.size();
  }

  void add_field(Slot slot, Field field, Ref value, Freedom freedom, Rule rule = Rule::Free) {
    slot.field = field;
    slot.value = value;
    slot.freedom = freedom;
    add(slot, rule);
  }

  void add_effects(Slot slot, Field field, const std::vector<Effect>& effects) {
    slot.hashed = false;
    for (slot.index = 0; slot.index < effects.size(); ++slot.index) {
      add_field(slot, field, effects[slot.index].value, Freedom::Removable);
    }
  }

  void add_items(Slot slot, const std::vector<Ref>& items, Rule rule, bool is_tuple = false) {
    const bool positional = rule == Rule::Pair || (is_tuple && rule != Rule::Free);
    const Freedom freedom = rule == Rule::Rigid ? Freedom::Fixed
                            : positional        ? Freedom::Editable
                                                : Freedom::Removable;
    Rule inner = is_tuple || rule == Rule::Rigid ? rule : Rule::Free;
    if (rule == Rule::Pairs && !is_tuple) inner = Rule::Pair;
    if (rule == Rule::Pair) inner = Rule::Free;
    const bool hashed = slot.hashed;
    for (slot.index = 0; slot.index < items.size(); ++slot.index) {
      slot.hashed = hashed || (rule == Rule::Pair && slot.index == 0);
      // The only list in a library's own spelling is that of a numpy array of objects.
      const bool is_users = rule == Rule::Rigid && !is_tuple;
      add_field(slot, Field::Item, items[slot.index], is_users ? Freedom::Editable : freedom,
                is_users ? Rule::Free : inner);
    }
  }

  void add_entries(Slot slot, const std::vector<Entry>& entries, Rule rule) {
    const bool rigid = rule == Rule::Rigid;
    for (slot.index = 0; slot.index < entries.size(); ++slot.index) {
      Slot key = slot;
      key.hashed = true;
      add_field(key, Field::Key, entries[slot.index].key, Freedom::Editable, Rule::Positional);
      add_field(slot, Field::Value, entries[slot.index].value,
                rigid ? Freedom::Editable : Freedom::Removable, rigid ? rule : Rule::Free);
    }
  }

  void add_object(const Slot& slot, const Object& object) {
    const auto* global = graph_.get_if<Global>(object.callable);
    const LibraryNames* library = global != nullptr ? find_library(*global) : nullptr;
    const Rule rule = library != nullptr ? library->args : Rule::Free;
    if (const auto array = numpy_recipe(graph_, slot.holder)) attributes_.insert(array->attributes);
    add_field(slot, Field::Class, object.callable, Freedom::Editable);
    add_field(slot, Field::Args, object.args, Freedom::Editable, rule);
    add_field(slot, Field::Kwargs, object.kwargs, Freedom::Removable);
    add_items(slot, object.listitems, Rule::Free);
    add_entries(slot, object.dictitems, Rule::Free);
    const bool needs_state = library != nullptr && graph_.get_if<Dict>(object.state) == nullptr;
    // Python itself reads a pair as the attributes and the values of the slots.
    const auto* tuple = graph_.get_if<Tuple>(object.state);
    const bool is_pair = tuple != nullptr && tuple->items.size() == 2 &&
                         graph_.kind(tuple->items.back()) == Kind::Dict;
    Rule state_rule = needs_state || is_pair ? Rule::Positional : Rule::Free;
    if (needs_state && rule == Rule::Rigid) state_rule = rule;
    add_field(slot, Field::State, object.state,
              needs_state ? Freedom::Editable : Freedom::Removable, state_rule);
    add_field(slot, Field::StateSetter, object.state_setter, Freedom::Removable);
  }

  void add_tensor_contents(const Slot& slot) {
    const auto attributes = [&](Ref state) {
      add_field(slot, Field::State, state, Freedom::Removable, Rule::Positional);
    };
    if (const auto* parameter = graph_.get_if<Parameter>(slot.holder)) {
      add_field(slot, Field::Data, parameter->data, Freedom::Editable);
      add_field(slot, Field::Hooks, parameter->hooks, Freedom::Editable);
      attributes(parameter->state);
    } else if (const auto* subclassed = graph_.get_if<Subclassed>(slot.holder)) {
      add_field(slot, Field::Class, subclassed->type, Freedom::Editable);
      add_field(slot, Field::Data, subclassed->tensor, Freedom::Editable);
      attributes(subclassed->state);
    } else if (const auto* wrapper = graph_.get_if<WrapperTensor>(slot.holder)) {
      add_field(slot, Field::Class, wrapper->type, Freedom::Editable);
    } else if (const auto* tensor = graph_.get_if<Tensor>(slot.holder)) {
      add_field(slot, Field::Hooks, tensor->hooks, Freedom::Editable);
      add_field(slot, Field::Metadata, tensor->metadata, Freedom::Removable);
    }
  }

  void add_contents(Slot slot, Rule rule) {
    const Ref ref = slot.holder;
    switch (graph_.kind(ref)) {
      case Kind::Tuple:
        return add_items(slot, graph_.get<Tuple>(ref).items, rule, /*is_tuple=*/true);
      case Kind::List:
        return add_items(slot, graph_.get<List>(ref).items, rule);
      case Kind::Set:
      case Kind::FrozenSet:
        slot.hashed = true;
        return add_items(slot, children(graph_, ref), Rule::Free);
      case Kind::Dict:
        return add_entries(slot, graph_.get<Dict>(ref).entries,
                           attributes_.contains(ref) ? Rule::Free : rule);
      case Kind::Object:
        return add_object(slot, graph_.get<Object>(ref));
      default:
        return add_tensor_contents(slot);
    }
  }

  const Graph& graph_;
  std::vector<bool> seen_;
  std::set<Ref> attributes_;  // Those of arrays, which are the user's amid dill's own spelling.
  size_t depth_ = 0;
};

Ref& field_of_object(Object& object, Field field) {
  if (field == Field::Class) return object.callable;
  if (field == Field::Args) return object.args;
  if (field == Field::Kwargs) return object.kwargs;
  return field == Field::State ? object.state : object.state_setter;
}

std::vector<Effect>& effects_in(Graph& graph, const Slot& slot) {
  Effects& effects = graph.edit_effects(slot.holder);
  return slot.field == Field::Before ? effects.before : effects.after;
}

Ref& place_of(Graph& graph, const Slot& slot) {
  const Ref holder = slot.holder;
  const Field field = slot.field;
  if (field == Field::Item) return items_in(graph, holder)[slot.index];
  if (field == Field::Key) return entries_in(graph, holder)[slot.index].key;
  if (field == Field::Value) return entries_in(graph, holder)[slot.index].value;
  if (field == Field::Before || field == Field::After)
    return effects_in(graph, slot)[slot.index].value;
  if (field == Field::Metadata) return graph.edit<Tensor>(holder).metadata;
  if (graph.kind(holder) == Kind::Tensor) return graph.edit<Tensor>(holder).hooks;
  if (graph.kind(holder) == Kind::WrapperTensor) return graph.edit<WrapperTensor>(holder).type;
  if (graph.kind(holder) == Kind::Parameter) {
    auto& parameter = graph.edit<Parameter>(holder);
    if (field == Field::Hooks) return parameter.hooks;
    return field == Field::Data ? parameter.data : parameter.state;
  }
  if (graph.kind(holder) == Kind::Subclassed) {
    auto& subclassed = graph.edit<Subclassed>(holder);
    if (field == Field::Class) return subclassed.type;
    return field == Field::Data ? subclassed.tensor : subclassed.state;
  }
  return field_of_object(graph.edit<Object>(holder), field);
}

}  // namespace

std::vector<Slot> slots_of(const Checkpoint& checkpoint) {
  return std::move(SlotLister(checkpoint).slots);
}

std::vector<Entry>& entries_in(Graph& graph, Ref holder) {
  return graph.kind(holder) == Kind::Dict ? graph.edit<Dict>(holder).entries
                                          : graph.edit<Object>(holder).dictitems;
}

std::vector<Ref>& items_in(Graph& graph, Ref holder) {
  const Kind kind = graph.kind(holder);
  if (kind == Kind::List) return graph.edit<List>(holder).items;
  if (kind == Kind::Tuple) return graph.edit<Tuple>(holder).items;
  if (kind == Kind::Set) return graph.edit<Set>(holder).items;
  if (kind == Kind::FrozenSet) return graph.edit<FrozenSet>(holder).items;
  return graph.edit<Object>(holder).listitems;
}

void set_slot(Checkpoint& checkpoint, const Slot& slot, Ref value) {
  (slot.field == Field::Root ? checkpoint.root : place_of(checkpoint.graph, slot)) = value;
}

void remove_slot(Graph& graph, const Slot& slot) {
  const auto erase_from = [&](auto& all) {
    all.erase(all.begin() + static_cast<ptrdiff_t>(slot.index));
  };
  if (slot.field == Field::Item) return erase_from(items_in(graph, slot.holder));
  if (slot.field == Field::Value) return erase_from(entries_in(graph, slot.holder));
  if (slot.field == Field::Before || slot.field == Field::After)
    return erase_from(effects_in(graph, slot));
  place_of(graph, slot) = {};
}

Source source_of(const Graph& graph, Ref ref) {
  if (const auto* global = graph.get_if<Global>(ref)) return {global->source_file, global->source};
  const auto* call = graph.get_if<Object>(ref);
  return call != nullptr ? Source{call->source_file, call->source} : Source{};
}

void set_source(Graph& graph, Ref ref, Source source) {
  const auto set_in = [&](auto& type) {
    type.source_file = source.file;
    type.source = source.text;
  };
  graph.kind(ref) == Kind::Global ? set_in(graph.edit<Global>(ref))
                                  : set_in(graph.edit<Object>(ref));
}

bool is_library_global(const Global& global) { return find_library(global) != nullptr; }

}  // namespace ptspec::shrink
