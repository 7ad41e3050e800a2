#include "reference/io/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "reference/support/limits.h"

namespace ptspec {

void Spool::write(std::string_view bytes) {
  latest_ += bytes;
  if (latest_.size() < 4 * limits::kMiB) return;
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

void Spool::read(uint64_t offset, std::span<char> out) const {
  if (offset < spilled_) {
    const size_t count = std::min<uint64_t>(out.size(), spilled_ - offset);
    file_->read_at(offset, out.first(count));
    out = out.subspan(count);
    offset = spilled_;
  }
  latest_.copy(out.data(), out.size(), offset - spilled_);
}

}  // namespace ptspec
