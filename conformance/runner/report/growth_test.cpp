#include "conformance/runner/report/growth.h"

#include <gmock/gmock.h>

namespace ptspec::runner {
namespace {

Order order_of(double start, double small, double large) {
  return trend_of(start, small, large, /*scale=*/10, /*resolution=*/0.001).order;
}

TEST(Growth, TheStartUpIsNoPartOfTheFactor) {
  const Trend trend = trend_of(2, 2.5, 7, 10, 0.001);
  EXPECT_EQ(trend.small, 0.5);
  EXPECT_EQ(trend.large, 5);
  EXPECT_EQ(trend.factor, 10);
  EXPECT_EQ(trend.order, Order::Linear);
}

TEST(Growth, EachOrder) {
  EXPECT_EQ(order_of(1, 1, 1.05), Order::Flat);
  EXPECT_EQ(order_of(0, 1, 2), Order::Sublinear);
  EXPECT_EQ(order_of(0, 1, 13), Order::Linear);
  EXPECT_EQ(order_of(0, 1, 30), Order::Superlinear);
  EXPECT_EQ(order_of(1, 2, 101), Order::Quadratic);
}

TEST(Growth, NoiseProvesNoOrder) {
  for (const double small : {0.9, 1.0, 1.001}) {
    const Trend trend = trend_of(1, small, 2, 10, 0.001);
    EXPECT_EQ(trend.factor, std::nullopt);
    EXPECT_EQ(trend.order, Order::Unclear);
  }
  EXPECT_EQ(order_of(1, 1.11, 4), Order::Unclear);
  EXPECT_EQ(order_of(1, 1, 20), Order::Quadratic);
}

TEST(Growth, TheSmallFileIsShownWhenTheLargeOneFails) {
  const Growth growth{{.cost = Cost{1, 5'000'000}},
                      {{"memo-entries",
                        {.count = 5, .cost = Cost{3, 9'000'000}},
                        {.count = 50, .trouble = "timeout"}}}};
  const GrowthRow row = rows_of(growth).at(0);
  EXPECT_THAT(row.files, testing::StartsWith("5 to 50 memo entries"));
  EXPECT_EQ(row.time, "2.000 s, and then timeout");
  EXPECT_THAT(row.memory, testing::StartsWith("4.0 MB"));
}

}  // namespace
}  // namespace ptspec::runner
