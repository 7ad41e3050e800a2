// The rows inside objects, against a walk over the live objects that torch saved.

#include <gmock/gmock.h>

#include <algorithm>

#include "conformance/oracle/differential/testing.h"
#include "conformance/support/element_text.h"
#include "conformance/support/sha256.h"
#include "reference/load.h"
#include "reference/torch/tensors.h"
#include "reference/torch/values.h"

namespace ptspec::oracle {
namespace {

using RowTexts = std::vector<std::string>;

std::string row_text(const Path& path, std::string_view dtype, const Dims& shape,
                     const std::string& digest) {
  return to_string(path) + " " + std::string(dtype) + show_shape(shape) + " " + digest;
}

RowTexts rows_of_file(const Checkpoint& loaded) {
  const ObjectTensors found = list_object_tensors(loaded.graph, loaded.root);
  RowTexts rows;
  for (const FoundTensor& row : found.rows) {
    rows.push_back(row_text(row.path, to_string(row.dense->dtype), row.dense->size,
                            sha256(read_values(found.graph, *row.dense))));
  }
  return rows;
}

RowTexts rows_of_live(const py::Object& object, const Profile& profile) {
  // With the exact paths, where a corpus has those that any JSON library reads.
  static const py::Object object_rows = evaluate("sys.path.insert(0, r'" PTSPEC_SOURCE_DIR R"(')
from conformance.corpus.generator.object_rows import Walk, row_of
def value(root, protocol):
    return [{**row_of(path, item, False), "path": path} for path, item in Walk(root, protocol).found]
)");
  const py::Object builtins = py::import("builtins");
  RowTexts rows;
  for (const py::Object& row : object_rows(object, profile.pickle.protocol).items()) {
    const py::Object field = row.attr("get");
    Path path;
    for (const py::Object& step : field("path").items()) {
      path.push_back({builtins.attr("str")(step).as_text(), step.type().is(builtins.attr("int"))});
    }
    rows.push_back(row_text(path, field("dtype").as_text(), field("shape").as_ints(),
                            field("sha256").as_text()));
  }
  return rows;
}

TEST(WholeFiles, HaveTheRowsOfTheirLiveObjects) {
  random::Plan plan = full_plan();
  plan.allowed = random::all_features();
  plan.allowed.erase("skip-data");  // Such a file does not hold the values.
  plan.size = 12;
  int with_more_rows = 0;
  int without_values = 0;
  const int count = std::max(graph_count(), kUsualGraphCount) / 10;
  const Mismatch report = falsify(count, generator_for(plan), [&](Checkpoint checkpoint) {
    const py::Object object = materialise(checkpoint);
    std::string file;
    try {
      file = torch_save(object, checkpoint.profile);
    } catch (const py::Error&) {
      return Mismatch();  // Other tests compare the refusals.
    }
    const Checkpoint loaded = load(memory_blob(file));
    const RowTexts ours = rows_of_file(loaded);
    RowTexts live;
    try {
      live = rows_of_live(object, checkpoint.profile);
    } catch (const py::Error& error) {
      // torch cannot apply the conj and neg bits of some dtypes, and so has no values to compare.
      if (std::string_view(error.what()).find("not implemented for") == std::string_view::npos)
        throw;
      ++without_values;
      return Mismatch();
    }
    with_more_rows += ours.size() > list_tensors(loaded.graph, loaded.root).size() ? 1 : 0;
    const auto [our, their] = std::ranges::mismatch(ours, live);
    if (our == ours.end() && their == live.end()) return Mismatch();
    return Mismatch("the file gives " + (our != ours.end() ? *our : "no more rows") +
                    ", and the live object " + (their != live.end() ? *their : "no more rows"));
  });
  ASSERT_FALSE(report) << *report;
  RecordProperty("with_more_rows", with_more_rows);
  EXPECT_LT(without_values, count / 20);
  EXPECT_GT(with_more_rows, count / 10);
}

}  // namespace
}  // namespace ptspec::oracle
