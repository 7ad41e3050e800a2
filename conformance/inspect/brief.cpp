#include "conformance/inspect/brief.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <span>

#include "conformance/support/element_text.h"
#include "reference/object/walk.h"
#include "reference/support/error.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"
#include "reference/torch/numpy.h"
#include "reference/torch/values.h"

namespace ptspec::inspect {
namespace {

constexpr size_t kBriefWidth = 48;
constexpr int kDeepestBrief = 2;
// An inner sequence may be shared, and is then looked at each time.
constexpr size_t kMostInnerItems = 8;

std::span<const Ref> plain_items(const Graph& graph, Ref ref) {
  if (const auto* list = graph.get_if<List>(ref)) return list->items;
  if (const auto* set = graph.get_if<Set>(ref)) return set->items;
  if (const auto* set = graph.get_if<FrozenSet>(ref)) return set->items;
  return graph.get<Tuple>(ref).items;
}

class Briefer {
 public:
  Briefer(const Graph& graph, Lists lists) : graph_(graph), lists_(lists) {}

  bool is_plain(Ref ref, int depth) const {
    switch (graph_.kind(ref)) {
      case Kind::Tuple:
      case Kind::List:
      case Kind::Set:
      case Kind::FrozenSet:
        return are_plain(plain_items(graph_, ref), depth);
      case Kind::Dict:
        return graph_.get<Dict>(ref).entries.empty();
      case Kind::Object:
        return is_plain_call(ref, depth);
      default:
        return graph_.kind(ref) < Kind::Storage || graph_.kind(ref) > Kind::Subclassed;
    }
  }

  std::string text(Ref ref) const {
    switch (graph_.kind(ref)) {
      case Kind::Float:
        return float_text(graph_.get<Float>(ref).value);
      case Kind::Str:
        return repr(graph_.get<Str>(ref).text, kBriefWidth);
      case Kind::Tuple:
        return listed("(", ref, plain_items(graph_, ref).size() == 1 ? ",)" : ")");
      case Kind::List:
        return listed("[", ref, "]");
      case Kind::Set:
      case Kind::FrozenSet:
        return plain_items(graph_, ref).empty() ? "set()" : listed("{", ref, "}");
      case Kind::Dict:
        return "{}";
      case Kind::Object:
        return call_text(ref);
      case Kind::Device:
        return device_text(graph_.get<Device>(ref));
      default:
        return summary(graph_, ref);
    }
  }

 private:
  bool are_plain(std::span<const Ref> items, int depth) const {
    if (items.empty()) return true;
    const bool any_length = depth == 0 && lists_ == Lists::Brief;
    if (depth == kDeepestBrief || (!any_length && items.size() > kMostInnerItems)) return false;
    return std::ranges::all_of(items, [&](Ref item) { return is_plain(item, depth + 1); });
  }

  bool is_plain_call(Ref ref, int depth) const {
    if (as_numpy_scalar(graph_, ref)) return true;
    const auto& call = graph_.get<Object>(ref);
    const bool has_state = call.state && !graph_.is_global(call.callable, "numpy", "dtype");
    return !has_state && !call.kwargs && call.listitems.empty() && call.dictitems.empty() &&
           graph_.kind(call.callable) == Kind::Global && !as_numpy_array(graph_, ref) &&
           are_plain(plain_items(graph_, call.args), depth);
  }

  std::string listed(std::string_view open, Ref ref, std::string_view close) const {
    const std::span<const Ref> items = plain_items(graph_, ref);
    std::string inside;
    for (size_t i = 0; i < items.size(); ++i) {
      const std::string item = text(items[i]);
      const bool must_fit = lists_ == Lists::Brief && i != 0;
      if (must_fit && inside.size() + item.size() > kBriefWidth)
        return fmt::format("{}{}, ...{} ({} items)", open, inside, close,
                           with_commas(items.size()));
      inside += (i == 0 ? "" : ", ") + item;
    }
    return fmt::format("{}{}{}", open, inside, close);
  }

