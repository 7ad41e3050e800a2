#include <bit>
#include <limits>

#include "conformance/random/draft.h"
#include "conformance/random/words.h"
#include "reference/object/integer.h"
#include "reference/object/walk.h"
#include "reference/support/text.h"

namespace ptspec::random {
namespace {

// Lengths at which an opcode's length field, or a frame, runs out.
size_t edge_length(Draft& draft) {
  const size_t edge = draft.plan.large && draft.choose.one_in(4) ? 65'536 : 256;
  return edge - 8 + draft.choose.below(12);
}

std::string random_bytes(Choices& choose, size_t length) {
  Choices source(choose.below(256));
  std::string bytes(length, '\0');
  for (char& byte : bytes) byte = static_cast<char>(source.bits());
  return bytes;
}

// Around a power of two at which the encoding changes.
Ref edge_integer(Draft& draft) {
  Choices& choose = draft.choose;
  const unsigned power = draft.allows("big-ints")
                             ? choose.pick({8U, 16U, 7U, 15U, 31U, 32U, 39U, 62U})
                             : choose.pick({8U, 16U, 7U, 15U, 30U});
  const int64_t magnitude = (int64_t{1} << power) + choose.between(-1, 1);
  return draft.graph.integer(choose.one_in(3) ? -magnitude : magnitude);
}

Ref long_integer(Draft& draft) {
  std::string bytes = random_bytes(draft.choose, draft.choose.pick<size_t>({8, 9, 17, 255, 256}));
  if (draft.choose.one_in(2)) {
    // A power of two or one below it, where the shortest encoding gains or loses its sign byte.
    std::fill(bytes.begin(), bytes.end(), draft.choose.pick({'\x00', '\xff'}));
    bytes.back() = draft.choose.pick({'\x80', '\x7f'});
  }
  return decode_long(draft.graph, bytes);
}

Ref any_integer(Draft& draft) {
  return one_of(draft, {{6, true, [](Draft& d) { return d.graph.integer(d.choose.between(0, 9)); }},
                        {5, true, edge_integer},
                        {1, draft.allows("big-ints"), long_integer}});
}

Ref any_float(Draft& draft) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (draft.choose.one_in(3))
    return draft.graph.floating(std::bit_cast<double>(draft.choose.bits()));
  const auto nan = std::bit_cast<double>(uint64_t{0xFFF8'0000'0000'0123});
  return draft.graph.floating(draft.choose.pick({0.5, 1e-3, -0.0, kInfinity, -kInfinity, nan}));
}

std::string odd_text(Draft& draft) {
  std::vector<char32_t> alphabet = {'a', 'B', '.', ' ', '\n', '\\', '\'', '"', '/', '\0', '\x7f'};
  if (draft.allows("non-ascii")) {
    alphabet.insert(alphabet.end(), {0x80, 0xE9, 0xFF, 0x100, 0x7FF, 0x91CD, 0xFFFF, 0x1F525});
  }
  if (draft.allows("surrogates")) alphabet.insert(alphabet.end(), {0xD83D, 0xDD25});
  std::string text;
  for (auto length = draft.choose.below(5); length > 0; --length) {
    append_code_point(text, draft.choose.pick(alphabet));
  }
  return text;
}

std::string any_text(Draft& draft) {
  Choices& choose = draft.choose;
  const uint64_t kind = choose.below(100);
  if (kind < 30) return choose.pick({"weight", "bias", "model", "fc.weight", "0.bias", "epoch"});
  if (kind < 40) return "layer" + std::to_string(choose.below(100));
  if (kind < 70) return std::string(choose.pick(kTorchWords));
  if (kind < 78) return {static_cast<char>(choose.between('A', 'z'))};
  if (kind < 98) return odd_text(draft);
  std::string text(edge_length(draft), 'x');
  return text;
}

Ref new_string(Draft& draft) {
  std::string text = any_text(draft);
  const uint64_t identity = draft.choose.below(5);
  if (text.empty() || identity < 2) return draft.graph.intern(text);
  // One character is a singleton when it is decoded or sliced, and fresh when it is formatted.
  return identity < 4 ? draft.graph.str(std::move(text)) : draft.graph.add(Str{std::move(text)});
}

Ref equal_string(Draft& draft) {
  return draft.graph.str(draft.graph.get<Str>(draft.choose.pick(draft.strings)).text);
}

// UntypedStorage.__module__ and its like.
Ref own_string(Draft& draft) {
  const char* module = draft.choose.pick({"torch.storage", "torch.serialization", "torch"});
  const bool exists = std::string_view(module) != "torch" || draft.has(Feature::OwnDtypeModule);
  return exists ? draft.graph.own_str(module) : draft.graph.intern(module);
}

Ref immutable_bytes(Draft& draft, std::string data) {
  if (!data.empty()) return draft.graph.add(Bytes{std::move(data)});
  if (!draft.empty_bytes) draft.empty_bytes = draft.graph.add(Bytes{});
  return draft.empty_bytes;
}

Ref other_key(Draft& draft) {
  Graph& graph = draft.graph;
  const int64_t number = draft.choose.between(0, 99);
  switch (draft.choose.below(4)) {
    case 0:
      return graph.floating(static_cast<double>(number) + 0.5);
    case 1:
      return graph.tuple({graph.integer(number), graph.intern("a")});
    case 2:
      return draft.allows("bytes") ? immutable_bytes(draft, std::to_string(number)) : Graph::none();
    default:
      return Graph::none();
  }
}

// Equal for keys that Python holds equal, and for 1 and '1', which a dotted name would confuse.
std::string key_token(const Graph& graph, Ref key) {
  if (const auto* text = graph.get_if<Str>(key)) return text->text;
  if (const auto* number = graph.get_if<Int>(key)) return std::to_string(number->value);
  if (const auto* number = graph.get_if<BigInt>(key)) return number->bytes;
  if (const auto* tuple = graph.get_if<Tuple>(key)) return "(" + key_token(graph, tuple->items[0]);
  return summary(graph, key);
}

}  // namespace

Ref any_string(Draft& draft) {
  const bool some = !draft.strings.empty();
  const Ref ref = one_of(draft, {{20, true, new_string},
                                 {4, some, [](Draft& d) { return d.choose.pick(d.strings); }},
                                 {4, some, equal_string},
                                 {1, draft.plan.internals, own_string}});
  draft.strings.push_back(ref);
  return ref;
}

Ref any_bytes(Draft& draft) {
  Choices& choose = draft.choose;
  const size_t length = choose.one_in(10) ? edge_length(draft) : choose.below(4);
  // At protocol 2 bytes travel as text, and one character of text is a singleton.
  std::string data = length == 1 ? std::string{static_cast<char>(choose.between('0', 'z'))}
                                 : random_bytes(choose, length);
  return choose.one_in(3) ? draft.graph.add(ByteArray{std::move(data)})
                          : immutable_bytes(draft, std::move(data));
}

Ref any_scalar(Draft& draft) {
  return one_of(draft, {{4, true, any_integer},
                        {8, true, any_string},
                        {2, true, any_float},
                        {1, true, [](Draft& d) { return Graph::boolean(d.choose.one_in(2)); }},
                        {1, true, [](Draft&) { return Graph::none(); }}});
}

std::vector<Ref> distinct_keys(Draft& draft, size_t count) {
  std::vector<Ref> keys;
  std::set<std::string> taken;
  for (size_t i = 0; i < count; ++i) {
    const Ref key = one_of(draft, {{20, true, any_string},
                                   {3, draft.allows("integer-keys"), any_integer},
                                   {1, draft.allows("other-keys"), other_key}});
    if (taken.insert(key_token(draft.graph, key)).second) keys.push_back(key);
  }
  return keys;
}

}  // namespace ptspec::random
