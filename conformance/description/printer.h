#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reference/object/torch_values.h"
#include "reference/support/sink.h"

namespace ptspec::description {

enum class Lines : bool { One, Many };

// Writes JSON to a sink as it goes, and supplies the commas and the indentation.
class Printer {
 public:
  explicit Printer(Sink& sink) : sink_(sink) {}

  void open(char bracket, Lines lines = Lines::One);
  void close();
  Printer& key(std::string_view name);

  void literal(std::string_view json);
  void integer(int64_t value) { literal(std::to_string(value)); }
  void dims(const Dims& values);
  void text(std::string_view bytes);  // A string if it is Unicode, and otherwise {"hex": ...}.
  void text_as_hex(std::string_view bytes);
  void hex(std::string_view bytes);
  void hex(const Blob& bytes);

  // Nothing unless it is set.
  void flag(std::string_view name, bool value);

  void finish();

 private:
  struct Level {
    char closer;
    Lines lines;
    bool empty = true;
  };

  void separate();
  void new_line();
  void put(std::string_view more);

  Sink& sink_;
  std::string buffer_;
  std::vector<Level> levels_;
  size_t indent_ = 0;
  bool after_key_ = false;
};

}  // namespace ptspec::description
