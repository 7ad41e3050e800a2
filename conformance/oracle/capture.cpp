#include <unordered_map>

#include "conformance/oracle/modules.h"
#include "conformance/oracle/oracle.h"
#include "conformance/oracle/single_bytes.h"
#include "reference/object/integer.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"

namespace ptspec::oracle {
namespace {

DType dtype_from(const py::Object& name) {
  const std::optional<DType> dtype = dtype_named(name.as_text());
  if (!dtype) throw Error::usage("torch has a dtype that ptspec does not know: " + name.as_text());
  return *dtype;
}

std::optional<int64_t> optional_int(const py::Object& value) {
  return value.is_none() ? std::nullopt : std::optional(value.as_int());
}

class Capturer {
 public:
  explicit Capturer(Checkpoint& checkpoint)
      : graph_(checkpoint.graph), profile_(checkpoint.profile) {}

  Ref node(const py::Object& object) {
    if (const auto found = seen_.find(object.get()); found != seen_.end()) return found->second.ref;
    const NestingGuard guard(depth_);
    const py::Object kind = exact_kind_(object.type());
    return remember(object, kind.is_none() ? torch_value(object) : builtin(object, kind.as_text()));
  }

 private:
  struct Seen {
    Ref ref;
    py::Object alive;  // So that no later object gets its address.
  };

  Ref remember(const py::Object& object, Ref ref) {
    seen_.try_emplace(object.get(), Seen{ref, object});
    return ref;
  }

  // Gives `object` its Ref before its parts are read, since they may lead back to it.
  template <class Read>
  Ref enclosing(const py::Object& object, const Read& read) {
    const Ref ref = remember(object, graph_.add(decltype(read()){}));
    graph_.replace(ref, read());
    return ref;
  }

  Ref node_unless_none(const py::Object& object) { return object.is_none() ? Ref{} : node(object); }

  std::vector<Ref> nodes(const py::Object& iterable) {
    std::vector<Ref> refs;
    for (const py::Object& item : iterable.items()) refs.push_back(node(item));
    return refs;
  }

  std::vector<Entry> entries(const py::Object& pairs) {
    std::vector<Entry> result;
    for (const py::Object& pair : pairs.items()) {
      const std::vector<Ref> both = nodes(pair);
      result.push_back({both.at(0), both.at(1)});
    }
    return result;
  }

  // Python's values

  Ref builtin(const py::Object& object, std::string_view kind) {
    if (kind == "None") return Graph::none();
    if (kind == "Bool") return Graph::boolean(object.truth());
    if (kind == "Int") return integer(object);
    if (kind == "Float") return graph_.floating(object.as_double());
    if (kind == "Str") return text(object);
    if (kind == "Bytes") return graph_.add(Bytes{object.as_bytes()});
    if (kind == "ByteArray") return graph_.add(ByteArray{object.as_bytes()});
    if (kind == "Buffer") return buffer(object.attr("raw")());
    if (kind == "Tuple") return enclosing(object, [&] { return Tuple{nodes(object)}; });
    if (kind == "List") return enclosing(object, [&] { return List{nodes(object)}; });
    if (kind == "Set") return enclosing(object, [&] { return Set{nodes(object)}; });
    if (kind == "FrozenSet") return enclosing(object, [&] { return FrozenSet{nodes(object)}; });
    return enclosing(object, [&] { return Dict{entries(object.attr("items")())}; });
  }

  Ref integer(const py::Object& object) {
    if (const auto small = object.as_small_int()) return graph_.integer(*small);
    return decode_long(graph_, py::import("pickle").attr("encode_long")(object).as_bytes());
  }

  Ref text(const py::Object& object) {
    const std::string identity = python_.attr("str_identity")(object).as_text();
    if (identity == "interned") return graph_.intern(object.as_text());
    if (identity == "own") return graph_.own_str(object.as_text());
    return graph_.add(Str{object.as_text()});
  }

  // A PickleBuffer, which torch's pickler writes in band.
  Ref buffer(const py::Object& view) {
    if (view.attr("readonly").truth()) return graph_.add(Bytes{view.as_bytes()});
    return graph_.add(ByteArray{view.as_bytes()});
  }

  Ref reduced(const py::Object& object) {
    const py::Object recipe = python_.attr("reduce")(object, profile_.pickle.protocol);
    if (recipe.type().is(python_.attr("Named"))) return global(object, recipe);
    return enclosing(object, [&] {
      return Object{.how = recipe.attr("is_new").truth() ? Object::How::New : Object::How::Call,
                    .callable = node(recipe.attr("callable")),
                    .args = node(recipe.attr("args")),
                    .kwargs = node_unless_none(recipe.attr("kwargs")),
                    .keeps_args = recipe.attr("keeps_args").truth(),
                    .listitems = nodes(recipe.attr("listitems")),
                    .dictitems = entries(recipe.attr("dictitems")),
                    .state = node_unless_none(recipe.attr("state")),
                    .state_setter = node_unless_none(recipe.attr("state_setter"))};
    });
  }

