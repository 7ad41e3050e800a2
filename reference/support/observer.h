#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ptspec {

// A label's text is for people. A program goes by its kind.
enum class StepKind : uint8_t {
  Other,
  Record,  // Its detail is the record's name, without the prefix.
  LocalHeader,
  Descriptor,
  CentralEntry,  // Likewise.
  Zip64End,      // The zip64 end record, or its locator.
  LegacyStorage,
};

enum class WriteKind : uint8_t {
  Number,  // A header field that has no kind of its own.
  Opcode,  // The first byte says which.
  Data,    // Of a record, a storage or a long string; it may come in several writes.
  Signature,
  Name,
  Length,  // Of a name, of the extra fields or of the padding.
  Crc,
  Stamp,  // A version, a time or a date, which depends on nothing else in the file.
  Zip64,
  Padding,
};

// A function of the writer at work: "save_tuple", "write_record".
struct Step {
  std::string_view name;
  std::string_view detail;
  std::string_view edge;  // What the step adds to the object path: "['weight']", ".state".
  StepKind kind = StepKind::Other;
  std::optional<uint32_t> object;  // The id of the Ref that the pickler's save() was given.
};

// Bytes of the file and what they are: an opcode with its argument, or a header field.
struct Write {
  std::string_view bytes;
  std::string_view field;  // "BINPUT", "crc-32", "data"
  std::optional<uint32_t> memo;
  WriteKind kind = WriteKind::Number;
};

// Follows a save. Steps nest, and the writes, in order, are exactly the file, so an observer knows
// each offset by counting. Traces, diffs and test failures are all views of this one stream.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void enter(const Step& step) = 0;
  virtual void leave() noexcept = 0;
  virtual void wrote(const Write& write) = 0;
};

// Reports a step for as long as it lives. Without an observer it costs one test.
class InStep {
 public:
  InStep() = default;
  InStep(Observer* observer, const Step& step) : observer_(observer) {
    if (observer_ != nullptr) observer_->enter(step);
  }
  ~InStep() {
    if (observer_ != nullptr) observer_->leave();
  }
  InStep(const InStep&) = delete;
  InStep& operator=(const InStep&) = delete;

 private:
  Observer* observer_ = nullptr;
};

}  // namespace ptspec
