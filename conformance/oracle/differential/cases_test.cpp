// Chosen objects against real torch: real modules, and the edges that are known to matter.

#include <gmock/gmock.h>

#include <filesystem>

#include "conformance/oracle/differential/testing.h"
#include "conformance/oracle/modules.h"
#include "reference/save.h"
#include "reference/support/error.h"
#include "reference/torch/dtype.h"
#include "reference/torch/release.h"

namespace ptspec::oracle {
namespace {

struct LiveCase {
  const char* name;
  const char* source;
  Version since = {1, 6};
};

std::ostream& operator<<(std::ostream& out, const LiveCase& item) { return out << item.source; }

std::string case_name(const testing::TestParamInfo<LiveCase>& item) { return item.param.name; }

class WithLiveCase : public testing::TestWithParam<LiveCase> {
 protected:
  void SetUp() override {
    if (running_profile().torch < GetParam().since) GTEST_SKIP() << "this torch is too old";
  }
};

using LiveObject = WithLiveCase;

TEST_P(LiveObject, IsSavedAsTorchSavesIt) {
  const py::Object object = evaluate(GetParam().source);
  for (const char* container : {"zip", "legacy"}) {
    for (const char* pickler : {"c", "python"}) {
      for (const char* protocol : {"1", "2", "3", "4", "5"}) {
        const std::string settings =
            std::string(container) + ",pickler=" + pickler + ",protocol=" + protocol;
        const SaveComparison result =
            compare_saves(object, parse_profile(settings, running_profile()));
        ASSERT_FALSE(result.mismatch) << settings << ": " << *result.mismatch;
        ASSERT_FALSE(result.refused) << settings;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Models, LiveObject,
    testing::Values(
        LiveCase{"ConvolutionWithBatchNorm", "value = fixtures.convolution().state_dict()"},
        LiveCase{"Lstm", "value = fixtures.lstm().state_dict()"},
        LiveCase{"TiedTransformer", "value = fixtures.Tied().state_dict()"},
        LiveCase{"TiedParameters", "value = fixtures.Tied().state_dict(keep_vars=True)"},
        LiveCase{"AdamState", "value = fixtures.adam().state_dict()"},
        LiveCase{"WholeOptimizer", "value = fixtures.adam()"},
        LiveCase{"WholeModule", "value = fixtures.convolution()"}, LiveCase{"WalkThrough", R"(
module = torch.nn.Module()
module.embedding = torch.nn.Embedding(10000, 1)
module.rnn = torch.nn.RNN(1, 2)
module.fc = torch.nn.Linear(2, 1)
value = {'model_state_dict': module.state_dict()})"}),
    case_name);

INSTANTIATE_TEST_SUITE_P(
    Identity, LiveObject,
    testing::Values(
        LiveCase{"LiteralAndComputedCpu", "value = ['cpu', 'CPU'.lower(), torch.ones(1), '0']"},
        LiveCase{"OneCharacter", "value = [c for c in 'abgAB0'] + [b'a', b'g', 'a', 'g', str(0)]"},
        LiveCase{"ModuleNames",
                 "value = [torch.storage.__name__, 'torch', torch.float32, torch.ones(1), "
                 "collections.OrderedDict.__module__, collections.defaultdict(list), len, int]"},
        LiveCase{"RecursiveTuple", "value = ([], 1); value[0].append(value)"},
        LiveCase{"LongRecursiveTuple", "value = ([], 1, 2, 3); value[0].append(value)"},
        LiveCase{"ObjectInItsOwnArguments",
                 "value = fixtures.Called([]); value.args[0].append(value); value.x = 1"},
        LiveCase{"ObjectInItsOwnKeywords",
                 "value = fixtures.InheritedNew(x=[]); value.kwargs['x'].append(value)"},
        LiveCase{"TensorInItsOwnAttribute", "value = torch.ones(1); value.me = value", {2, 0}},
        LiveCase{"ParameterInItsOwnAttribute",
                 "value = torch.nn.Parameter(torch.ones(1)); value.me = value",
                 {2, 0}},
        LiveCase{"SparseTensorInItsOwnAttribute",
                 "value = torch.eye(2).to_sparse(); value.me = value",
                 {2, 0}},
        LiveCase{
            "WrapperInItsOwnAttribute",
            "value = torch.Tensor._make_wrapper_subclass(fixtures.Wrapper, [2]); value.me = value",
            {1, 13}},
        LiveCase{"SharedAttributes",
                 "value = [torch.ones(1), torch.ones(2)]; value[0].x = 1\n"
                 "value[1].__dict__ = value[0].__dict__",
                 {2, 0}}),
    case_name);

INSTANTIATE_TEST_SUITE_P(
    Tensors, LiveObject,
    testing::Values(
        LiveCase{"Views", "t = torch.rand(3, 4); value = [t.t(), t[1:, ::2], t[0].expand(2, 4)]"},
        LiveCase{"NonLeaf", "value = torch.ones(2, requires_grad=True) * 2"},
        LiveCase{"ImaginaryPartOfConjugate", "value = torch.tensor([1 + 2j]).conj().imag", {2, 0}},
        LiveCase{"Buffer", "value = torch.nn.Buffer(torch.ones(2))", {2, 6}},
        LiveCase{"Uninitialized", "value = torch.nn.UninitializedParameter()", {1, 13}},
        LiveCase{"Quantized", R"(
t = torch.rand(2, 3)
q = torch.quantize_per_channel(t, torch.rand(2).double(), torch.arange(2), 0, torch.qint8)
value = [torch.quantize_per_tensor(t, 0.1, 3, torch.quint8), q, q.detach()])"},
        LiveCase{"Converted",
                 R"(
t = torch.eye(4)
value = [t.to_sparse(), t.to_sparse_csr(), t.to_sparse_csc(), t.to_sparse_bsr((2, 2))])",
                 {2, 0}},
        LiveCase{
            "Nested", "value = torch.nested.nested_tensor([torch.ones(1), torch.ones(2)])", {2, 4}},
        LiveCase{"SubclassWithParts",
                 R"(
q = torch.quantize_per_channel(torch.ones(1, 1), torch.ones(1), torch.ones(1), 0, torch.quint8)
value = [q, torch.eye(2).to_sparse()]
for t in value:
    t.__class__ = fixtures.TensorSubclass
    t.me = t)",
                 {1, 13}},
        LiveCase{"Generator", "value = torch.Generator()", {2, 4}},
        LiveCase{"MemoryFormat", "value = torch.channels_last", {2, 8}}),
    case_name);

// A folder that must stay empty.
class Refusal : public WithLiveCase {
 protected:
  ~Refusal() override { std::filesystem::remove_all(folder); }
  const std::filesystem::path folder = py::import("tempfile").attr("mkdtemp")().as_text();
};

TEST_P(Refusal, IsOursTooAndLeavesNoFile) {
  const py::Object object = evaluate(GetParam().source);
  ASSERT_THROW(torch_save(object, running_profile()), py::Error);
  try {
    save(capture(object, running_profile()), folder / "refused.pt");
    FAIL() << "the reference saved it";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Error::Kind::Unsaveable);
    EXPECT_THAT(error.finding().rule,
                testing::AnyOf("storage.one-dtype", "tensor.dtype", "tensor.subclass"));
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

INSTANTIATE_TEST_SUITE_P(
    Torch, Refusal,
    testing::Values(
        LiveCase{"TwoDtypes", "t = torch.ones(2); value = [t, t.view(torch.int32)]", {1, 13}},
        LiveCase{"TypedAndUntyped", "t = torch.ones(2); value = [t, t.untyped_storage()]", {2, 0}},
        LiveCase{"WrapperWithOffset",
                 "value = torch.Tensor._make_wrapper_subclass(fixtures.Wrapper, [2], [1], "
                 "storage_offset=1)",
                 {2, 4}},
        LiveCase{"SignedNibbles", "value = torch.empty(2, dtype=torch.int4)", {2, 6}},
        LiveCase{"UnsignedBits", "value = torch.empty(2, dtype=torch.uint1)", {2, 4}}),
    case_name);

// Not a LiveObject: pickle.py writes the items twice, so its file loads as a longer list.
TEST(ListInItsOwnArguments, GetsItsItemsAsEachPicklerGivesThem) {
  const py::Object object =
      evaluate("value = fixtures.CalledList([]); value.args[0].append(value); value += [1, 2]");
  for (const char* settings : {"pickler=c", "pickler=python"}) {
    const Profile profile = parse_profile(settings, running_profile());
    const Mismatch mismatch =
        difference_from(capture(object, profile), torch_save(object, profile));
    EXPECT_FALSE(mismatch) << settings << ": " << *mismatch;
  }
}

TEST(Prefix, ComesFromTheFileNameAsInTorch) {
  const py::Object object = evaluate("value = torch.ones(1)");
  const py::Object folder = py::import("tempfile").attr("TemporaryDirectory")();
  const py::Object as_path = py::import("pathlib").attr("Path");
  for (const char* name : {"m.pt", "a.b.c.pt", ".hid.pt", "trail.", "noext", "a\\b.pt", "é.pt"}) {
    const std::string path = folder.attr("name").as_text() + "/" + name;
    py::import("torch").attr("save")(object, path);
    const std::string theirs = as_path(path).attr("read_bytes")().as_bytes();
    save(capture(object, running_profile()), path);
    EXPECT_TRUE(as_path(path).attr("read_bytes")().as_bytes() == theirs) << name;
  }
}

TEST(DTypes, AreTheOnesThatThisTorchSaves) {
  const Version release = running_profile().torch;
  std::set<DType> present;
  for (const py::Object& name : file_calls().attr("dtype_names")().items()) {
    const std::optional<DType> dtype = dtype_named(name.as_text());
    ASSERT_TRUE(dtype) << "torch has a dtype that dtype.cpp lacks: " << name.as_text();
    present.insert(*dtype);
    if (info(*dtype).route == Route::Quantized) continue;  // These need a quantiser.
    try {
      const py::Object tensor = torch_calls().attr("make_dense")(name);
      EXPECT_EQ(tensor.attr("element_size")().as_int(), info(*dtype).itemsize) << name.as_text();
      const Mismatch mismatch = compare_saves(tensor, running_profile()).mismatch;
      EXPECT_FALSE(mismatch) << name.as_text() << ": " << *mismatch;
    } catch (const py::Error& error) {  // A release may name a dtype before it can store one.
      EXPECT_GT(info(*dtype).since, release) << name.as_text() << ": " << error.what();
    }
  }
  for (const DTypeInfo& facts : dtypes()) {
    if (facts.route == Route::Refused || facts.since > release) continue;
    EXPECT_TRUE(present.contains(facts.dtype)) << "this torch has no " << facts.name;
  }
}

}  // namespace
}  // namespace ptspec::oracle
