#include "conformance/runner/reproducer.h"

#include <fmt/format.h>

#include "conformance/corpus/make_case.h"
#include "conformance/corpus/manifest.h"
#include "conformance/shrink/python.h"
#include "reference/format/zip_checkpoint.h"
#include "reference/io/file.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

constexpr std::string_view kFirstLine = "# Written by ptspec.\n";

bool is_case_json(const std::filesystem::path& path) {
  try {
    corpus::read_case(path);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Reproducer::Reproducer(const std::filesystem::path& checkpoint)
    : file(checkpoint),
      json(std::filesystem::path(checkpoint).replace_extension(".json")),
      python(std::filesystem::path(checkpoint).replace_extension(".py")) {}

void Reproducer::check_room(const std::filesystem::path& input) const {
  namespace fs = std::filesystem;
  const auto refuse = [](const fs::path& path, std::string_view why) {
    throw Error::usage(fmt::format("{} {}; give -o another name", printable(path.string()), why));
  };
  std::error_code absent;
  if (file == json || file == python)
    refuse(file, "is a name that goes to a file beside the result");
  if (fs::exists(file, absent) && !fs::is_regular_file(file, absent)) {
    refuse(file, "is no plain file");
  }
  for (const fs::path& path : {file, json, python}) {
    if (fs::equivalent(path, input, absent)) refuse(path, "is the input, which is never replaced");
  }
  if (fs::exists(json, absent) && !is_case_json(json)) refuse(json, "would be replaced");
  if (fs::exists(python, absent) && !has_at(*open_file(python), 0, kFirstLine)) {
    refuse(python, "would be replaced");
  }
  const OutputFile probe(file);
}

std::string Reproducer::write(shrink::Sample sample, const std::string& provenance) const {
  const std::string program =
      std::string(kFirstLine) + shrink::python_program(sample, file.filename().string());
  Profile& profile = sample.checkpoint.profile;
  if (!profile.prefix) profile.prefix = prefix_for(file.native(), profile.torch);
  shrink::write_sample(sample, file);
  corpus::MadeCase made = corpus::case_of_file(file, corpus::id_for_name(file.stem().string()));
  made.item.expression = program;
  made.item.provenance = provenance;
  corpus::write_case_json(made, json);
  write_file(python, program);
  return program;
}

}  // namespace ptspec::runner
