#include "conformance/oracle/single_bytes.h"

#include "conformance/oracle/modules.h"
#include "reference/support/text.h"

namespace ptspec::oracle {
namespace {

bool has_second_object(const std::string& data) {
  if (data.size() != 1) return false;
  return builtin_calls().attr("str_identity")(py::str(latin1_to_utf8(data))).as_text() == "own";
}

Object encode_call(Graph& graph, const std::string& data) {
  return {.callable = graph.global("_codecs", "encode"),
          .args = graph.tuple({graph.own_str(latin1_to_utf8(data)), graph.intern("latin1")})};
}

}  // namespace

void spell_out_single_bytes(Checkpoint& checkpoint) {
  if (checkpoint.profile.pickle.protocol >= 3) return;
  Graph& graph = checkpoint.graph;
  for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
    if (const auto* bytes = graph.get_if<Bytes>(ref); bytes && has_second_object(bytes->data)) {
      graph.replace(ref, encode_call(graph, bytes->data));
    }
    if (const auto* array = graph.get_if<ByteArray>(ref); array && has_second_object(array->data)) {
      const Ref data = graph.add(encode_call(graph, array->data));
      graph.replace(ref, Object{.callable = graph.global("builtins", "bytearray"),
                                .args = graph.tuple({data})});
    }
  }
}

}  // namespace ptspec::oracle
