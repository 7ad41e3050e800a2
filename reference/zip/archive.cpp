#include "reference/zip/archive.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "reference/support/text.h"

namespace ptspec {
namespace {

char fold_ascii_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 'a' - 'A') : c; }

// Shorter names first, so that data/0, data/1, ... are already in order.
bool name_precedes(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return a.size() < b.size();
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i]) continue;
    const char left = fold_ascii_case(a[i]);
    const char right = fold_ascii_case(b[i]);
    if (left != right) return left < right;
  }
  return false;
}

}  // namespace

bool same_record_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && !name_precedes(a, b) && !name_precedes(b, a);
}

std::string records_are(const std::vector<const Record*>& records) {
  const size_t others = records.size() - 1;
  return "record " + repr(records.front()->name) +
         (others == 0 ? " is" : " and " + std::to_string(others) + " more are");
}

Archive::Archive(std::string prefix, std::vector<Record> records)
    : prefix_(std::move(prefix)), records_(std::move(records)), by_name_(records_.size()) {
  std::iota(by_name_.begin(), by_name_.end(), 0);
  const auto precedes = [this](uint32_t a, uint32_t b) {
    return name_precedes(records_[a].name, records_[b].name);
  };
  // torch writes the storages in this order, so only the few other records are out of place.
  const auto others = std::stable_partition(by_name_.begin(), by_name_.end(), [this](uint32_t i) {
    return records_[i].name.starts_with("data/");
  });
  if (!std::is_sorted(by_name_.begin(), others, precedes))
    std::stable_sort(by_name_.begin(), others, precedes);
  std::stable_sort(others, by_name_.end(), precedes);
  std::inplace_merge(by_name_.begin(), others, by_name_.end(), precedes);
  for (size_t i = 1; i < by_name_.size(); ++i) {
    const Record& record = records_[by_name_[i]];
    if (name_precedes(records_[by_name_[i - 1]].name, record.name)) continue;
    throw Error::invalid(
        "zip.unique-names",
        "two records have the name " + repr(record.name) + ", and torch.load may take either",
        {record.header_offset}, "remove the stale duplicate");
  }
}

const Record* Archive::find(std::string_view name) const {
  const auto found = std::partition_point(by_name_.begin(), by_name_.end(), [&](uint32_t index) {
    return name_precedes(records_[index].name, name);
  });
  if (found == by_name_.end() || name_precedes(name, records_[*found].name)) return nullptr;
  return &records_[*found];
}

const Record* Archive::find_after(const Record* previous, std::string_view name) const {
  const bool is_next =
      previous != nullptr && previous != &records_.back() && (previous + 1)->name == name;
  return is_next ? previous + 1 : find(name);
}

}  // namespace ptspec
