#include "conformance/trace/focus.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <exception>
#include <functional>
#include <iterator>
#include <string>
#include <utility>

#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/persistent_load.h"

namespace ptspec::trace {
namespace {

constexpr size_t kFirstRows = 2'000;
constexpr size_t kRowsBefore = 2'000;
constexpr size_t kRowsAfter = 6'000;
// To list a storage is to read it.
constexpr uint64_t kBytesAfter = 64 * limits::kMiB;
// In a persistent id, between the key and BINPERSID.
constexpr size_t kMostRowsAfterKey = 8;

// Sees each row in turn, up to the first of which it holds.
using RowTest = std::function<bool(const Row&)>;

RowTest is_persistent_id_of(const std::string& key) {
  return [text = repr(key), rows_left = size_t{0}](const Row& row) mutable {
    if (rows_left > 0 && row.name == "BINPERSID") return true;
    rows_left = row.detail == text ? kMostRowsAfterKey : rows_left - (rows_left > 0 ? 1 : 0);
    return false;
  };
}

// A load keeps no offsets, but reading the pickle again numbers its objects alike.
RowTest is_opcode_that_makes(Ref object, const LoadReport& report) {
  Graph graph;
  PersistentLoader loader(graph, report.archive ? Container::Zip : Container::Legacy);
  const pickle::Unpickled pickle =
      loader.unpickle(*report.pickle, report.pickle_start, report.file_bytes);
  const uint64_t base = report.archive ? report.pickle_file_offset.value_or(0) : 0;
  for (const pickle::History::Call& call : pickle.history.calls()) {
    if (call.object != object) continue;
    return [at = base + call.offset](const Row& row) { return row.offset == at; };
  }
  const auto* typed = object.id < graph.size() ? graph.get_if<TypedStorage>(object) : nullptr;
  for (const WantedStorage& wanted : loader.storages()) {
    if (wanted.storage == (typed != nullptr ? typed->storage : object))
      return is_persistent_id_of(wanted.key);
  }
  return [](const Row&) { return false; };
}

class Excerpter {
 public:
  struct Full : std::exception {};

  explicit Excerpter(RowTest is_focus) : is_focus_(std::move(is_focus)) {}

  void take(const Row& row) {
    if (excerpt_.focus) return take_after(row);
    if (is_focus_(row)) {
      close_gap();
      excerpt_.focus = excerpt_.rows.size();
    }
    if (excerpt_.focus || excerpt_.rows.size() < kFirstRows) return excerpt_.rows.push_back(row);
    recent_.push_back(row);
    if (recent_.size() > kRowsBefore) pass_oldest();
  }

  Excerpt finish() && {
    close_gap();
    return std::move(excerpt_);
  }

 private:
  void take_after(const Row& row) {
    const size_t focus = *excerpt_.focus;
    if (excerpt_.rows.size() > focus + kRowsAfter ||
        row.offset > excerpt_.rows[focus].offset + kBytesAfter) {
      excerpt_.whole = false;
      throw Full();
    }
    excerpt_.rows.push_back(row);
  }

  void pass_oldest() {
    open_.push_back(std::move(recent_.front()));
    recent_.pop_front();
    for (; !open_.empty() && open_.back().depth >= recent_.front().depth; open_.pop_back())
      ++left_out_;
  }

  void close_gap() {
    std::vector<Row>& rows = excerpt_.rows;
    if (left_out_ > 0) {
      const Row& next = open_.empty() ? recent_.front() : open_.front();
      rows.push_back({.depth = next.depth,
                      .offset = next.offset,
                      .name = "...",
                      .detail = fmt::format("{} rows are left out", std::exchange(left_out_, 0))});
      excerpt_.whole = false;
    }
    std::ranges::move(std::exchange(open_, {}), std::back_inserter(rows));
    std::ranges::move(std::exchange(recent_, {}), std::back_inserter(rows));
  }

  RowTest is_focus_;
  Excerpt excerpt_;
  std::vector<Row> open_;  // The rows that were passed, and that hold the first recent one.
  std::deque<Row> recent_;
  size_t left_out_ = 0;
};

}  // namespace

Excerpt excerpt_at(const Trace& trace, Ref object) {
  const RowTest saves_it = [object](const Row& row) { return row.object == object.id; };
  Excerpter excerpter(trace.is_canonical() ? saves_it
                                           : is_opcode_that_makes(object, trace.report()));
  try {
    trace.list([&](const Row& row) { excerpter.take(row); });
  } catch (const Excerpter::Full&) {
    return std::move(excerpter).finish();
  }
  return std::move(excerpter).finish();
}

}  // namespace ptspec::trace
