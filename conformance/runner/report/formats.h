#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "conformance/runner/report/report.h"

// One source file each. In all of them, text from a case or an adapter stays text.
namespace ptspec::runner {

inline constexpr int kReportVersion = 1;

struct TerminalStyle {
  bool colour = false;
  bool verbose = false;  // Every failure in full, the known ones too.
};

std::string to_terminal(const Report& report, TerminalStyle style);
std::string to_terminal(const Result& failure, TerminalStyle style);

// docs/schemas/report.schema.json
std::string to_json(const Report& report);
Report read_report(const std::filesystem::path& path);

std::string to_junit(const Report& report);

// These set the implementations side by side.
std::string to_markdown(std::span<const Report> reports);
std::string to_html(std::span<const Report> reports);

}  // namespace ptspec::runner
