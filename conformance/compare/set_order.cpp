#include "conformance/compare/set_order.h"

#include <algorithm>
#include <functional>

#include "reference/object/walk.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

// Items that are alike down to here keep their order. The limit also ends cycles.
constexpr uint32_t kFingerprintDepth = 8;

size_t mixed(size_t state, size_t value) {
  return (state ^ value) * 0x100000001B3 + (state >> 29U);
}

size_t hash_of(std::string_view text) { return std::hash<std::string_view>{}(text); }

}  // namespace

std::vector<Ref> SetOrder::sorted(std::vector<Ref> items) {
  std::ranges::stable_sort(items, {},
                           [this](Ref item) { return fingerprint(item, kFingerprintDepth); });
  return items;
}

size_t SetOrder::fingerprint(Ref ref, uint32_t depth) {
  const uint64_t key = uint64_t{depth} << 32U | ref.id;
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  size_t print = own_fingerprint(ref);
  const Kind kind = graph_.kind(ref);
  // What a global or a tensor holds is no part of its value.
  if (depth > 0 && kind != Kind::Global && kind != Kind::Tensor) {
    const bool unordered = kind == Kind::Set || kind == Kind::FrozenSet;
    for (const Ref child : children(graph_, ref)) {
      const size_t part = fingerprint(child, depth - 1);
      print = unordered ? print + mixed(1, part) : mixed(print, part);
    }
  }
  return known_[key] = print;
}

size_t SetOrder::own_fingerprint(Ref ref) const {
  if (const auto* str = graph_.get_if<Str>(ref)) return hash_of(str->text);
  if (const auto* bytes = graph_.get_if<Bytes>(ref)) return ~hash_of(bytes->data);
  if (const auto* big = graph_.get_if<BigInt>(ref)) return mixed(2, hash_of(big->bytes));
  size_t print = hash_of(summary(graph_, ref));
  const auto* tensor = graph_.get_if<Tensor>(ref);
  if (tensor != nullptr && info(tensor->dtype).packing == 1) {
    stream_values(graph_, *tensor,
                  [&](std::string_view chunk) { print = mixed(print, hash_of(chunk)); });
  }
  return print;
}

}  // namespace ptspec
