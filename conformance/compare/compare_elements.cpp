#include "conformance/compare/compare_elements.h"

#include <fmt/format.h>

#include <vector>

#include "conformance/support/element_text.h"
#include "conformance/support/sha256.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

constexpr size_t kBlock = size_t{4} << 20U;

template <class Visit>
void for_each_block(const Graph& graph, const Tensor& tensor, Visit visit) {
  std::string block;
  size_t index = 0;
  stream_values(graph, tensor, [&](std::string_view chunk) {
    while (!chunk.empty()) {
      const std::string_view part = chunk.substr(0, kBlock - block.size());
      block += part;
      chunk.remove_prefix(part.size());
      if (block.size() < kBlock) continue;
      visit(index++, block);
      block.clear();
    }
  });
  if (!block.empty()) visit(index, block);
}

std::string read_block(const Graph& graph, const Tensor& tensor, size_t wanted) {
  std::string found;
  for_each_block(graph, tensor, [&](size_t index, const std::string& block) {
    if (index == wanted) found = block;
  });
  return found;
}

// Two streams cannot be run in step, so the blocks of the first are remembered by their digests.
std::optional<size_t> first_other_block(const Graph& graph_a, const Tensor& a, const Graph& graph_b,
                                        const Tensor& b) {
  std::vector<std::string> digests;
  for_each_block(graph_a, a,
                 [&](size_t, const std::string& block) { digests.push_back(sha256(block)); });
  std::optional<size_t> first;
  for_each_block(graph_b, b, [&](size_t index, const std::string& block) {
    if (!first && sha256(block) != digests.at(index)) first = index;
  });
  return first;
}

}  // namespace

std::optional<std::string> compare_elements(const Graph& graph_a, const Tensor& a,
                                            const Graph& graph_b, const Tensor& b) {
  const std::optional<size_t> block =
      logical_size(a) <= kBlock ? 0 : first_other_block(graph_a, a, graph_b, b);
  if (!block) return std::nullopt;
  const std::string bytes_a = read_block(graph_a, a, *block);
  const std::string bytes_b = read_block(graph_b, b, *block);
  if (bytes_a == bytes_b) return std::nullopt;
  const ElementDifference difference = first_element_difference(
      a.dtype, a.size, bytes_a, bytes_b, *block * kBlock / info(a.dtype).itemsize);
  return fmt::format("element {}: {} against {}", difference.index, difference.a, difference.b);
}

}  // namespace ptspec