  Ref global(const py::Object& object, const py::Object& named) {
    if (const int64_t code = named.attr("extension_code").as_int(); code != 0) {
      return graph_.add(Global{.extension_code = static_cast<uint32_t>(code)});
    }
    const Ref ref = graph_.global(named.attr("module").as_text(), named.attr("name").as_text());
    auto& value = graph_.edit<Global>(ref);
    if (profile_.pickle.protocol >= 4) {
      value.module_str = node(named.attr("module"));
      value.name_str = node(named.attr("name"));
    }
    if (profile_.container != Container::Legacy) return ref;
    if (const py::Object source = torch_.attr("module_source")(object); !source.is_none()) {
      const std::vector<Ref> both = nodes(source);
      value.source_file = both[0];
      value.source = both[1];
    }
    return ref;
  }

  // torch's values

  Ref torch_value(const py::Object& object) {
    const std::string kind = torch_.attr("kind_of")(object).as_text();
    if (kind == "AnyTensor") return tensor(object);
    if (kind == "Parameter") return enclosing(object, [&] { return parameter(object); });
    if (kind == "Subclassed") return enclosing(object, [&] { return subclassed(object); });
    if (kind == "Storage") return storage(object);
    if (kind == "TypedStorage") {
      return graph_.add(TypedStorage{storage(torch_.attr("untyped")(object)),
                                     dtype_from(torch_.attr("storage_dtype")(object))});
    }
    if (kind == "Size") return graph_.add(Size{object.as_ints()});
    if (kind == "Layout") return graph_.layout(torch_.attr("name_of")(object).as_text());
    if (kind == "Device") {
      return graph_.add(Device{object.attr("type").as_text(), optional_int(object.attr("index"))});
    }
    return reduced(object);
  }

  // Storages are told apart by _cdata: torch may wrap one in a new Python object at every call.
  Ref storage(const py::Object& object) {
    const int64_t address = object.attr("_cdata").as_int();
    Seen& known = storages_[address];
    if (known.ref) return known.ref;
    const std::vector<py::Object> location = torch_.attr("storage_location")(object).items();
    Storage value{memory_blob(torch_.attr("storage_bytes")(object).as_bytes()),
                  location[0].as_text()};
    if (!location[1].is_none()) value.location_interned = location[1].truth();
    if (keys_are_addresses(profile_)) value.key = std::to_string(address);
    known = {graph_.add(std::move(value)), object};
    return known.ref;
  }

  Ref attributes(const py::Object& object) {
    return node_unless_none(torch_.attr("attributes_of")(object));
  }

  Parameter parameter(const py::Object& object) {
    return {node(object.attr("data")), object.attr("requires_grad").truth(), attributes(object)};
  }

  Subclassed subclassed(const py::Object& object) {
    return {tensor(object), node(object.type()), attributes(object)};
  }

  // The tensor itself, whatever its class and attributes.
  Ref tensor(const py::Object& object) {
    const py::Object field = torch_.attr("inspect")(object).attr("__getitem__");
    const std::string form = field("form").as_text();
    if (form == "sparse") {
      return graph_.add(SparseTensor{field("layout").as_text(), nodes(field("parts")),
                                     field("size").as_ints(), field("coalesced").truth()});
    }
    if (form == "nested") {
      const std::vector<Ref> parts = nodes(field("parts"));
      return graph_.add(NestedTensor{parts[0], parts[1], parts[2], parts[3]});
    }
    const MetaTensor shape{dtype_from(field("dtype")), field("size").as_ints(),
                           field("stride").as_ints(), field("requires_grad").truth()};
    if (form == "meta") return graph_.add(shape);
    if (form == "wrapper") {
      return graph_.add(WrapperTensor{node(field("type")), shape.dtype, shape.size, shape.stride,
                                      field("offset").as_int(), field("layout").as_text(),
                                      node(field("device")), shape.requires_grad});
    }
    return graph_.add(Tensor{storage(field("storage")), shape.dtype, field("offset").as_int(),
                             shape.size, shape.stride, shape.requires_grad, field("conj").truth(),
                             field("neg").truth(), quantizer(field("quantizer"))});
  }

  std::optional<Quantizer> quantizer(const py::Object& fields) {
    if (fields.is_none()) return std::nullopt;
    const std::vector<py::Object> parts = fields.items();
    return Quantizer{node(parts[0]), node(parts[1]), optional_int(parts[2])};
  }

  Graph& graph_;
  const Profile& profile_;
  const py::Object python_ = builtin_calls();
  const py::Object torch_ = torch_calls();
  const py::Object exact_kind_ = python_.attr("EXACT_KINDS").attr("get");
  std::unordered_map<const void*, Seen> seen_;
  std::unordered_map<int64_t, Seen> storages_;
  size_t depth_ = 0;
};

}  // namespace

Checkpoint capture(const py::Object& object, const Profile& profile) {
  Checkpoint checkpoint{.profile = profile};
  checkpoint.root = Capturer(checkpoint).node(object);
  spell_out_single_bytes(checkpoint);
  return checkpoint;
}

}  // namespace ptspec::oracle
