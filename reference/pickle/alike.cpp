#include "reference/pickle/alike.h"

#include <bit>
#include <string_view>
#include <utility>
#include <vector>

#include "reference/object/walk.h"

namespace ptspec::pickle {
namespace {

std::string_view bytes_in(const Graph& graph, Ref ref) {
  if (const auto* str = graph.get_if<Str>(ref)) return str->text;
  if (const auto* bytes = graph.get_if<Bytes>(ref)) return bytes->data;
  if (const auto* array = graph.get_if<ByteArray>(ref)) return array->data;
  if (const auto* big = graph.get_if<BigInt>(ref)) return big->bytes;
  return {};
}

int64_t number_in(const Graph& graph, Ref ref) {
  if (const auto* integer = graph.get_if<Int>(ref)) return integer->value;
  if (const auto* real = graph.get_if<Float>(ref)) return std::bit_cast<int64_t>(real->value);
  const Kind kind = graph.kind(ref);
  const bool one_of_a_kind = kind == Kind::Bool || kind == Kind::Global || kind == Kind::Storage;
  return one_of_a_kind ? ref.id : 0;
}

}  // namespace

bool alike(const Graph& graph, Ref a, Ref b, const std::function<void(uint64_t steps)>& spend,
           std::vector<Ref>* made_anew) {
  for (std::vector<std::pair<Ref, Ref>> pending = {{a, b}}; !pending.empty();) {
    const auto [x, y] = pending.back();
    pending.pop_back();
    if (x == y) continue;
    if (made_anew != nullptr) made_anew->push_back(y);
    if (graph.kind(x) != graph.kind(y) || number_in(graph, x) != number_in(graph, y)) return false;
    const std::vector<Ref> in_x = children(graph, x);
    const std::vector<Ref> in_y = children(graph, y);
    spend(1 + in_x.size() + in_y.size() + bytes_in(graph, x).size() / 256);
    if (in_x.size() != in_y.size() || bytes_in(graph, x) != bytes_in(graph, y)) return false;
    for (size_t i = 0; i < in_x.size(); ++i) pending.emplace_back(in_x[i], in_y[i]);
  }
  return true;
}

}  // namespace ptspec::pickle
