#include "reference/pickle/lift_builtins.h"

#include <utility>

#include "reference/support/text.h"

namespace ptspec::pickle {
namespace {

class BuiltinLifter {
 public:
  BuiltinLifter(Graph& graph, const Unpickled& unpickled) : graph_(graph), unpickled_(unpickled) {}

  void lift(Ref ref) {
    const auto& call = graph_.get<Object>(ref);
    if (call.how == Object::How::Call && unpickled_.dialect.needed_protocol >= 2) lift_newobj(ref);
    if (!is_bare_call(call)) return;
    const std::vector<Ref>& args = graph_.get<Tuple>(call.args).items;
    const auto calls = [&](std::string_view module, std::string_view name, int opcode_since) {
      return unpickled_.dialect.protocol < opcode_since &&
             graph_.is_global(call.callable, module, name);
    };
    if (calls("_codecs", "encode", 3) && args.size() == 2) lift_bytes(ref, args[0], args[1]);
    if (calls("builtins", "bytes", 3) && args.empty()) graph_.replace(ref, Bytes{});
    if (calls("builtins", "bytearray", 5)) lift_bytearray(ref, args);
    if (calls("builtins", "set", 4)) lift_set<Set>(ref, args);
    if (calls("builtins", "frozenset", 4)) lift_set<FrozenSet>(ref, args);
  }

 private:
  // The long way to say NEWOBJ or NEWOBJ_EX. The unpickler has checked the arguments.
  void lift_newobj(Ref ref) {
    auto& call = graph_.edit<Object>(ref);
    const bool extended = graph_.is_global(call.callable, "copyreg", "__newobj_ex__");
    if (!extended && !graph_.is_global(call.callable, "copyreg", "__newobj__")) return;
    if (call.fresh_args != 0) return;  // They count the arguments as they stand.
    const std::vector<Ref>& args = graph_.get<Tuple>(call.args).items;
    call.how = Object::How::New;
    call.callable = args[0];
    call.args = extended ? args[1] : graph_.tuple({args.begin() + 1, args.end()});
    call.kwargs = extended ? args[2] : Ref{};
    call.keeps_args = false;
  }

  void lift_bytes(Ref ref, Ref text_ref, Ref codec_ref) {
    const auto* text = graph_.get_if<Str>(text_ref);
    const auto* codec = graph_.get_if<Str>(codec_ref);
    if (text == nullptr || codec == nullptr || codec->text != "latin1") return;
    const bool singleton = is_singleton_text(text->text);
    if (text->text.empty() || (!singleton && unpickled_.history.is_shared(text_ref))) return;
    if (repertoire_of(text->text) > Repertoire::Latin1) return;
    if (!graph_.adopt_as_interned(codec_ref)) return;
    if (singleton && !graph_.adopt_as_interned(text_ref)) return;
    // Nothing but this call has the text, so the bytes can take its memory.
    std::string data = singleton ? text->text : std::exchange(graph_.edit<Str>(text_ref).text, {});
    narrow_to_latin1(data);
    graph_.replace(ref, Bytes{std::move(data)});
  }

  void lift_bytearray(Ref ref, const std::vector<Ref>& args) {
    if (args.empty()) return graph_.replace(ref, ByteArray{});
    const auto* bytes = sole_unshared<Bytes>(args);
    if (bytes == nullptr || bytes->data.empty()) return;
    graph_.replace(ref, ByteArray{std::exchange(graph_.edit<Bytes>(args[0]).data, {})});
  }

  template <class SetType>
  void lift_set(Ref ref, const std::vector<Ref>& args) {
    if (const auto* list = sole_unshared<List>(args)) graph_.replace(ref, SetType{list->items});
  }

  template <class T>
  const T* sole_unshared(const std::vector<Ref>& args) const {
    return args.size() == 1 && !unpickled_.history.is_shared(args[0]) ? graph_.get_if<T>(args[0])
                                                                      : nullptr;
  }

  Graph& graph_;
  const Unpickled& unpickled_;
};

}  // namespace

void lift_builtins(Graph& graph, const Unpickled& unpickled) {
  const History& history = unpickled.history;
  BuiltinLifter lifter(graph, unpickled);
  for (const History::Call& call : history.calls()) {
    auto& object = graph.edit<Object>(call.object);
    object.keeps_args =
        history.is_shared(object.args) && !graph.get<Tuple>(object.args).items.empty();
    lifter.lift(call.object);
  }
}

bool is_bare_call(const Object& object) {
  return object.how == Object::How::Call && !object.keeps_args && object.listitems.empty() &&
         object.dictitems.empty() && !object.state && !object.source;
}

}  // namespace ptspec::pickle
