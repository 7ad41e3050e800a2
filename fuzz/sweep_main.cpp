// Cuts each small corpus file at every length, and changes each of its bytes in turn.
//
//   ptspec-sweep [STRIDE [PATTERN...]]    tries every STRIDE-th place of the cases that match
#include <algorithm>
#include <csignal>
#include <iostream>
#include <vector>

#include "conformance/corpus/corpus.h"
#include "fuzz/properties.h"
#include "fuzz/target.h"
#include "reference/io/file.h"
#include "reference/load.h"

namespace ptspec::fuzz {
namespace {

constexpr uint64_t kSmallFile = 4096;

std::string current_input;

void name_the_input(int /*signal*/) { std::fputs(current_input.c_str(), stderr); }

// Which bytes of a valid file are storage data under a CRC. A deflate stream has spare bits.
std::vector<bool> protected_bytes(const std::string& bytes) {
  std::vector<bool> covered(bytes.size());
  LoadReport report;
  if (refusal_of([&] { load(memory_blob(bytes), {.report = &report}); }) || !report.archive) {
    return covered;
  }
  for (const Record& record : report.archive->records()) {
    if (!record.name.starts_with("data/") || record.crc == 0 || record.compressed) continue;
    std::fill_n(covered.begin() + static_cast<ptrdiff_t>(record.data_offset), record.data->size(),
                true);
  }
  return covered;
}

struct Tally {
  uint64_t files = 0;
  uint64_t read = 0;
  uint64_t rejected = 0;
  uint64_t protected_changes = 0;

  // The checker costs three times what the reader does, so it sees only a sample and `in_storage`.
  bool is_valid(std::string bytes, std::string name, bool in_storage = false) {
    current_input = std::move(name) + '\n';
    const BlobPtr file = memory_blob(std::move(bytes));
    const bool judged = in_storage || (read + rejected) % 31 == 0;
    const bool valid = judged ? judge_and_read(file).valid : !try_reading(file);
    ++(valid ? read : rejected);
    return valid;
  }
};

void sweep(const corpus::Case& item, size_t stride, Tally& tally) {
  const std::string bytes = open_file(item.file)->read_all();
  const std::vector<bool> covered = protected_bytes(bytes);
  // Each file starts at another place, so that a stride still reaches every field of some file.
  for (size_t at = tally.files++ % stride; at < bytes.size(); at += stride) {
    const std::string place = " at " + std::to_string(at);
    const bool cut_is_valid = tally.is_valid(bytes.substr(0, at), item.id + " cut" + place);
    require(!cut_is_valid || !item.canonical, "a canonical file has no byte to spare");

    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ 1 << ((at + tally.files) % 8));
    const bool valid =
        tally.is_valid(std::move(changed), item.id + " changed" + place, covered[at]);
    require(!valid || !covered[at], "a changed storage byte is never valid");
    tally.protected_changes += covered[at] ? 1 : 0;
  }
}

}  // namespace
}  // namespace ptspec::fuzz

int main(int argc, char** argv) {
  using namespace ptspec;
  std::signal(SIGABRT, fuzz::name_the_input);
  const size_t stride = argc > 1 ? std::max(1UL, std::stoul(argv[1])) : 1;
  const corpus::Corpus cases = corpus::open();
  fuzz::Tally tally;
  for (const corpus::Case* item : cases.select({argv + std::min(argc, 2), argv + argc})) {
    if (item->size < fuzz::kSmallFile) fuzz::sweep(*item, stride, tally);
  }
  std::cout << tally.files << " files: " << tally.rejected << " variants rejected, " << tally.read
            << " read; " << tally.protected_changes << " changed storage bytes, all rejected\n";
  return tally.protected_changes > 0 ? 0 : 1;
}
