// The pickler's engine: the memo, save() and reductions. The methods of the dispatch table are in
// pickler_types.cpp.
#include "reference/pickle/pickler.h"

#include <algorithm>

#include "reference/object/walk.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::pickle {

Pickler::Pickler(const Graph& graph, Sink& sink, const Dialect& dialect, Observer* observer)
    : graph_(Graph::on_top_of(graph)),
      framer_(sink, observer),
      observer_(framer_.observer()),
      proto_(dialect.protocol),
      c_flavour_(dialect.flavour == Flavour::C),
      dill_flavour_(dialect.flavour == Flavour::Dill),
      python_(dialect.python),
      begun_(graph.size()) {
  validate(dialect);
}

void Pickler::dump(Ref obj) {
  const InStep in = step("dump");
  if (proto_ >= 2) framer_.write(Op::PROTO, proto_);
  if (proto_ >= 4) framer_.start_framing();
  find_effects(obj);
  save(obj);
  require_effects_saved();
  framer_.write(Op::STOP);
  framer_.commit_frame(true);
}

void Pickler::memoize(Ref obj) {
  const InStep in = step("memoize");
  const uint32_t idx = memo_size_++;
  put(idx);
  if (obj.id >= memo_.size()) memo_.resize(graph_.size());
  memo_[obj.id] = idx + 1;
}

void Pickler::put(uint32_t idx) {
  const Op op = proto_ >= 4 ? Op::MEMOIZE : idx < 256 ? Op::BINPUT : Op::LONG_BINPUT;
  framer_.write_memo(op, idx);
}

void Pickler::get(uint32_t idx) {
  const InStep in = step("get");
  framer_.write_memo(idx < 256 ? Op::BINGET : Op::LONG_BINGET, idx);
}

void Pickler::save(Ref obj, const Edge& edge, bool save_persistent_id) {
  const NestingGuard guard(depth_);
  if (repeats_) budget_.spend(1);
  framer_.commit_frame();
  const InStep in = observer_ == nullptr ? InStep() : save_step(obj, edge);

  // The hook comes before the memo, which is why a storage's id is written out at every use.
  if (const Ref pid = save_persistent_id ? persistent_id(obj) : Ref{}) {
    note("persistent_id", "gives ", pid);
    return save_pers(pid);
  }
  if (!effects_due_.empty() && effects_due_.erase(obj) != 0) return save_with_effects(obj);
  if (in_memo(obj)) return get(memo_index(obj));
  watch_for_repeats(obj);
  if (const Method method = dispatch(graph_.kind(obj))) return (this->*method)(obj);

  note("dispatch", "miss: the table has no entry for ", obj);
  const size_t first_temporary = graph_.size();
  const Reduction rv = reduce_ex(obj);
  note("reduce_ex", "gives a call of ", rv.func);
  save_reduce(rv, obj);
  forget_from(first_temporary);
}

// An object in a cycle through its own arguments is written again before it is in the memo, and
// such cycles multiply. Without one, a save costs no more than the graph's size.
void Pickler::watch_for_repeats(Ref obj) {
  if (obj.id >= begun_.size()) return;
  if (begun_[obj.id] && !repeats_) repeats_ = !children(graph_, obj).empty();
  begun_[obj.id] = true;
}

Ref Pickler::persistent_id(Ref /*obj*/) { return {}; }

Reduction Pickler::reduce_ex(Ref obj) {
  if (const auto* object = graph_.get_if<Object>(obj))
    return reduce_object(graph_, *object, proto_);
  throw Error::unsaveable("pickle.reduce", "pickle alone cannot save a " + summary(graph_, obj));
}

void Pickler::save_pers(Ref pid) {
  const InStep in = step("save_pers");
  save(pid, {".pid"}, /*save_persistent_id=*/false);
  framer_.write(Op::BINPERSID);
}

void Pickler::save_reduce(const Reduction& rv, Ref obj) {
  const InStep in = step("save_reduce");
  const std::vector<Ref>& args = graph_.get<Tuple>(rv.args).items;
  if (proto_ >= 2 && graph_.is_global(rv.func, "copyreg", "__newobj_ex__")) {
    save_newobj_ex(args);
  } else if (proto_ >= 2 && graph_.is_global(rv.func, "copyreg", "__newobj__")) {
    save_newobj(args);
  } else {
    save(rv.func, {".func"});
    save(rv.args, {".args"});
    framer_.write(Op::REDUCE);
  }

  if (in_memo(obj)) {
    // The arguments led back to the object, so it exists already. The second copy is dropped.
    framer_.write(Op::POP);
    get(memo_index(obj));
    // It has its items and its state too, but pickle.py gives them to it again.
    if (c_flavour_) return;
  } else if (obj) {
    memoize(obj);
  }

  // Items and state follow the memo entry, so they may refer to the object.
  if (!rv.listitems.empty()) batch_appends(rv.listitems, /*exact_list=*/false);
  if (!rv.dictitems.empty()) batch_setitems(rv.dictitems, /*exact_dict=*/false);
  if (rv.state && rv.state != Graph::none()) save_state(rv, obj);
}

