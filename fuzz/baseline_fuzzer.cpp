// The input is a baseline of known failures.
#include "conformance/runner/baseline.h"
#include "fuzz/target.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ptspec;
  using fuzz::require;
  runner::Baseline baseline;
  if (fuzz::refusal_of([&] { baseline = runner::parse_baseline(fuzz::as_text(data, size)); })) {
    return 0;
  }
  require(runner::parse_baseline(runner::format_baseline(baseline)) == baseline,
          "a baseline survives being written");

  const std::string id = "valid/view/offset";
  const runner::Baseline next = runner::updated(baseline, {{id, runner::Verdict::Wrong}});
  require(next.find(id) != nullptr, "an update lists each failure");
  for (const runner::BaselineLine& line : next.lines) {
    require(line.id.empty() || line.id == id, "an update lists only failures");
  }
  return 0;
}
