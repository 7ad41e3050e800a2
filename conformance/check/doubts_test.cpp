#include "conformance/check/doubts.h"

#include <gtest/gtest.h>

#include "reference/load.h"
#include "reference/save.h"
#include "reference/torch/values.h"

namespace ptspec::rules {
namespace {

bool loads_as_ordinary(DType dtype, const char* profile) {
  Checkpoint checkpoint{.profile = parse_profile(profile)};
  Graph& graph = checkpoint.graph;
  checkpoint.root = graph.dict({{graph.intern("w"), make_tensor(graph, dtype, {1}, "ab")}});
  return is_ordinary(load(memory_blob(save_to_string(checkpoint))));
}

TEST(Ordinary, IsADictOfUsualTensorsInAZipFile) {
  EXPECT_TRUE(loads_as_ordinary(DType::Int16, "2.14"));
  EXPECT_FALSE(loads_as_ordinary(DType::UInt16, "2.14"));
  EXPECT_FALSE(loads_as_ordinary(DType::Int16, "2.14,legacy"));
  EXPECT_FALSE(loads_as_ordinary(DType::Int16, "2.14,protocol=4"));
}

}  // namespace
}  // namespace ptspec::rules
