#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/runner/adapter/meter.h"

// How a reader's time and memory grow with a file. It is information, and never a verdict.
namespace ptspec::runner {

// One whole run of the adapter, from its start to its exit, on one case.
struct Measurement {
  std::string id;
  uint64_t count = 0;        // Of what its series has many of.
  uint64_t size = 0;         // Of the file.
  std::optional<Cost> cost;  // Only of a right answer.
  std::string trouble;       // Why there is none.
};

struct GrowthSeries {
  std::string name;  // "memo-entries"
  Measurement small;
  Measurement large;
};

struct Growth {
  Measurement start;  // On the plainest case, so nearly all of it is the cost of starting.
  std::vector<GrowthSeries> series;
};

enum class Order : uint8_t { Unclear, Flat, Sublinear, Linear, Superlinear, Quadratic };
inline constexpr std::array<std::string_view, 6> kOrderNames = {
    "unclear", "flat", "sublinear", "linear", "superlinear", "quadratic"};

struct Trend {
  // What each file cost beyond the start.
  double small = 0;
  double large = 0;
  std::optional<double> factor;  // Absent if the smaller is within the noise.
  Order order = Order::Unclear;
};

// The large file is `scale` times the small one. A difference under `resolution`, or under a tenth
// of `start`, is noise, and no order above the linear one rests on it.
Trend trend_of(double start, double small, double large, double scale, double resolution);

struct Trends {
  Trend time;    // In seconds.
  Trend memory;  // In bytes.
};

// Absent unless all three were measured.
std::optional<Trends> trends_of(const Measurement& start, const GrowthSeries& series);

// A series in words. They may hold the adapter's, and are not yet escaped.
struct GrowthRow {
  std::string files;  // "2000 to 20000 tensors (0.6 MB to 5.8 MB)"
  std::string time;
  std::string memory;
};

std::vector<GrowthRow> rows_of(const Growth& growth);

// The sentence that stands before the rows.
std::string legend_of(const Growth& growth);

}  // namespace ptspec::runner
