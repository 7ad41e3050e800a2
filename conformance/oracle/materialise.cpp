#include <algorithm>
#include <unordered_map>

#include "conformance/oracle/modules.h"
#include "conformance/oracle/oracle.h"
#include "conformance/oracle/single_bytes.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"

namespace ptspec::oracle {
namespace {

// One make() for each kind. What can be filled in later is remembered while still empty, which is
// what closes a cycle.
class Materialiser {
 public:
  explicit Materialiser(Checkpoint& checkpoint)
      : graph_(checkpoint.graph), profile_(checkpoint.profile), made_(graph_.size()) {}

  // No object for an absent Ref.
  py::Object object(Ref ref) {
    if (!ref) return {};
    if (made_[ref.id]) return made_[ref.id];
    return remember(ref, another(ref));
  }

 private:
  // A tuple or a call may have been made while its own parts were; that first one stands.
  const py::Object& remember(Ref ref, const py::Object& made) {
    if (!made_[ref.id]) made_[ref.id] = made;
    return made_[ref.id];
  }

  py::Object another(Ref ref) {
    const NestingGuard guard(depth_);
    switch (graph_.kind(ref)) {
#define PTSPEC_MAKE(Name) \
  case Kind::Name:        \
    return make(ref, graph_.get<Name>(ref));
      PTSPEC_KINDS(PTSPEC_MAKE)
#undef PTSPEC_MAKE
    }
    return {};
  }

  std::vector<py::Object> objects(const std::vector<Ref>& refs) {
    std::vector<py::Object> result;
    result.reserve(refs.size());
    for (const Ref ref : refs) result.push_back(object(ref));
    return result;
  }

  void append(const py::Object& list, const std::vector<Ref>& items) {
    for (const Ref item : items) list.attr("append")(object(item));
  }

  void set_items(const py::Object& mapping, const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) {
      const py::Object key = object(entry.key);
      mapping.set_item(key, object(entry.value));
    }
  }

  py::Object with_state(Ref ref, const py::Object& made, Ref state, Ref setter = {}) {
    remember(ref, made);
    if (state) python_.attr("set_state")(made, object(state), object(setter));
    return made;
  }

  // Python's values

  static py::Object make(Ref /*ref*/, const None& /*value*/) { return py::none(); }
  static py::Object make(Ref /*ref*/, const Bool& value) { return py::boolean(value.value); }
  static py::Object make(Ref /*ref*/, const Int& value) { return py::integer(value.value); }
  static py::Object make(Ref /*ref*/, const Float& value) { return py::floating(value.value); }
  static py::Object make(Ref /*ref*/, const Bytes& value) { return py::bytes(value.data); }

  static py::Object make(Ref /*ref*/, const BigInt& value) {
    return py::import("pickle").attr("decode_long")(py::bytes(value.bytes));
  }

  py::Object make(Ref /*ref*/, const Str& value) {
    if (value.identity == StrIdentity::Interned) return intern_(value.text);
    return python_.attr(value.identity == StrIdentity::Own ? "own_str" : "fresh_str")(value.text);
  }

  py::Object make(Ref /*ref*/, const ByteArray& value) {
    return builtins_.attr("bytearray")(py::bytes(value.data));
  }

  py::Object make(Ref /*ref*/, const Tuple& value) { return py::tuple(objects(value.items)); }

  py::Object make(Ref ref, const List& value) {
    py::Object list = remember(ref, py::list());
    append(list, value.items);
    return list;
  }

  py::Object make(Ref ref, const Dict& value) {
    py::Object dict = remember(ref, py::dict());
    set_items(dict, value.entries);
    return dict;
  }

  py::Object make(Ref ref, const Set& value) {
    py::Object set = remember(ref, builtins_.attr("set")());
    set.attr("update")(objects(value.items));
    adopt_order(graph_.edit<Set>(ref).items, set);
    return set;
  }

  py::Object make(Ref ref, const FrozenSet& value) {
    py::Object set = remember(ref, builtins_.attr("frozenset")(objects(value.items)));
    adopt_order(graph_.edit<FrozenSet>(ref).items, set);
    return set;
  }

  void adopt_order(std::vector<Ref>& items, const py::Object& set) const {
    std::unordered_map<const void*, Ref> refs;
    for (const Ref item : items) refs.emplace(made_[item.id].get(), item);
    items.clear();
    for (const py::Object& member : set.items()) items.push_back(refs.at(member.get()));
  }

  py::Object make(Ref /*ref*/, const Global& value) {
    return python_.attr("find_global")(value.module, value.name, value.extension_code);
  }

