#include "conformance/support/python_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reference/support/limits.h"

namespace ptspec {

std::optional<size_t> RepeatedKeys::first_in(const std::vector<Ref>& keys) {
  if (keys.size() < 2) return std::nullopt;
  ++searches_;
  for (size_t i = 0; i < keys.size(); ++i) {
    const uint32_t number = number_of(keys[i]);
    last_search_.resize(by_spelling_.size() + 1);
    if (last_search_[number] == searches_) return i;
    last_search_[number] = searches_;
  }
  return std::nullopt;
}

std::optional<size_t> RepeatedKeys::first_in(const std::vector<Entry>& entries) {
  std::vector<Ref> keys(entries.size());
  std::ranges::transform(entries, keys.begin(), &Entry::key);
  return first_in(keys);
}

uint32_t RepeatedKeys::number_of(Ref key) {
  by_ref_.resize(graph_.size());
  if (by_ref_[key.id] == 0) {
    const NestingGuard guard(depth_);
    std::string spelling = spelling_of(key);
    const auto next = static_cast<uint32_t>(by_spelling_.size() + 1);
    by_ref_[key.id] = by_spelling_.try_emplace(std::move(spelling), next).first->second;
  }
  return by_ref_[key.id];
}

std::string RepeatedKeys::spelling_of(Ref key) {
  if (const auto* str = graph_.get_if<Str>(key)) return "s" + str->text;
  if (const auto* bytes = graph_.get_if<Bytes>(key)) return "b" + bytes->data;
  if (const auto* big = graph_.get_if<BigInt>(key)) return "l" + big->bytes;
  if (const auto* number = graph_.get_if<Int>(key)) return fmt::format("i{}", number->value);
  if (const auto* flag = graph_.get_if<Bool>(key)) return flag->value ? "i1" : "i0";
  if (const auto* real = graph_.get_if<Float>(key); real != nullptr && !std::isnan(real->value)) {
    const bool whole = std::abs(real->value) < 0x1p63 && real->value == std::floor(real->value);
    return whole ? fmt::format("i{}", static_cast<int64_t>(real->value))
                 : fmt::format("f{}", real->value);
  }
  const auto* tuple = graph_.get_if<Tuple>(key);
  if (tuple == nullptr) return fmt::format("o{}", key.id);
  std::string spelling = "t";
  for (const Ref item : tuple->items) spelling += fmt::format("{},", number_of(item));
  return spelling;
}

}  // namespace ptspec
