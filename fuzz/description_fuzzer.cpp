// The input is a description.
#include "conformance/description/description.h"
#include "fuzz/properties.h"
#include "fuzz/target.h"
#include "reference/save.h"
#include "reference/support/limits.h"

namespace {

// A few bytes of description may ask for terabytes of zeros, and rightly get them.
class BoundedSink final : public ptspec::Sink {
 public:
  void write(std::string_view more) override {
    bytes += more;
    if (bytes.size() > ptspec::limits::kMiB) throw ptspec::Error::limit("too large to fuzz");
  }
  std::string bytes;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ptspec;
  Checkpoint parsed;
  BoundedSink saved;
  const auto refusal = fuzz::refusal_of([&] {
    parsed = description::parse(fuzz::as_text(data, size));
    save(parsed, saved);
  });
  if (refusal) return 0;

  const std::string dumped = description::dump(parsed);
  fuzz::require(save_to_string(description::parse(dumped)) == saved.bytes,
                "a description loses nothing");
  // A description may hold any call, also one that no reader accepts.
  fuzz::require_rewritable(memory_blob(saved.bytes));
  return 0;
}
