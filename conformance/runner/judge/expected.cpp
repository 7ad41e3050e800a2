#include "conformance/runner/judge/expected.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "conformance/runner/judge/elements.h"
#include "conformance/support/markup.h"
#include "conformance/support/sha256.h"
#include "reference/support/error.h"
#include "reference/support/text.h"
#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

Expected row_of(const Path& path, std::string_view part, DType dtype, const Dims& shape,
                std::string bytes) {
  std::string digest = sha256(bytes);
  return {path, std::string(part), dtype, shape, std::move(digest), std::move(bytes)};
}

template <class Number>
std::string bytes_of_numbers(const Graph& graph, const std::vector<Ref>& numbers) {
  std::string bytes;
  for (const Ref ref : numbers) {
    const auto& number = graph.get<Number>(ref).value;
    bytes.append(reinterpret_cast<const char*>(&number), sizeof(number));
  }
  return bytes;
}

// A part is a tensor. A number stands for one of rank 0, and a list of them for one of rank 1.
Expected part_row(const Graph& graph, const Path& path, std::string_view part, Ref value) {
  const auto numbers = [&](const std::vector<Ref>& all, const Dims& shape) {
    const bool real = all.empty() ? part == "scale" : graph.kind(all[0]) == Kind::Float;
    return real ? row_of(path, part, DType::Float64, shape, bytes_of_numbers<Float>(graph, all))
                : row_of(path, part, DType::Int64, shape, bytes_of_numbers<Int>(graph, all));
  };
  if (const auto* list = graph.get_if<List>(value))
    return numbers(list->items, {std::ssize(list->items)});
  if (!unwrap_tensor(graph, value)) return numbers({value}, {});
  Expected row = tensor_row(graph, path, graph.get<Tensor>(unwrap_tensor(graph, value)));
  row.part = part;
  return row;
}

void add_sparse_parts(const Graph& graph, const Path& path, const SparseTensor& sparse,
                      std::vector<Expected>& rows) {
  if (sparse.parts.size() == 2) {
    rows.push_back(part_row(graph, path, "indices", sparse.parts[0]));
  } else {
    rows.push_back(part_row(graph, path, "compressed_indices", sparse.parts.at(0)));
    rows.push_back(part_row(graph, path, "plain_indices", sparse.parts.at(1)));
  }
  rows.push_back(part_row(graph, path, "values", sparse.parts.back()));
}

void add_quantized_parts(const Graph& graph, const Path& path, Tensor tensor,
                         std::vector<Expected>& rows) {
  rows.push_back(part_row(graph, path, "scale", tensor.quantizer->scale));
  rows.push_back(part_row(graph, path, "zero_point", tensor.quantizer->zero_point));
  if (info(tensor.dtype).packing != 1) return;
  tensor.quantizer.reset();
  tensor.dtype = *dtype_named(info(tensor.dtype).name.substr(1));  // qint8 is stored as int8.
  rows.push_back(row_of(path, "int_repr", tensor.dtype, tensor.size, read_values(graph, tensor)));
}

}  // namespace

std::string place_of(const Expected& expected) {
  const std::string place = expected.path.empty() ? "the saved tensor" : to_string(expected.path);
  return expected.part.empty() ? place : fmt::format("{} ({})", place, expected.part);
}

std::vector<Expected> expected_rows(const std::vector<corpus::ExpectedTensor>& tensors) {
  std::vector<Expected> rows;
  for (const corpus::ExpectedTensor& tensor : tensors) {
    const auto dtype = dtype_named(tensor.dtype);
    if (!dtype) throw Error::io("the corpus has the unknown dtype " + repr(tensor.dtype));
    rows.push_back({tensor.path, "", *dtype, tensor.shape, tensor.sha256,
                    tensor.hex ? from_hex(*tensor.hex) : std::nullopt});
  }
  return rows;
}

Expected tensor_row(const Graph& graph, const Path& path, const Tensor& tensor) {
  return row_of(path, "", tensor.dtype, tensor.size, read_values(graph, tensor));
}

std::vector<Expected> dense_rows(const Checkpoint& checkpoint) {
  std::vector<Expected> rows;
  for (const FoundTensor& found : list_tensors(checkpoint.graph, checkpoint.root)) {
    rows.push_back(tensor_row(checkpoint.graph, found.path, *found.dense));
  }
  return rows;
}

std::vector<Expected> part_rows(const Checkpoint& checkpoint) {
  const Graph& graph = checkpoint.graph;
  std::vector<Expected> rows;
  for (const FoundTensor& found : list_all_tensors(graph, checkpoint.root)) {
    const Ref ref = unwrap_tensor(graph, found.ref);
    const auto* tensor = graph.get_if<Tensor>(ref);
    if (const auto* sparse = graph.get_if<SparseTensor>(ref)) {
      add_sparse_parts(graph, found.path, *sparse, rows);
    } else if (tensor != nullptr && tensor->quantizer) {
      add_quantized_parts(graph, found.path, *tensor, rows);
    }
  }
  return rows;
}

std::string to_json(const Expected& row, bool by_name) {
  std::vector<std::string> steps;
  steps.reserve(row.path.size());
  for (const PathElement& step : row.path) {
    steps.push_back(step.is_integer ? step.text : json_quote(step.text));
  }
  const std::string key = by_name ? R"("name": )" + json_quote(dotted(row.path))
                                  : fmt::format(R"("path": [{}])", fmt::join(steps, ", "));
  return fmt::format(R"({{{}, "dtype": "{}", "shape": {}, "sha256": "{}", "hex": "{}"}})", key,
                     info(row.dtype).name, show_shape(row.shape), row.sha256, to_hex(*row.bytes));
}

}  // namespace ptspec::runner
