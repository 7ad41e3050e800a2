// Saving and loading together, without torch. That the bytes are torch's is the oracle's to show.
#include <gmock/gmock.h>

#include "reference/format/zip_checkpoint.h"
#include "reference/load.h"
#include "reference/save.h"
#include "reference/support/testing.h"
#include "reference/torch/tensors.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

using testing::HasSubstr;

class RoundTrip : public testing::Test {
 protected:
  std::string saved(Ref root, const std::string& profile = "") {
    checkpoint.root = root;
    checkpoint.profile = parse_profile(profile);
    return save_to_string(checkpoint);
  }

  Checkpoint reloaded(Ref root, const std::string& profile = "") {
    const std::string bytes = saved(root, profile);
    Checkpoint loaded = load(memory_blob(bytes));
    EXPECT_TRUE(save_to_string(loaded) == bytes) << profile;
    return loaded;
  }

  std::string refusal(Ref root, const std::string& profile = "") {
    return message_of([&] { saved(root, profile); });
  }

  Ref floats(int64_t count = 2) {
    return make_tensor(graph, DType::Float32, {count}, std::string(4 * count, 'f'));
  }
  Ref longs() { return make_tensor(graph, DType::Int64, {2}, std::string(16, '\0')); }
  Ref attributes() { return graph.dict({{graph.intern("note"), graph.intern("cpu")}}); }

  template <class Change>
  Ref floats_with(const Change& change) {
    const Ref tensor = floats();
    change(graph.edit<Tensor>(tensor));
    return tensor;
  }

  Ref quantised(const Quantizer& quantizer) {
    return floats_with([&](Tensor& tensor) {
      tensor.dtype = DType::QInt32;
      tensor.quantizer = quantizer;
    });
  }

  std::vector<Ref> every_form() {
    const Ref subclass = graph.global("m", "Sub");
    const Ref device = graph.add(Device{"cuda", 1});
    return {floats_with([](Tensor& tensor) { tensor.neg = tensor.requires_grad = true; }),
            floats_with([](Tensor& tensor) { tensor.dtype = DType::UInt16; }),
            quantised({graph.floating(0.5), graph.integer(3)}),
            quantised({floats(), longs(), 0}),
            graph.add(Parameter{floats()}),
            graph.add(Parameter{floats(), false, attributes()}),
            graph.add(Subclassed{floats(), subclass}),
            graph.add(Subclassed{floats(), graph.global("torch", "Tensor"), attributes()}),
            graph.add(Subclassed{graph.add(WrapperTensor{.type = subclass, .device = device}),
                                 subclass, attributes()}),
            graph.add(MetaTensor{DType::Int8, {2}, {1}}),
            graph.add(SparseTensor{"sparse_coo", {longs(), floats()}, {9}, true}),
            graph.add(SparseTensor{"sparse_bsc", {longs(), longs(), floats()}, {9, 9}}),
            graph.add(NestedTensor{floats(), longs(), longs(), longs()}),
            graph.add(Storage{memory_blob("abc"), "cuda:0"}),
            graph.add(TypedStorage{graph.add(Storage{memory_blob("odd bytes"), "cuda:1", true})}),
            graph.add(Size{{2, 3}}),
            graph.add(Device{"cpu"}),
            graph.layout("sparse_coo")};
  }

  Checkpoint checkpoint;
  Graph& graph = checkpoint.graph;
};

TEST_F(RoundTrip, EveryFormComesBackAsItsOwnKindOfNode) {
  const std::vector<Ref> forms = every_form();
  for (const char* profile :
       {"protocol=1", "protocol=2", "protocol=3", "protocol=4", "2.6,protocol=5"}) {
    const Checkpoint loaded = reloaded(graph.list(forms), profile);
    const std::vector<Ref>& items = loaded.graph.get<List>(loaded.root).items;
    ASSERT_EQ(items.size(), forms.size());
    for (size_t i = 0; i < forms.size(); ++i)
      EXPECT_EQ(loaded.graph.kind(items[i]), graph.kind(forms[i])) << i;
  }
}

TEST_F(RoundTrip, TheProfileIsDetectedAsTheNewestThatGivesTheBytes) {
  std::vector<Ref> tensors(12);
  for (Ref& tensor : tensors) tensor = floats();
  const std::pair<const char*, const char*> cases[] = {
      {"2.7", "2.14,linux"},
      {"2.1,macos", "2.6,macos"},
      {"1.9", "2.0,linux"},
      {"1.6", "1.8,linux"},
      {"1.5,zip", "1.5,linux,zip"},
      {"1.4,zip", "1.4,linux,zip"},
      {"1.0", "2.14,linux,legacy"},
      {"0.4", "0.4,linux,legacy"},
      {"0.3", "0.3,linux,legacy"},
      {"windows,crc=off,alignment=4096", "2.14,windows,crc=off,alignment=4096"},
      {"skip_data=on,late_byteorder=on", "2.14,linux,skip_data=on,late_byteorder=on"}};
  for (const auto& [written, detected] : cases) {
    EXPECT_EQ(to_string(reloaded(graph.list(tensors), written).profile), detected);
  }
}

TEST_F(RoundTrip, OldFormsTellTheirRelease) {
  const Ref csr = graph.add(SparseTensor{"sparse_csr", {longs(), longs(), floats()}, {1, 9}});
  const Ref subclassed = graph.add(Subclassed{floats(), graph.global("m", "Sub")});
  EXPECT_EQ(to_string(reloaded(csr, "1.13").profile.torch), "1.13");
  EXPECT_EQ(to_string(reloaded(subclassed, "1.9").profile.torch), "1.10");
  EXPECT_EQ(to_string(reloaded(subclassed, "1.7").profile.torch), "1.8");
}

