// Stands in for libFuzzer: runs a target once on each file of the files and folders given.
#include <filesystem>
#include <iostream>
#include <vector>

#include "fuzz/target.h"
#include "reference/io/file.h"

int main(int argc, char** argv) {
  std::vector<std::filesystem::path> inputs;
  for (const std::string_view argument : std::vector(argv + 1, argv + argc)) {
    if (argument.starts_with('-')) continue;  // One of libFuzzer's options.
    if (std::filesystem::is_directory(argument)) {
      inputs.insert(inputs.end(), std::filesystem::directory_iterator(argument), {});
    } else {
      inputs.emplace_back(argument);
    }
  }
  for (const std::filesystem::path& input : inputs) {
    std::cerr << input.string() << '\n';  // The last line then names the input that failed.
    const std::string bytes = ptspec::open_file(input)->read_all();
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  }
  std::cerr << "replayed " << inputs.size() << " inputs\n";
  return inputs.empty() ? 1 : 0;
}