  py::Object make(Ref ref, const Object& value) {
    const py::Object made =
        python_.attr("create")(value.how == Object::How::New, object(value.callable),
                               object(value.args), object(value.kwargs));
    if (made_[ref.id]) return made_[ref.id];
    append(remember(ref, made), value.listitems);
    set_items(made, value.dictitems);
    return with_state(ref, made, value.state, value.state_setter);
  }

  // torch's values

  // A subclass shows its parts as instances of itself, but keeps them as plain tensors.
  py::Object part(Ref ref) {
    const auto* subclassed = graph_.get_if<Subclassed>(ref);
    return object(subclassed != nullptr ? subclassed->tensor : ref);
  }

  std::vector<py::Object> parts(const std::vector<Ref>& refs) {
    std::vector<py::Object> result(refs.size());
    std::ranges::transform(refs, result.begin(), [this](Ref ref) { return part(ref); });
    return result;
  }

  py::Object storage(Ref ref, DType dtype) {
    if (made_[ref.id]) return made_[ref.id];
    auto& value = graph_.edit<Storage>(ref);
    if (!value.data) throw Error::usage("a storage with no data cannot be materialised");
    const py::Object made =
        torch_.attr("make_storage")(py::bytes(value.data->read_all()), info(dtype).name,
                                    value.location, value.location_interned);
    if (keys_are_addresses(profile_)) value.key = std::to_string(made.attr("_cdata").as_int());
    return remember(ref, made);
  }

  py::Object make(Ref ref, const Storage& /*value*/) { return storage(ref, DType::UInt8); }

  py::Object make(Ref /*ref*/, const TypedStorage& value) {
    if (value.view) throw Error::usage("no torch after 0.4 can make a view of a storage");
    return torch_.attr("make_typed")(storage(value.storage, value.dtype), info(value.dtype).name);
  }

  py::Object make(Ref /*ref*/, const Tensor& value) {
    const std::string_view dtype = info(value.dtype).name;
    const auto& quantizer = value.quantizer;
    py::Object tensor =
        quantizer ? torch_.attr("make_quantized")(dtype, value.size, part(quantizer->scale),
                                                  part(quantizer->zero_point), quantizer->axis)
                  : torch_.attr("make_dense")(dtype);
    const int64_t offset = value.offset + (value.view ? value.view->offset : 0);
    torch_.attr("set_view")(tensor, storage(value.storage, value.dtype), offset, value.size,
                            value.stride);
    torch_.attr("set_flags")(tensor, value.requires_grad, value.conj, value.neg);
    return tensor;
  }

  py::Object make(Ref /*ref*/, const MetaTensor& value) {
    return torch_.attr("make_meta")(info(value.dtype).name, value.size, value.stride,
                                    value.requires_grad);
  }

  py::Object make(Ref /*ref*/, const SparseTensor& value) {
    return torch_.attr("make_sparse")(value.layout, parts(value.parts), value.size,
                                      value.coalesced);
  }

  py::Object make(Ref /*ref*/, const NestedTensor& value) {
    return of_torch("_nested_view_from_buffer")
        .call(parts({value.buffer, value.sizes, value.strides, value.offsets}));
  }

  py::Object make(Ref /*ref*/, const WrapperTensor& value) {
    return torch_.attr("make_wrapper")(object(value.type), info(value.dtype).name, value.size,
                                       value.stride, value.offset, value.layout,
                                       object(value.device), value.requires_grad);
  }

  py::Object make(Ref ref, const Parameter& value) {
    const py::Object type = of_torch("nn").attr("Parameter");
    return with_state(ref, type(object(value.data), value.requires_grad), value.state);
  }

  py::Object make(Ref ref, const Subclassed& value) {
    const py::Object tensor = another(value.tensor);
    torch_.attr("set_class")(tensor, object(value.type));
    return with_state(ref, tensor, value.state);
  }

  static py::Object make(Ref /*ref*/, const Size& value) { return of_torch("Size")(value.dims); }
  static py::Object make(Ref /*ref*/, const Layout& value) { return of_torch(value.name.c_str()); }

  static py::Object make(Ref /*ref*/, const Device& value) {
    const py::Object device = of_torch("device");
    return value.index ? device(value.type, *value.index) : device(value.type);
  }

  static py::Object of_torch(const char* name) { return py::import("torch").attr(name); }

  Graph& graph_;
  const Profile& profile_;
  const py::Object python_ = builtin_calls();
  const py::Object torch_ = torch_calls();
  const py::Object builtins_ = py::import("builtins");
  const py::Object intern_ = py::import("sys").attr("intern");
  std::vector<py::Object> made_;  // By Ref.
  size_t depth_ = 0;
};

}  // namespace

py::Object materialise(Checkpoint& checkpoint) {
  py::Object object = Materialiser(checkpoint).object(checkpoint.root);
  spell_out_single_bytes(checkpoint);
  return object;
}

}  // namespace ptspec::oracle
