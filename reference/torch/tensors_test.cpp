#include "reference/torch/tensors.h"

#include <gmock/gmock.h>

#include "reference/support/testing.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

using testing::ElementsAre;

class TensorPaths : public testing::Test {
 protected:
  std::vector<std::string> paths(Ref root) const {
    std::vector<std::string> found;
    for (const FoundTensor& row : list_tensors(graph, root)) found.push_back(to_string(row.path));
    return found;
  }

  Ref doubled(Ref leaf, int times) {
    for (int i = 0; i < times; ++i) leaf = graph.list({leaf, leaf});
    return leaf;
  }

  Graph graph;
  const Ref tensor = make_tensor(graph, DType::Int8, {}, "a");
};

TEST_F(TensorPaths, OnlyStringAndIntKeysMakeAPath) {
  const Ref root = graph.dict({{graph.str("a.b"), graph.tuple({Graph::none(), tensor})},
                               {graph.integer(-3), graph.add(Parameter{tensor})},
                               {graph.floating(0.5), tensor},
                               {graph.str("meta"), graph.add(MetaTensor{})}});
  EXPECT_THAT(paths(root), ElementsAre("['a.b'][1]", "[-3]"));
  EXPECT_EQ(dotted(list_tensors(graph, root)[0].path), "a.b.1");
  EXPECT_EQ(list_all_tensors(graph, root).size(), 3U);
  EXPECT_THAT(paths(tensor), ElementsAre(""));
}

TEST_F(TensorPaths, ARepeatedKeyKeepsItsFirstPlaceAndItsLastValue) {
  EXPECT_THAT(paths(graph.dict({{graph.integer(1), Graph::none()},
                                {graph.str("gone"), tensor},
                                {graph.str("kept"), tensor},
                                {graph.str("gone"), Graph::none()},
                                {graph.floating(1), tensor}})),
              ElementsAre("[1]", "['kept']"));
}

TEST_F(TensorPaths, ReducedContainersAreEnteredAndOtherObjectsAreNot) {
  const Ref key = graph.str("w");
  const Ref pairs = graph.list({graph.list({key, tensor})});
  const Ref dict = graph.dict({{key, tensor}});
  const Ref cls = graph.global("m", "C");
  const Ref none = graph.tuple({});
  EXPECT_THAT(paths(graph.list({
                  graph.call(graph.global("collections", "OrderedDict"), {pairs}),
                  graph.call(graph.global("collections", "Counter"), {dict}),
                  graph.add(Object{Object::How::New, cls, graph.tuple({tensor})}),
                  graph.add(Object{.callable = cls, .args = none, .state = dict}),
                  graph.add(Object{.callable = graph.global("collections", "deque"),
                                   .args = none,
                                   .listitems = {tensor}}),
              })),
              ElementsAre("[0]['w']", "[1]['w']", "[2][0]"));
}

TEST_F(TensorPaths, LibtorchsTypeTagsAreLookedThrough) {
  const Ref list =
      graph.call(graph.global("torch.jit._pickle", "build_tensorlist"), {graph.list({tensor})});
  const Ref root = graph.call(graph.global("torch.jit._pickle", "restore_type_tag"),
                              {graph.dict({{graph.str("w"), list}}), graph.str("Dict[str, Any]")});
  EXPECT_THAT(paths(root), ElementsAre("['w'][0]"));
}

TEST_F(TensorPaths, ACycleIsNotEnteredTwiceButSharingGivesEveryPath) {
  const Ref inner = graph.list({tensor});
  const Ref root = graph.list({inner, inner});
  graph.edit<List>(inner).items.push_back(root);
  EXPECT_THAT(paths(root), ElementsAre("[0][0]", "[1][0]"));
}

TEST_F(TensorPaths, ManyPathsCostNothingUnlessTheyLeadToTensors) {
  EXPECT_THAT(paths(graph.list({doubled(Graph::none(), 60), tensor})), ElementsAre("[1]"));
  EXPECT_THAT(message_of([&] { paths(doubled(tensor, 60)); }), testing::HasSubstr("limit"));
}

}  // namespace
}  // namespace ptspec
