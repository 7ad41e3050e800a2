#include "conformance/inspect/inspection.h"

#include <gmock/gmock.h>

#include <memory>

#include "reference/save.h"
#include "reference/torch/values.h"

namespace ptspec::inspect {
namespace {

class MeteredFile final : public Blob {
 public:
  explicit MeteredFile(std::string bytes) : bytes_(std::move(bytes)) {}
  uint64_t size() const override { return bytes_.size(); }
  void read(uint64_t offset, std::span<char> out) const override {
    bytes_read += out.size();
    bytes_.copy(out.data(), out.size(), offset);
  }
  mutable uint64_t bytes_read = 0;

 private:
  std::string bytes_;
};

TEST(Inspection, ReadsNoStorage) {
  constexpr int64_t kBytes = int64_t{16} << 20U;
  for (const char* profile : {"2.14", "1.6", "legacy", "crc=off", "skip_data=on"}) {
    Checkpoint checkpoint{.profile = parse_profile(profile)};
    checkpoint.root = make_tensor(checkpoint.graph, DType::UInt8, {kBytes}, std::string(kBytes, 0));
    const auto file = std::make_shared<MeteredFile>(save_to_string(checkpoint));
    EXPECT_EQ(inspect_file(file).nodes.at(0).bytes, uint64_t{kBytes}) << profile;
    EXPECT_LT(file->bytes_read, file->size() / 16) << profile;
  }
}

}  // namespace
}  // namespace ptspec::inspect
