#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conformance/corpus/corpus.h"
#include "reference/torch/checkpoint.h"
#include "reference/torch/dtype.h"

// The rows that a reader should print.
namespace ptspec::runner {

struct Expected {
  Path path;
  std::string part;  // Empty for a dense tensor.
  DType dtype = DType::Float32;
  Dims shape;
  std::string sha256;
  std::optional<std::string> bytes;  // The corpus leaves out those of a large tensor.
};

// "['model']['w']", "the saved tensor", "['w'] (indices)"
std::string place_of(const Expected& expected);

std::vector<Expected> expected_rows(const std::vector<corpus::ExpectedTensor>& tensors);

// Each of these has its bytes.
Expected tensor_row(const Graph& graph, const Path& path, const Tensor& tensor);
std::vector<Expected> dense_rows(const Checkpoint& checkpoint);
std::vector<Expected> part_rows(const Checkpoint& checkpoint);

// A row as a line of the protocol, without its line end. Only a row that has its bytes.
std::string to_json(const Expected& row, bool by_name = false);

}  // namespace ptspec::runner
