#include "conformance/trace/steps.h"

#include <algorithm>
#include <utility>

#include "conformance/trace/opcodes.h"
#include "reference/save.h"
#include "reference/support/endian.h"
#include "reference/support/text.h"

namespace ptspec::trace {
namespace {

// What an opcode, a header field or a record holds, where that says more than its bytes.
std::string detail_of(const Write& write) {
  const std::string_view head = write.bytes.substr(0, kRowBytes);
  const auto is_text = [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); };
  switch (write.kind) {
    case WriteKind::Opcode:
      return argument_text(write.bytes);
    case WriteKind::Name:
      return repr(head);
    case WriteKind::Data:
      return std::ranges::all_of(head, is_text) ? repr(head) : "";
    case WriteKind::Signature:
    case WriteKind::Crc:
    case WriteKind::Padding:
      return "";
    default:
      return std::to_string(from_little_endian(head));
  }
}

class RowMaker final : public Observer {
 public:
  explicit RowMaker(const RowConsumer& consume) : consume_(consume) {}

  void enter(const Step& step) override {
    flush();
    consume_({.depth = depth_++,
              .offset = offset_,
              .name = std::string(step.name),
              .detail = std::string(step.detail),
              .edge = std::string(step.edge),
              .object = step.object});
  }

  void leave() noexcept override { --depth_; }

  void wrote(const Write& write) override {
    // A payload arrives in chunks, and makes one row.
    const bool is_data = write.kind == WriteKind::Data;
    if (!(is_data && held_ && held_is_data_ && held_->depth == depth_)) start_row(write);
    held_is_data_ = is_data;
    held_->size += write.bytes.size();
    offset_ += write.bytes.size();
  }

  void flush() {
    if (held_) consume_(*std::exchange(held_, std::nullopt));
  }

 private:
  void start_row(const Write& write) {
    flush();
    held_ = Row{.depth = depth_,
                .offset = offset_,
                .name = std::string(write.field),
                .detail = detail_of(write),
                .bytes = std::string(write.bytes.substr(0, kRowBytes)),
                .memo = write.memo,
                .fetches = write.memo && is_get(static_cast<pickle::Op>(write.bytes[0]))};
  }

  const RowConsumer& consume_;
  std::optional<Row> held_;
  bool held_is_data_ = false;
  size_t depth_ = 0;
  uint64_t offset_ = 0;
};

}  // namespace

void list_steps(const Checkpoint& checkpoint, const RowConsumer& consume) {
  NullSink nowhere;
  RowMaker maker(consume);
  save(checkpoint, nowhere, &maker);
  maker.flush();
}

}  // namespace ptspec::trace
