// The input is a whole file.
#include "fuzz/properties.h"
#include "fuzz/target.h"
#include "reference/save.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ptspec;
  const std::string_view bytes = fuzz::as_text(data, size);
  const BlobPtr file = memory_blob(std::string(bytes));
  const rules::Judgement judgement = fuzz::judge_and_read(file);
  if (judgement.canonical) {
    fuzz::require(save_to_string(*judgement.checkpoint) == bytes,
                  "a canonical file is what its profile writes");
  }
  fuzz::require_rewritable(file);
  return 0;
}
