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

std::filesystem::path shipped_file(const std::filesystem::path& name) {
  const std::filesystem::path installed = executable_folder().parent_path() / "share/ptspec" / name;
  for (const std::filesystem::path& path : {installed, source_folder() / name}) {
    std::error_code ignored;
    if (std::filesystem::exists(path, ignored)) return path;
  }
  throw Error::io("found no " + installed.string() + "; unpack or install ptspec whole");
}

std::optional<std::filesystem::path> python_of_wheel() {
  const std::filesystem::path folder = executable_folder();
  std::error_code ignored;
  if (std::filesystem::exists(folder.parent_path() / "share/ptspec/from-wheel", ignored) &&
      std::filesystem::exists(folder / "python3", ignored)) {
    return folder / "python3";
  }
  return std::nullopt;
}

std::filesystem::path find_folder() {
  const char* named = std::getenv("PTSPEC_CORPUS");
  if (named != nullptr && *named != '\0') return std::filesystem::absolute(named);
  try {
    return shipped_file("corpus/manifest.json").parent_path();
  } catch (const Error& error) {
    throw Error::io(error.finding().message +
                    ", or set PTSPEC_CORPUS to the folder that holds manifest.json");
  }
}

}  // namespace ptspec::corpus