void Pickler::save_newobj_ex(const std::vector<Ref>& args) {
  if (args.size() != 3 || graph_.kind(args[1]) != Kind::Tuple ||
      graph_.kind(args[2]) != Kind::Dict) {
    throw Error::unsaveable("pickle.reduce", "__newobj_ex__ takes a class, a tuple and a dict");
  }
  if (proto_ >= 4) {
    save(args[0], {".func"});
    save(args[1], {".args"});
    save(args[2], {".kwargs"});
    framer_.write(Op::NEWOBJ_EX);
  } else {
    save(partial_new(graph_, args[0], args[1], args[2]), {".func"});
    save(graph_.tuple({}), {".args"});
    framer_.write(Op::REDUCE);
  }
}

void Pickler::save_newobj(const std::vector<Ref>& args) {
  if (args.empty()) throw Error::unsaveable("pickle.reduce", "__newobj__ takes a class");
  save(args[0], {".func"});
  save(graph_.tuple({args.begin() + 1, args.end()}), {".args"});
  framer_.write(Op::NEWOBJ);
}

void Pickler::save_state(const Reduction& rv, Ref obj) {
  if (!rv.state_setter) {
    save(rv.state, {".state"});
    return framer_.write(Op::BUILD);
  }
  // state_setter(obj, state), called only for its effect.
  save(rv.state_setter, {".state_setter"});
  save(obj);
  save(rv.state, {".state"});
  framer_.write(Op::TUPLE2);
  framer_.write(Op::REDUCE);
  framer_.write(Op::POP);
}

// Only exact types are here. A subclass, such as OrderedDict, misses and is asked to reduce itself.
Pickler::Method Pickler::dispatch(Kind kind) {
  switch (kind) {
    case Kind::None:
      return &Pickler::save_none;
    case Kind::Bool:
      return &Pickler::save_bool;
    case Kind::Int:
    case Kind::BigInt:
      return &Pickler::save_long;
    case Kind::Float:
      return &Pickler::save_float;
    case Kind::Bytes:
      return &Pickler::save_bytes;
    case Kind::ByteArray:
      return &Pickler::save_bytearray;
    case Kind::Str:
      return &Pickler::save_str;
    case Kind::Tuple:
      return &Pickler::save_tuple;
    case Kind::List:
      return &Pickler::save_list;
    case Kind::Dict:
      return &Pickler::save_dict;
    case Kind::Set:
      return &Pickler::save_set;
    case Kind::FrozenSet:
      return &Pickler::save_frozenset;
    case Kind::Global:
      return &Pickler::save_type;
    default:
      return nullptr;
  }
}

void Pickler::save_each(std::span<const Ref> items, size_t start, size_t count) {
  for (size_t i = start; i < start + count; ++i) save(items[i], {.index = i});
}

void Pickler::save_call(Ref obj, std::string_view module, std::string_view name,
                        std::vector<Ref> args) {
  save_reduce({graph_.global(module, name), graph_.tuple(std::move(args))}, obj);
}

// Python's str(data, 'latin1'). The data may be most of the memory, so the new string holds only
// enough of it to be shown, and save_str() writes from the data itself.
Ref Pickler::latin1_text(std::string_view data) {
  constexpr size_t kShown = 100;
  latin1_ = {graph_.str(latin1_to_utf8(data.substr(0, kShown))), data};
  return latin1_.first;
}

// Nothing can refer again to what a reduction made. Python keeps it alive only so that its id() is
// not reused; clearing the memo entries does the same.
void Pickler::forget_from(size_t first_temporary) {
  const size_t end = std::min(graph_.size(), memo_.size());
  graph_.forget_down_to(first_temporary);
  for (size_t id = graph_.size(); id < end; ++id) memo_[id] = 0;
}

InStep Pickler::save_step(Ref obj, const Edge& edge) {
  return {observer_, {"save", summary(graph_, obj), edge.text(graph_), StepKind::Other, obj.id}};
}

// A step that writes nothing.
void Pickler::note(std::string_view name, std::string_view detail, Ref obj) {
  if (observer_ != nullptr) step(name, std::string(detail) + summary(graph_, obj));
}

}  // namespace ptspec::pickle
