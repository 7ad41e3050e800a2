#include "conformance/check/rewrite.h"

#include <fmt/format.h>

#include "conformance/check/doubts.h"
#include "conformance/check/weights_only/torch_load.h"
#include "reference/support/text.h"

namespace ptspec::rules {
namespace {

// The new file must not look sound where the old one showed that it is not.
bool keeps_byte_order_mark(const Profile& profile) {
  return profile.container == Container::Legacy && !profile.sys_info.little_endian;
}

}  // namespace

Profile profile_for_rewrite(const Checkpoint& checkpoint, const LoadReport& report,
                            std::string_view settings) {
  Profile profile = checkpoint.profile;
  if (report.big_endian) profile.host = Host::Linux;  // The output is little-endian.
  profile = parse_profile(settings, profile);
  // Only the first checkpoint would be written.
  if (report.next_checkpoint) throw Error(Error::Kind::Invalid, report.findings.back());
  const std::optional<Finding> doubt = misread_byte_order(checkpoint, report);
  if (doubt && !keeps_byte_order_mark(profile)) throw Error(Error::Kind::Invalid, *doubt);
  if (checkpoint.omission) throw Error(Error::Kind::Unsaveable, *checkpoint.omission);
  return profile;
}

std::vector<std::string> rewrite(const Rewrite& job) {
  parse_profile(job.profile);  // A typing error should not wait for a long load.
  LoadReport report;
  Checkpoint checkpoint = job.load({.repair = Repair::Yes, .report = &report});
  const std::optional<Finding> doubt = misread_byte_order(checkpoint, report);
  const bool had_no_data = checkpoint.profile.skip_data;
  try {
    checkpoint.profile = profile_for_rewrite(checkpoint, report, job.profile);
    job.save(checkpoint);
  } catch (Error& error) {
    if (error.blames_input()) error.set_file(job.input);
    throw;
  }

  std::vector<std::string> lines;
  for (const Finding& finding : report.findings) {
    if (finding.rule == "storage.one-dtype") continue;  // It is still there, and gets a warning.
    lines.push_back(fmt::format("{}: fixed: {} [{}]", printable(job.input),
                                printable(finding.message), finding.rule));
  }
  if (doubt) lines.push_back(warning_text(job.input, *doubt));
  if (had_no_data != checkpoint.profile.skip_data) {
    lines.push_back(
        warning_text(job.output, {.message = "all its tensors hold zeros, because of skip_data"}));
  }
  const bool any_will_do = job.profile.empty() || (!report.drops_values && is_ordinary(checkpoint));
  const Loads wanted = any_will_do ? Loads::Any : Loads::ByDefault;
  if (const auto trouble = trouble_with_output(checkpoint, job.output, job.read_back, wanted))
    lines.push_back(warning_text(job.output, *trouble));
  if (job.dispose) job.dispose(std::move(checkpoint));
  return lines;
}

std::string warning_text(const std::string& file, const Finding& finding) {
  return fmt::format("{}: warning: {}", printable(file),
                     Error(Error::Kind::Invalid, finding).what());
}

std::optional<Finding> trouble_with_output(const Checkpoint& checkpoint, const std::string& output,
                                           const ReadBack& read_back, Loads wanted) {
  if (wanted == Loads::Any && is_ordinary(checkpoint, output)) return std::nullopt;
  const BlobPtr file = read_back();
  if (!file) return std::nullopt;
  const Prediction prediction = weights_only::predict(file, output);
  const auto outcome = [](const char* what, const Finding& why) {
    return Finding{why.rule, fmt::format("{}: {}", what, why.message), {}, why.advice};
  };
  if (prediction.failure) return outcome("torch.load cannot load this file", *prediction.failure);
  if (prediction.wrong_values)
    return outcome("torch.load returns wrong values from this file", *prediction.wrong_values);
  if (wanted == Loads::Any || prediction.obstacles.empty()) return std::nullopt;
  return outcome("the default torch.load refuses this file, whatever is allowed",
                 prediction.obstacles.front());
}

}  // namespace ptspec::rules
