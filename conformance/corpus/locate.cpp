#include "conformance/corpus/locate.h"

#include <array>
#include <cstdlib>

#include "conformance/corpus/corpus.h"
#include "reference/support/error.h"

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

namespace ptspec::corpus {

std::filesystem::path executable_folder() {
  std::error_code ignored;
#ifdef __APPLE__
  std::array<char, 4096> name{};
  uint32_t size = name.size();
  if (_NSGetExecutablePath(name.data(), &size) != 0) return {};
  return std::filesystem::canonical(name.data(), ignored).parent_path();
#else
  return std::filesystem::canonical("/proc/self/exe", ignored).parent_path();
#endif
}

std::filesystem::path source_folder() { return PTSPEC_CHECKOUT; }

std::filesystem::path find_folder() {
  const char* named = std::getenv("PTSPEC_CORPUS");
  if (named != nullptr && *named != '\0') return std::filesystem::absolute(named);
  const std::filesystem::path installed = executable_folder().parent_path() / "share/ptspec/corpus";
  for (const std::filesystem::path& folder : {installed, source_folder() / "corpus"}) {
    std::error_code ignored;
    if (std::filesystem::exists(folder / "manifest.json", ignored)) return folder;
  }
  throw Error::io("found no corpus in " + installed.string() +
                  "; set PTSPEC_CORPUS to the folder that holds manifest.json");
}

}  // namespace ptspec::corpus