TEST_F(RoundTrip, TorchZeroFourCallsTheParameterClass) {
  for (const bool trained : {true, false}) {
    const Ref parameter = graph.add(Parameter{floats(), trained});
    EXPECT_THAT(saved(parameter, "0.4"), HasSubstr("ctorch.nn.parameter\nParameter\n"));
    Checkpoint loaded = reloaded(parameter, "0.4");
    loaded.profile = {};
    EXPECT_TRUE(save_to_string(loaded) == saved(parameter));
  }
}

TEST_F(RoundTrip, ATensorMayHoldItself) {
  const Ref state = graph.dict({});
  const Ref tensor = graph.add(Subclassed{floats(), graph.global("torch", "Tensor"), state});
  graph.edit<Dict>(state).entries = {{graph.intern("me"), tensor}};
  const Checkpoint loaded = reloaded(tensor);
  EXPECT_EQ(
      loaded.graph.get<Dict>(loaded.graph.get<Subclassed>(loaded.root).state).entries[0].value,
      loaded.root);
}

TEST_F(RoundTrip, ALegacyFileKeepsItsKeysItsSourceAndItsSysInfo) {
  const Ref tensor = floats();
  graph.edit<Storage>(graph.get<Tensor>(tensor).storage).key = "140001";
  const Ref cls = graph.add(Global{.module = "m",
                                   .name = "Net",
                                   .source_file = graph.str("m.py"),
                                   .source = graph.str("class Net")});
  checkpoint.root = graph.list({cls, cls, tensor, floats()});
  checkpoint.profile = parse_profile("legacy");
  checkpoint.profile.sys_info = {
      {"type_sizes", "little_endian", "protocol_version"}, {"int", "long", "short"}, false};
  const std::string bytes = save_to_string(checkpoint);
  const Checkpoint loaded = load(memory_blob(bytes));
  EXPECT_THAT(bytes, testing::AllOf(HasSubstr("140001"), HasSubstr("class Net")));
  EXPECT_EQ(loaded.profile, checkpoint.profile);
  EXPECT_TRUE(save_to_string(loaded) == bytes);
}

TEST_F(RoundTrip, ANewProfileDoesAwayWithStorageViews) {
  const Ref storage = graph.add(Storage{memory_blob("abcdef")});
  const StorageView view{"7", 2, 3};
  Checkpoint old = reloaded(graph.list({graph.add(Tensor{.storage = storage,
                                                         .dtype = DType::UInt8,
                                                         .offset = 1,
                                                         .size = {2},
                                                         .stride = {1},
                                                         .view = view}),
                                        graph.add(TypedStorage{storage, DType::UInt8, view})}),
                            "0.4");
  old.profile = {};
  const Checkpoint loaded = load(memory_blob(save_to_string(old)));
  const Graph& now = loaded.graph;
  const std::vector<Ref>& items = now.get<List>(loaded.root).items;
  EXPECT_EQ(read_values(now, now.get<Tensor>(items[0])), "de");
  EXPECT_EQ(now.get<Storage>(now.get<TypedStorage>(items[1]).storage).data->read_all(), "cde");
}

TEST_F(RoundTrip, WhatTorchRefusesIsRefusedWithItsPlace) {
  const Ref first = floats();
  Tensor as_ints = graph.get<Tensor>(first);
  as_ints.dtype = DType::Int32;
  const Ref both = graph.dict({{graph.str("a"), first}, {graph.str("b"), graph.add(as_ints)}});
  EXPECT_THAT(refusal(both), testing::AllOf(HasSubstr("at ['b']"), HasSubstr("float32 and int32")));
  EXPECT_EQ(to_string(reloaded(both, "1.9").profile.torch), "1.10");
  EXPECT_THAT(refusal(floats_with([](Tensor& tensor) { tensor.dtype = DType::Int4; })),
              HasSubstr("int4"));
  EXPECT_THAT(refusal(graph.add(TypedStorage{as_ints.storage, DType::UInt16})),
              HasSubstr("no storage class"));
  EXPECT_THAT(refusal(graph.add(SparseTensor{"sparse_coo"})), HasSubstr("do not fit"));
  EXPECT_THAT(refusal(graph.add(Subclassed{Graph::none(), Graph::none()})),
              HasSubstr("expected a tensor"));
}

TEST_F(RoundTrip, AnOldProfileRefusesWhatItWouldLose) {
  size_t refused = 0;
  for (const Ref form : every_form()) {
    if (refusal(form, "1.6").ends_with("[release.features]")) ++refused;
  }
  EXPECT_EQ(refused, 10U);
  EXPECT_THAT(refusal(floats_with([](Tensor& tensor) { tensor.neg = true; }), "1.13"),
              HasSubstr("torch 1.13 cannot save a conj or neg bit; use a profile of 2.0 or later"));
}

TEST(Prefix, ComesFromTheFileNameAsInTorch) {
  const Version now{2, 14};
  EXPECT_EQ(prefix_for("d.x/a.b.c.pt", now), "a.b.c");
  EXPECT_EQ(prefix_for("d.x/noext", now), "noext");
  EXPECT_EQ(prefix_for("a\\b.pt", now), "b");
  EXPECT_EQ(prefix_for("dé/m.pt", now), "archive");
  EXPECT_EQ(prefix_for("é.pt", {2, 0}), "é");
  EXPECT_EQ(prefix_for("m.pt", {1, 9}), "archive");
  EXPECT_THAT(message_of([&] { prefix_for(".pt", now); }), HasSubstr("nothing before"));
}

}  // namespace
}  // namespace ptspec
