#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reference/object/integer.h"
#include "reference/object/walk.h"
#include "reference/support/text.h"

namespace ptspec {
namespace {

std::string sized(std::string_view what, size_t size) {
  return fmt::format("{} of {}", what, size);
}

std::string shaped(std::string_view what, const Dims& size) {
  if (size.size() > 16) return fmt::format("{} of rank {}", what, size.size());
  return fmt::format("{} ({}{})", what, fmt::join(size, ", "), size.size() == 1 ? "," : "");
}

std::string summary_of(const Global& global) {
  if (global.extension_code != 0) return fmt::format("extension {}", global.extension_code);
  constexpr size_t kLongest = 100;
  return printable(global.module.substr(0, kLongest) + "." + global.name.substr(0, kLongest));
}

std::string summary_of(const Graph& graph, const Object& object) {
  const auto* type = graph.get_if<Global>(object.callable);
  const std::string name = type == nullptr ? "object" : summary_of(*type);
  const size_t items = object.listitems.size() + object.dictitems.size();
  return items == 0 ? name + " object" : sized(name, items);
}

// As in Python, a whole number keeps its point.
std::string float_text(double value) {
  const std::string text = fmt::to_string(value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::string summary(const Graph& graph, Ref ref) {
  switch (graph.kind(ref)) {
    case Kind::None:
      return "None";
    case Kind::Bool:
      return graph.get<Bool>(ref).value ? "True" : "False";
    case Kind::Int:
      return to_decimal(graph, ref);
    case Kind::BigInt: {
      const size_t size = graph.get<BigInt>(ref).bytes.size();
      return size <= 32 ? to_decimal(graph, ref) : sized("int", size) + " bytes";
    }
    case Kind::Float:
      return float_text(graph.get<Float>(ref).value);
    case Kind::Str:
      return repr(graph.get<Str>(ref).text);
    case Kind::Bytes:
      return sized("bytes", graph.get<Bytes>(ref).data.size());
    case Kind::ByteArray:
      return sized("bytearray", graph.get<ByteArray>(ref).data.size());
    case Kind::Tuple:
      return sized("tuple", graph.get<Tuple>(ref).items.size());
    case Kind::List:
      return sized("list", graph.get<List>(ref).items.size());
    case Kind::Dict:
      return sized("dict", graph.get<Dict>(ref).entries.size());
    case Kind::Set:
      return sized("set", graph.get<Set>(ref).items.size());
    case Kind::FrozenSet:
      return sized("frozenset", graph.get<FrozenSet>(ref).items.size());
    case Kind::Global:
      return summary_of(graph.get<Global>(ref));
    case Kind::Object:
      return summary_of(graph, graph.get<Object>(ref));
    case Kind::Storage:
      return "untyped storage";
    case Kind::TypedStorage:
      return fmt::format("{} storage", to_string(graph.get<TypedStorage>(ref).dtype));
    case Kind::Tensor: {
      const auto& tensor = graph.get<Tensor>(ref);
      return shaped(fmt::format("{} tensor", to_string(tensor.dtype)), tensor.size);
    }
    case Kind::MetaTensor:
      return shaped("meta tensor", graph.get<MetaTensor>(ref).size);
    case Kind::SparseTensor:
      return shaped("sparse tensor", graph.get<SparseTensor>(ref).size);
    case Kind::NestedTensor:
      return "nested tensor";
    case Kind::WrapperTensor:
      return shaped("wrapper tensor", graph.get<WrapperTensor>(ref).size);
    case Kind::Parameter:
      return "Parameter";
    case Kind::Subclassed:
      return "tensor with a class or attributes";
    case Kind::Size:
      return shaped("torch.Size", graph.get<Size>(ref).dims);
    case Kind::Device:
      return "device " + repr(graph.get<Device>(ref).type);
    case Kind::Layout:
      return "layout " + repr(graph.get<Layout>(ref).name);
  }
  return "object";
}

std::string subscript(const Graph& graph, Ref key) { return "[" + summary(graph, key) + "]"; }

}  // namespace ptspec
