#include "reference/pickle/reduction.h"

namespace ptspec::pickle {
namespace {

Ref prepended(Graph& graph, Ref first, Ref tuple) {
  std::vector<Ref> items = graph.get<Tuple>(tuple).items;
  items.insert(items.begin(), first);
  return graph.tuple(std::move(items));
}

bool is_plain_instance(const Graph& graph, const Object& object) {
  return graph.get<Tuple>(object.args).items.empty() && object.listitems.empty() &&
         object.dictitems.empty();
}

}  // namespace

Reduction reduce_object(Graph& graph, const Object& object, int protocol) {
  Reduction rv{object.callable,  object.args,      object.state,
               object.listitems, object.dictitems, object.state_setter};
  if (!object.keeps_args) rv.args = graph.tuple(graph.get<Tuple>(object.args).items);
  if (object.how == Object::How::Call) return rv;

  if (object.kwargs) {
    rv.func = graph.global("copyreg", "__newobj_ex__");
    rv.args = graph.tuple({object.callable, rv.args, object.kwargs});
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
  const Ref keywords = graph.dict(graph.get<Dict>(kwargs).entries);
  return graph.add(Object{
      .callable = graph.global("functools", "partial"),
      .args = graph.tuple({new_method}),
      .state = graph.tuple({new_method, prepended(graph, cls, args), keywords, Graph::none()})});
}

}  // namespace ptspec::pickle
