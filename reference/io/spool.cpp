#include "reference/io/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string>

#include "reference/io/posix.h"
#include "reference/support/limits.h"

namespace ptspec {
namespace {

class Spool final : public Scratch {
 public:
  uint64_t size() const override {
    const std::scoped_lock lock(mutex_);
    return spilled_ + latest_.size();
  }

  void write(std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    latest_ += bytes;
    if (latest_.size() >= 4 * limits::kMiB) spill();
  }

  uint64_t append(const Blob& source) override {
    const std::scoped_lock lock(mutex_);
    const uint64_t start = size();
    source.stream([this](std::string_view chunk) { write(chunk); });
    return start;
  }

  void read(uint64_t offset, std::span<char> out) const override {
    const std::scoped_lock lock(mutex_);
    if (offset < spilled_) {
      const size_t count = std::min<uint64_t>(out.size(), spilled_ - offset);
      file_->read_at(offset, out.first(count));
      out = out.subspan(count);
      offset = spilled_;
    }
    latest_.copy(out.data(), out.size(), offset - spilled_);
  }

 private:
  void spill() {
    if (!file_) {
      const char* chosen = std::getenv("TMPDIR");
      const std::filesystem::path folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
      std::string name = folder / "ptspec-XXXXXX";
      file_.emplace(::mkostemp(name.data(), O_CLOEXEC), folder, "make a temporary file");
      ::unlink(name.c_str());
    }
    file_->write(latest_);
    spilled_ += latest_.size();
    latest_.clear();
  }

  mutable std::recursive_mutex mutex_;
  std::optional<Descriptor> file_;
  uint64_t spilled_ = 0;
  std::string latest_;
};

}  // namespace

std::shared_ptr<Scratch> make_spool() { return std::make_shared<Spool>(); }

}  // namespace ptspec
