#include "conformance/trace/steps.h"

#include <algorithm>
#include <utility>

#include "conformance/trace/opcodes.h"
#include "reference/save.h"
#include "reference/support/endian.h"
#include "reference/support/text.h"

namespace ptspec::trace {
namespace {

bool is_payload(std::string_view field) { return field.ends_with("data"); }

// What a header field or a record holds, where that says more than its bytes.
std::string field_value(const Row& row) {
  const bool is_text =
      std::ranges::all_of(row.bytes, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); });
  if (row.name == "name" || (is_payload(row.name) && is_text)) return repr(row.bytes);
  const bool opaque = is_payload(row.name) || row.name == "signature" || row.name == "crc-32" ||
                      row.name == "padding" || row.name.ends_with(" id");
  return opaque || row.size > 8 ? "" : std::to_string(from_little_endian(row.bytes));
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
              .edge = std::string(step.edge)});
  }

  void leave() noexcept override { --depth_; }

  void wrote(const Write& write) override {
    // A payload arrives in chunks, and makes one row.
    const bool continues =
        held_ && is_payload(write.field) && held_->name == write.field && held_->depth == depth_;
    if (!continues) start_row(write);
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
                .size = write.bytes.size(),
                .bytes = std::string(write.bytes.substr(0, kRowBytes)),
                .memo = write.memo};
    const auto argument = argument_text(write.field, write.bytes);
    held_->detail = argument ? *argument : field_value(*held_);
    held_->size = 0;
  }

  const RowConsumer& consume_;
  std::optional<Row> held_;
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
