// The input is the generator's decisions, so every input is a checkpoint that real torch can build
// and one changed byte changes one dtype, stride, or choice of what is shared.
#include "conformance/description/description.h"
#include "conformance/oracle/differential/compare.h"
#include "conformance/random/generate.h"
#include "fuzz/target.h"
#include "reference/zip/crc.h"

namespace {

ptspec::random::Plan started_plan() {
  ptspec::oracle::start_quietly();
  return {.allowed = ptspec::random::exact_features(),
          .base = ptspec::oracle::running_profile(),
          .internals = true};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ptspec;
  static random::Plan plan = started_plan();
  // A large graph takes a hundred times as long. A checksum decides, since mutation would hand a
  // decision down until all inputs were slow.
  plan.large = update_crc(0, fuzz::as_text(data, size)) % 256 == 1;
  plan.size = plan.large ? 12 : 3;
  random::Choices choices({data, size});
  const Checkpoint checkpoint = random::generate(choices, plan);
  if (const oracle::Mismatch mismatch = oracle::compare_saves(checkpoint).mismatch) {
    fuzz::require(false, "our file is torch's",
                  *mismatch + "\n" + description::dump(checkpoint, description::Data::Omit));
  }
  return 0;
}
