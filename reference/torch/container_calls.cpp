#include "reference/torch/container_calls.h"

#include <algorithm>

#include "reference/object/walk.h"
#include "reference/pickle/effects.h"
#include "reference/support/error.h"
#include "reference/torch/contents.h"

namespace ptspec {
namespace {

bool is_list_or_tuple(const Graph& graph, Ref ref) {
  return graph.kind(ref) == Kind::List || graph.kind(ref) == Kind::Tuple;
}

}  // namespace

void ContainerCalls::check(const pickle::History::Call& call) {
  const auto& object = graph_.get<Object>(call.object);
  const std::vector<Ref>& args = graph_.get<Tuple>(object.args).items;
  const auto* type = graph_.get_if<Global>(object.callable);
  if (args.empty() || type == nullptr) return;
  const auto is = [&](std::string_view module, std::string_view name) {
    return type->name == name && type->module == module;
  };
  const bool called = object.how == Object::How::Call;

  bool fits = true;
  if (is("collections", "OrderedDict") || is("collections", "Counter")) {
    require_unchanged(args[0], call.offset);
    const bool ordered = type->name == "OrderedDict";
    fits = called && args.size() == 1 &&
           (graph_.kind(args[0]) == Kind::Dict || (ordered && is_pairs(args[0], call.offset)));
  } else if (is("collections", "defaultdict")) {
    fits = args.size() == 1;
  } else if (is("copyreg", "_reconstructor")) {
    require_unchanged(args.back(), call.offset);
    fits = called && args.size() == 3;
  } else if (type->module == "torch.return_types") {
    require_unchanged(args[0], call.offset);
  } else if (type->module == "torch.jit._pickle") {
    // The result is the argument itself, so these would go into that.
    fits = called && object.listitems.empty() && object.dictitems.empty();
  }
  if (fits) return;
  throw Error::invalid("pickle.containers",
                       "no pickler makes a " + summary(graph_, object.callable) + " in this way");
}

bool ContainerCalls::is_pairs(Ref ref, uint64_t now) {
  if (!is_list_or_tuple(graph_, ref)) return false;
  if (!lists_of_pairs_.insert(ref).second) return true;
  return std::ranges::all_of(sequence_items(graph_, ref), [&](Ref pair) {
    require_unchanged(pair, now);
    return is_list_or_tuple(graph_, pair) && sequence_items(graph_, pair).size() == 2;
  });
}

void ContainerCalls::require_unchanged(Ref ref, uint64_t now) const {
  if (history_.changed_after(ref, now)) throw pickle::changed_argument_error(graph_, ref);
}

}  // namespace ptspec
