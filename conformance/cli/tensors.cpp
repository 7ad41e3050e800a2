#include "reference/torch/tensors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "conformance/cli/commands.h"
#include "conformance/support/markup.h"
#include "conformance/support/sha256.h"
#include "reference/load.h"
#include "reference/object/walk.h"
#include "reference/support/text.h"
#include "reference/torch/values.h"

namespace ptspec::cli {
namespace {

using Digests = std::map<const Tensor*, std::string>;

// Once for each tensor, however many paths lead to it.
Digests digests_of(const Graph& graph, const std::vector<FoundTensor>& found) {
  Digests digests;
  std::vector<const Tensor*> distinct;
  for (const FoundTensor& row : found) {
    if (digests.emplace(row.dense, "").second) distinct.push_back(row.dense);
  }
  check_expansion(graph, distinct);
  for (const Tensor* tensor : distinct) {
    Sha256 hash;
    stream_values(graph, *tensor, [&](std::string_view chunk) { hash.update(chunk); });
    digests[tensor] = hash.hex_digest();
  }
  return digests;
}

void print_tensor_row(const FoundTensor& row, const std::string& digest) {
  std::vector<std::string> path;
  path.reserve(row.path.size());
  for (const PathElement& element : row.path) {
    path.push_back(element.is_integer ? element.text : json_quote(element.text));
  }
  fmt::print(R"({{"path": [{}], "dtype": "{}", "shape": [{}], "sha256": "{}"}}{})",
             fmt::join(path, ", "), to_string(row.dense->dtype), fmt::join(row.dense->size, ", "),
             digest, '\n');
}

// Or a whole pickled module would seem to be empty.
void tell_of_unlisted(const std::string& file, const Checkpoint& checkpoint,
                      const Digests& listed) {
  const Graph& graph = checkpoint.graph;
  const auto count = std::ranges::count_if(reachable(graph, checkpoint.root), [&](Ref ref) {
    const auto* tensor = graph.get_if<Tensor>(ref);
    return tensor != nullptr && !listed.contains(tensor);
  });
  if (count == 0) return;
  std::fflush(stdout);
  fmt::print(stderr,
             "ptspec: {}: not listed: {} more, inside objects or in tensors that are not dense; "
             "`ptspec dump` shows them\n",
             printable(file), count);
}

// Nothing is printed until the whole file has proved sound.
int print_tensors(const std::string& file) {
  return about_file(file, [&] {
    const Checkpoint checkpoint = load(file);
    const std::vector<FoundTensor> found = list_tensors(checkpoint.graph, checkpoint.root);
    const Digests digests = digests_of(checkpoint.graph, found);
    verify_storages(checkpoint);
    for (const FoundTensor& row : found) print_tensor_row(row, digests.at(row.dense));
    tell_of_unlisted(file, checkpoint, digests);
    return kExitFine;
  });
}

}  // namespace

void add_tensors(Command& ptspec) {
  const auto file = std::make_shared<std::string>();
  ptspec
      .subcommand("tensors", "List a file's dense tensors, as rows of the adapter protocol",
                  "ptspec tensors model.pt")
      .option("file", "FILE", *file, "The checkpoint", Need::Required)
      .action([file] { return print_tensors(*file); });
}

}  // namespace ptspec::cli
