#include <fmt/format.h>

#include "conformance/cli/commands.h"
#include "conformance/cli/progress.h"
#include "conformance/compare/compare.h"
#include "conformance/trace/locate.h"
#include "reference/load.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

struct DiffOptions {
  std::string first;
  std::string second;
  bool bytes = false;
};

struct DiffSide {
  BlobPtr file;
  Checkpoint checkpoint;
};

// A damaged file would otherwise pass for one with other values.
DiffSide open_side(const std::string& path) {
  return about_file(path, [&] {
    DiffSide side{open_checkpoint_file(path, show_progress)};
    side.checkpoint = load(side.file);
    verify_storages(side.checkpoint);
    return side;
  });
}

std::string byte_at(const Blob& file, uint64_t offset) {
  return offset < file.size() ? to_hex(file.read(offset, 1)) : "the end of the file";
}

// The writer can name the byte if it makes one of the files up to there.
std::string name_of_byte(const DiffSide& written, const DiffSide& other, uint64_t offset) {
  try {
    const auto difference = trace::first_difference(written.checkpoint, *other.file);
    if (!difference || difference->offset != offset) return "";
    return ", " + place_of(*difference);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Unsaveable) throw;
    return "";
  }
}

void print_if_other(std::string_view what, const std::string& a, const std::string& b) {
  if (a != b) fmt::print("  {:<8} {} against {}\n", what, a, b);
}

void print_byte_difference(const DiffSide& a, const DiffSide& b, uint64_t offset) {
  const Profile& profile_a = a.checkpoint.profile;
  const Profile& profile_b = b.checkpoint.profile;
  print_if_other("profile", to_string(profile_a), to_string(profile_b));
  if (profile_a.prefix && profile_b.prefix)
    print_if_other("prefix", repr(*profile_a.prefix), repr(*profile_b.prefix));
  std::string name = name_of_byte(a, b, offset);
  if (name.empty()) name = name_of_byte(b, a, offset);
  fmt::print("  bytes    offset {0} ({0:#x}){1}: {2} against {3}\n", offset, name,
             byte_at(*a.file, offset), byte_at(*b.file, offset));
}

void print_tensor_differences(const TensorDifferences& found) {
  const size_t only_first = found.only_in_first.size();
  const size_t only_second = found.only_in_second.size();
  if (found.in_both + only_first + only_second == 0) return;
  fmt::print("  tensors  {} of {} differ", found.differing.size(), found.in_both);
  if (only_first != 0) fmt::print(", {} only in the first file", only_first);
  if (only_second != 0) fmt::print(", {} only in the second file", only_second);
  fmt::print("\n");
  for (const ValueDifference& difference : found.differing)
    fmt::print("    {}\n", printable(to_string(difference)));
  const auto print_lone = [](const std::string& path, std::string_view file) {
    fmt::print("    {}\n", to_string(ValueDifference{path, fmt::format("only in the {}", file)}));
  };
  for (const std::string& path : found.only_in_first) print_lone(path, "first");
  for (const std::string& path : found.only_in_second) print_lone(path, "second");
}

int run_diff(const DiffOptions& options) {
  const DiffSide a = open_side(options.first);
  const DiffSide b = open_side(options.second);
  const std::optional<uint64_t> offset = trace::first_differing_offset(*a.file, *b.file);
  if (!offset) {
    fmt::print("identical: the same bytes\n");
    return kExitFine;
  }
  if (const auto difference = ptspec::compare(a.checkpoint, b.checkpoint)) {
    fmt::print("the values differ\n  value    {}\n", printable(to_string(*difference)));
    print_byte_difference(a, b, *offset);
    print_tensor_differences(compare_tensors(a.checkpoint, b.checkpoint));
    return kExitFault;
  }
  const auto layout = ptspec::compare(a.checkpoint, b.checkpoint, Sameness::Layout);
  fmt::print("the same values; only the bytes differ\n");
  if (layout) fmt::print("  layout   {}\n", printable(to_string(*layout)));
  print_byte_difference(a, b, *offset);
  return options.bytes ? kExitFault : kExitFine;
}

}  // namespace

void add_diff(Command& ptspec) {
  const auto options = std::make_shared<DiffOptions>();
  ptspec
      .subcommand("diff", "Compare two files, and list the tensors that differ",
                  "ptspec diff before.pt after.pt")
      .option("first", "FILE", options->first, "The first checkpoint", Need::Required)
      .option("second", "FILE", options->second, "The second checkpoint", Need::Required)
      .flag("--bytes", options->bytes,
            "Exit with 1 if any byte differs, even when the values are equal")
      .action([options] {
        return about_file(options->first + " and " + options->second,
                          [&] { return run_diff(*options); });
      });
}

}  // namespace ptspec::cli
