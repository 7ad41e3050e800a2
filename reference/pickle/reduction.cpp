#include "reference/pickle/reduction.h"

#include <algorithm>

namespace ptspec::pickle {
namespace {

constexpr size_t kCountedArgs = 32;

Ref prepended(Graph& graph, Ref first, Ref tuple) {
  std::vector<Ref> items = graph.get<Tuple>(tuple).items;
  items.insert(items.begin(), first);
  return graph.tuple(std::move(items));
}

bool is_plain_instance(const Graph& graph, const Object& object) {
  return graph.get<Tuple>(object.args).items.empty() && object.listitems.empty() &&
         object.dictitems.empty();
}

Ref make_partial(Graph& graph, Ref function, Ref args, Ref kwargs) {
  return graph.add(
      Object{.callable = graph.global("functools", "partial"),
             .args = graph.tuple({function}),
             .state = graph.tuple({function, graph.tuple(graph.get<Tuple>(args).items),
                                   graph.dict(graph.get<Dict>(kwargs).entries), Graph::none()})});
}

bool is_new_method(const Graph& graph, Ref function) {
  if (const auto* named = graph.get_if<Global>(function)) return named->name.ends_with(".__new__");
  const auto* call = graph.get_if<Object>(function);
  if (call == nullptr || !graph.is_global(call->callable, "builtins", "getattr")) return false;
  const std::vector<Ref>& args = graph.get<Tuple>(call->args).items;
  const auto* name = args.size() == 2 ? graph.get_if<Str>(args[1]) : nullptr;
  return name != nullptr && name->text == "__new__";
}

// A loaded graph holds what partial_new() gives as an ordinary object, though the pickler makes it
// anew each time. That shows when the arguments lead back to the object. Null for anything else.
const Tuple* state_of_partial_new(const Graph& graph, Ref callable) {
  const auto* partial = graph.get_if<Object>(callable);
  if (partial == nullptr || !graph.is_global(partial->callable, "functools", "partial"))
    return nullptr;
  const auto* state = graph.get_if<Tuple>(partial->state);
  const bool fits = state != nullptr && state->items.size() == 4 &&
                    is_new_method(graph, state->items[0]) &&
                    graph.kind(state->items[1]) == Kind::Tuple &&
                    graph.kind(state->items[2]) == Kind::Dict && state->items[3] == Graph::none();
  return fits ? state : nullptr;
}

bool is_fresh(const Object& object, size_t index) {
  return index < kCountedArgs && ((object.fresh_args >> index) & 1U) != 0;
}

// Fetching it instead would hand the inner call of a cycle a container that is not yet filled.
Ref argument(Graph& graph, const Object& object, size_t index, Ref value) {
  if (!is_fresh(object, index)) return value;
  if (const auto* list = graph.get_if<List>(value)) return graph.add(*list);
  if (const auto* dict = graph.get_if<Dict>(value)) return graph.add(*dict);
  if (const auto* set = graph.get_if<Set>(value)) return graph.add(*set);
  return value;
}

Ref new_args(Graph& graph, const Object& object) {
  std::vector<Ref> args = graph.get<Tuple>(object.args).items;
  for (size_t i = 0; i < args.size(); ++i) args[i] = argument(graph, object, i, args[i]);
  return graph.tuple(std::move(args));
}

}  // namespace

std::vector<Ref> counted_args(const Graph& graph, const Object& object) {
  const std::vector<Ref>& all = graph.get<Tuple>(object.args).items;
  std::vector<Ref> args(all.begin(),
                        all.begin() + std::min<ptrdiff_t>(std::ssize(all), kCountedArgs));
  if (object.kwargs && args.size() < kCountedArgs) args.push_back(object.kwargs);
  return args;
}

bool can_be_fresh(Kind kind) {
  return kind == Kind::List || kind == Kind::Dict || kind == Kind::Set;
}

std::vector<Ref> fresh_parts(const Graph& graph, const Object& object) {
  std::vector<Ref> parts;
  if (const Tuple* state = state_of_partial_new(graph, object.callable))
    parts = {object.callable, state->items[2]};
  const std::vector<Ref> args = counted_args(graph, object);
  for (size_t i = 0; i < args.size(); ++i) {
    if (is_fresh(object, i)) parts.push_back(args[i]);
  }
  return parts;
}

Reduction reduce_object(Graph& graph, const Object& object, int protocol) {
  Reduction rv{object.callable,  object.args,      object.state,
               object.listitems, object.dictitems, object.state_setter};
  if (!object.keeps_args) rv.args = new_args(graph, object);
  if (object.how == Object::How::Call) {
    if (const Tuple* state = state_of_partial_new(graph, rv.func))
      rv.func = make_partial(graph, state->items[0], state->items[1], state->items[2]);
    return rv;
  }

  if (object.kwargs) {
    rv.func = graph.global("copyreg", "__newobj_ex__");
    const size_t count = graph.get<Tuple>(rv.args).items.size();
    rv.args =
        graph.tuple({object.callable, rv.args, argument(graph, object, count, object.kwargs)});
  } else if (protocol < 2 && is_plain_instance(graph, object)) {
    rv.func = graph.global("copyreg", "_reconstructor");
    rv.args = graph.tuple({object.callable, graph.global("builtins", "object"), Graph::none()});
  } else {
    rv.func = graph.global("copyreg", "__newobj__");
    rv.args = prepended(graph, object.callable, rv.args);
  }
  return rv;
}

Ref partial_new(Graph& graph, Ref cls, Ref args, Ref kwargs) {
  const auto* named = graph.get_if<Global>(cls);
  const Ref new_method =
      named != nullptr && named->extension_code == 0
          ? graph.global(named->module, named->name + ".__new__")
          : graph.call(graph.global("builtins", "getattr"), {cls, graph.intern("__new__")});
  return make_partial(graph, new_method, prepended(graph, cls, args), kwargs);
}

}  // namespace ptspec::pickle
