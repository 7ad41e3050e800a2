#include "conformance/description/printer.h"

#include <algorithm>
#include <utility>

#include "conformance/support/markup.h"
#include "reference/support/text.h"

namespace ptspec::description {

void Printer::open(char bracket, Lines lines) {
  separate();
  buffer_ += bracket;
  levels_.push_back({bracket == '{' ? '}' : ']', lines});
  if (lines == Lines::Many) ++indent_;
}

void Printer::close() {
  const Level level = levels_.back();
  levels_.pop_back();
  if (level.lines == Lines::Many) {
    --indent_;
    if (!level.empty) new_line();
  }
  buffer_ += level.closer;
}

Printer& Printer::key(std::string_view name) {
  text(name);
  put(": ");
  after_key_ = true;
  return *this;
}

void Printer::literal(std::string_view json) {
  separate();
  put(json);
}

void Printer::dims(const Dims& values) {
  open('[');
  for (const int64_t value : values) integer(value);
  close();
}

void Printer::text(std::string_view bytes) {
  if (!is_utf8(bytes)) return text_as_hex(bytes);
  literal("\"");
  while (!bytes.empty()) {
    const std::string_view piece = whole_characters(bytes, Blob::kChunk);
    const std::string quoted = json_quote(piece);
    put(std::string_view(quoted).substr(1, quoted.size() - 2));
    bytes.remove_prefix(piece.size());
  }
  put("\"");
}

void Printer::text_as_hex(std::string_view bytes) {
  open('{');
  key("hex").hex(bytes);
  close();
}

void Printer::hex(std::string_view bytes) {
  literal("\"");
  for (size_t at = 0; at < bytes.size(); at += Blob::kChunk) {
    put(to_hex(bytes.substr(at, Blob::kChunk)));
  }
  put("\"");
}

void Printer::hex(const Blob& bytes) {
  literal("\"");
  bytes.stream([this](std::string_view chunk) { put(to_hex(chunk)); });
  put("\"");
}

void Printer::flag(std::string_view name, bool value) {
  if (value) key(name).literal("true");
}

void Printer::finish() { sink_.write(std::exchange(buffer_, {}) + '\n'); }

void Printer::separate() {
  if (std::exchange(after_key_, false) || levels_.empty()) return;
  Level& level = levels_.back();
  const bool first = std::exchange(level.empty, false);
  if (!first) buffer_ += ',';
  if (level.lines == Lines::Many) {
    new_line();
  } else if (!first) {
    buffer_ += ' ';
  }
}

// Indentation stops growing, or a deep graph would cost the square of its size.
void Printer::new_line() {
  constexpr size_t kDeepest = 20;
  buffer_ += '\n';
  buffer_.append(2 * std::min(indent_, kDeepest), ' ');
}

void Printer::put(std::string_view more) {
  buffer_ += more;
  if (buffer_.size() < Blob::kChunk) return;
  sink_.write(buffer_);
  buffer_.clear();
}

}  // namespace ptspec::description