  std::string call_text(Ref ref) const {
    if (const std::optional<NumpyArray> scalar = as_numpy_scalar(graph_, ref))
      return fmt::format("numpy.{}({})", scalar->dtype, scalar_text(*scalar));
    const auto& call = graph_.get<Object>(ref);
    const std::string name = graph_.get<Global>(call.callable).name.substr(0, kBriefWidth);
    return listed(printable(name) + "(", call.args, ")");
  }

  // Its bytes are in the pickle, and in no storage.
  std::string scalar_text(const NumpyArray& scalar) const {
    const std::optional<DType> dtype = dtype_named(scalar.dtype);
    if (!dtype) return "...";
    try {
      Graph overlay = Graph::on_top_of(graph_);
      const Ref tensor = add_as_tensor(overlay, scalar);
      return show_element(*dtype, read_values(overlay, overlay.get<Tensor>(tensor)));
    } catch (const Error& error) {
      return error.finding().message;
    }
  }

  static std::string float_text(double value) {
    const std::string text = fmt::to_string(value);
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
  }

  static std::string device_text(const Device& device) {
    const std::string index = device.index ? fmt::format(":{}", *device.index) : "";
    return fmt::format("device({})", repr(device.type.substr(0, kBriefWidth) + index));
  }

  const Graph& graph_;
  Lists lists_;
};

// dill and cloudpickle save a class of the script as a call that makes it again, from its name.
std::string class_made_by_call(const Graph& graph, Ref type) {
  const auto* call = graph.get_if<Object>(type);
  const auto* maker = call != nullptr ? graph.get_if<Global>(call->callable) : nullptr;
  if (maker == nullptr) return "object";
  const bool by_cloudpickle =
      maker->module.starts_with("cloudpickle.") &&
      (maker->name == "_make_skeleton_class" || maker->name == "_make_skeleton_enum");
  if (!by_cloudpickle && !graph.is_global(call->callable, "dill._dill", "_create_type"))
    return "object";
  const std::vector<Ref>& args = graph.get<Tuple>(call->args).items;
  const auto* name = args.size() > 1 ? graph.get_if<Str>(args[1]) : nullptr;
  return name != nullptr ? name->text.substr(0, kBriefWidth) : "object";
}

std::string class_of(const Graph& graph, const Object& object) {
  const auto* callable = graph.get_if<Global>(object.callable);
  if (callable == nullptr) return class_made_by_call(graph, object.callable);
  // These make an instance of their first argument.
  const std::vector<Ref>& args = graph.get<Tuple>(object.args).items;
  const bool is_maker = callable->name == "_reconstructor" || callable->name == "_reconstruct";
  const auto* made = is_maker && !args.empty() ? graph.get_if<Global>(args[0]) : nullptr;
  return name_of(made != nullptr ? *made : *callable);
}

}  // namespace

std::string name_of(const Global& global) {
  if (global.extension_code != 0) return fmt::format("extension {}", global.extension_code);
  // A name is copied for each instance, and no real one is this long.
  constexpr size_t kLongest = 200;
  return global.module.substr(0, kLongest) + "." + global.name.substr(0, kLongest);
}

std::string type_of(const Graph& graph, Ref ref) {
  const Kind kind = graph.kind(ref);
  if (kind == Kind::Object) return class_of(graph, graph.get<Object>(ref));
  if (kind == Kind::Subclassed) {
    const auto* type = graph.get_if<Global>(graph.get<Subclassed>(ref).type);
    return type != nullptr ? name_of(*type) : "torch.Tensor";
  }
  if (kind == Kind::BigInt) return "int";
  if (kind == Kind::Parameter) return "torch.nn.parameter.Parameter";
  if (kind >= Kind::Tensor && kind <= Kind::WrapperTensor) return "torch.Tensor";
  std::string name(to_string(kind));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name;
}

std::optional<std::string> in_brief(const Graph& graph, Ref ref, Lists lists) {
  const Briefer briefer(graph, lists);
  return briefer.is_plain(ref, 0) ? std::optional(briefer.text(ref)) : std::nullopt;
}

std::string with_commas(uint64_t number) { return fmt::to_string(fmt::group_digits(number)); }

}  // namespace ptspec::inspect
