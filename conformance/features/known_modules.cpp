#include <algorithm>

#include "conformance/features/detectors.h"

namespace ptspec::tags {

bool is_known_module(std::string_view module) {
  // Of the standard library, the modules that have something to pickle.
  // clang-format off
  static constexpr std::string_view kPackages[] = {
      "torch", "numpy",
      "abc", "argparse", "array", "ast", "base64", "builtins", "cmath", "codecs", "collections",
      "configparser", "contextlib", "copy", "copyreg", "ctypes", "dataclasses", "datetime",
      "decimal", "email", "enum", "fractions", "functools", "hashlib", "heapq", "http", "importlib",
      "inspect", "io", "ipaddress", "itertools", "json", "logging", "math", "multiprocessing", "nt",
      "ntpath", "numbers", "operator", "optparse", "os", "pathlib", "pickle", "posix", "posixpath",
      "queue", "random", "re", "shutil", "socket", "statistics", "string", "struct", "subprocess",
      "sys", "threading", "time", "types", "typing", "urllib", "uuid", "weakref", "xml", "zlib",
      "zoneinfo"};
  // clang-format on
  std::string_view package = module.substr(0, module.find('.'));
  if (package.starts_with('_')) package.remove_prefix(1);  // The C half: _codecs, _operator.
  return std::ranges::find(kPackages, package) != std::end(kPackages);
}

}  // namespace ptspec::tags
