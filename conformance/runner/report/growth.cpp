#include "conformance/runner/report/growth.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ptspec::runner {
namespace {

constexpr double kMegabyte = 1e6;
constexpr double kNoiseInStart = 0.1;
constexpr double kResolvedSeconds = 0.001;
constexpr double kResolvedBytes = kMegabyte / 2;

// Powers of the scale. Caches make linear work a little worse than 1, and quadratic work has a
// linear part too. At ten times the size they are factors of 3, 20 and 40.
constexpr double kLinearFrom = 0.5;
constexpr double kSuperlinearFrom = 1.3;
constexpr double kQuadraticFrom = 1.6;

std::string in_seconds(double seconds) { return fmt::format("{:.3f} s", seconds); }
std::string in_megabytes(double bytes) { return fmt::format("{:.1f} MB", bytes / kMegabyte); }

std::string trend_text(const Trend& trend, std::string (*amount)(double)) {
  return fmt::format("{} to {}: {}{}", amount(trend.small), amount(trend.large),
                     trend.factor ? fmt::format("{:.1f} times, ", *trend.factor) : "",
                     kOrderNames.at(static_cast<size_t>(trend.order)));
}

GrowthRow growth_row(const Measurement& start, const GrowthSeries& series) {
  const auto& [name, small, large] = series;
  std::string noun = name;
  std::ranges::replace(noun, '-', ' ');
  const std::string files = fmt::format("{} to {} {} (files of {} to {})", small.count, large.count,
                                        noun, in_megabytes(static_cast<double>(small.size)),
                                        in_megabytes(static_cast<double>(large.size)));
  if (const auto trends = trends_of(start, series))
    return {files, trend_text(trends->time, in_seconds), trend_text(trends->memory, in_megabytes)};
  if (!start.cost || !small.cost) return {files, "not measured: " + small.trouble, "not measured"};
  const Trend time = trend_of(start.cost->seconds, small.cost->seconds, 0, 1, 1);
  const Trend memory = trend_of(static_cast<double>(start.cost->bytes),
                                static_cast<double>(small.cost->bytes), 0, 1, 1);
  return {files, fmt::format("{}, and then {}", in_seconds(time.small), large.trouble),
          in_megabytes(memory.small) + ", and then not measured"};
}

}  // namespace

Trend trend_of(double start, double small, double large, double scale, double resolution) {
  const double noise = std::max(resolution, kNoiseInStart * start);
  Trend trend{std::max(small - start, 0.0), std::max(large - start, 0.0)};
  if (trend.small >= noise) trend.factor = trend.large / trend.small;
  const double least_factor = trend.large / (trend.small + noise);
  if (trend.large < noise) {
    trend.order = Order::Flat;
  } else if (least_factor >= std::pow(scale, kQuadraticFrom)) {
    trend.order = Order::Quadratic;
  } else if (least_factor >= std::pow(scale, kSuperlinearFrom)) {
    trend.order = Order::Superlinear;
  } else if (trend.factor && *trend.factor < std::pow(scale, kSuperlinearFrom)) {
    trend.order = *trend.factor < std::pow(scale, kLinearFrom) ? Order::Sublinear : Order::Linear;
  }
  return trend;
}

std::optional<Trends> trends_of(const Measurement& start, const GrowthSeries& series) {
  const std::optional<Cost>& small = series.small.cost;
  const std::optional<Cost>& large = series.large.cost;
  if (!start.cost || !small || !large) return std::nullopt;
  const auto real = [](uint64_t number) { return static_cast<double>(number); };
  const double scale = real(series.large.count) / real(series.small.count);
  return Trends{
      trend_of(start.cost->seconds, small->seconds, large->seconds, scale, kResolvedSeconds),
      trend_of(real(start.cost->bytes), real(small->bytes), real(large->bytes), scale,
               kResolvedBytes)};
}

std::vector<GrowthRow> rows_of(const Growth& growth) {
  std::vector<GrowthRow> rows;
  rows.reserve(growth.series.size());
  for (const GrowthSeries& series : growth.series) rows.push_back(growth_row(growth.start, series));
  return rows;
}

std::string legend_of(const Growth& growth) {
  const std::optional<Cost>& cost = growth.start.cost;
  if (!cost) return fmt::format("Not measured. On {}: {}", growth.start.id, growth.start.trouble);
  return fmt::format(
      "Processor time and peak memory beyond the start-up's {} and {}. They change no verdict.",
      in_seconds(cost->seconds), in_megabytes(static_cast<double>(cost->bytes)));
}

}  // namespace ptspec::runner
