#include "conformance/cli/warnings.h"

#include <fmt/format.h>

#include <filesystem>

#include "conformance/check/doubts.h"
#include "conformance/check/weights_only/torch_load.h"
#include "reference/io/file.h"
#include "reference/support/text.h"

namespace ptspec::cli {

void warn(const std::string& file, const Finding& finding) {
  fmt::print(stderr, "ptspec: {}: warning: {}\n", printable(file),
             Error(Error::Kind::Invalid, finding).what());
}

void warn_unless_torch_loads(const Checkpoint& checkpoint, const std::string& output,
                             Loads wanted) {
  if (rules::is_ordinary(checkpoint) && !output.ends_with(".safetensors")) return;
  if (std::error_code unknown; !std::filesystem::is_regular_file(output, unknown)) return;
  const rules::Prediction prediction = rules::weights_only::predict(open_file(output), output);
  const auto tell = [&](const char* outcome, const Finding& why) {
    warn(output, {why.rule, fmt::format("{}: {}", outcome, why.message), {}, why.advice});
  };
  if (prediction.failure) {
    tell("torch.load cannot load this file", *prediction.failure);
  } else if (prediction.wrong_values) {
    tell("torch.load returns wrong values from this file", *prediction.wrong_values);
  } else if (wanted == Loads::ByDefault && !prediction.obstacles.empty()) {
    tell("the default torch.load refuses this file, whatever is allowed",
         prediction.obstacles.front());
  }
}

}  // namespace ptspec::cli
