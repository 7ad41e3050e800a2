#include "conformance/runner/judge/scene.h"

#include <algorithm>

#include "reference/io/file.h"
#include "reference/load.h"
#include "reference/object/walk.h"
#include "reference/support/limits.h"
#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

constexpr uint64_t kLargestScene = 16 * limits::kMiB;

void negate_integer(std::span<char> word) {
  unsigned carry = 1;
  for (char& byte : word) {
    carry += ~static_cast<unsigned>(static_cast<unsigned char>(byte)) & 0xFFU;
    byte = static_cast<char>(carry);
    carry >>= 8U;
  }
}

}  // namespace

size_t Scene::word_size() const {
  return info(tensor.dtype).number == Number::Complex ? view.itemsize / 2 : view.itemsize;
}

std::string Scene::read(std::string_view bytes, const ByteView& through) const {
  return with_signs(gather(bytes, through, overrun), tensor.conj, tensor.neg);
}

std::string Scene::with_signs(std::string values, bool conj, bool neg) const {
  const Number number = info(tensor.dtype).number;
  const size_t size = word_size();
  for (size_t word = 0; (conj || neg) && (word + 1) * size <= values.size(); ++word) {
    const bool imaginary = number == Number::Complex && word % 2 == 1;
    if (neg == (conj && imaginary)) continue;
    const std::span<char> bytes(&values[word * size], size);
    if (number == Number::Floating || number == Number::Complex) {
      bytes.back() ^= '\x80';
    } else {
      negate_integer(bytes);
    }
  }
  return values;
}

std::optional<Witness> witness_of(const std::filesystem::path& file, const Expected& expected) {
  try {
    Witness witness{open_file(file)};
    if (witness.file->size() > kLargestScene) return std::nullopt;
    witness.checkpoint = load(witness.file, {.report = &witness.report});
    verify_storages(witness.checkpoint);
    const Graph& graph = witness.checkpoint.graph;
    const std::vector<FoundTensor> tensors = list_tensors(graph, witness.checkpoint.root);
    const auto found = std::ranges::find(tensors, expected.path, &FoundTensor::path);
    if (found == tensors.end()) return std::nullopt;
    witness.tensor = unwrap_tensor(graph, found->ref);
    return witness;
  } catch (const Error&) {
    return std::nullopt;  // A case that may be refused.
  }
}

Scene scene_of(const Witness& witness) {
  const Graph& graph = witness.checkpoint.graph;
  const auto& tensor = graph.get<Tensor>(witness.tensor);
  const int64_t offset = tensor.offset + (tensor.view ? tensor.view->offset : 0);
  Scene scene{.tensor = tensor,
              .view = view_of(info(tensor.dtype).itemsize, offset, tensor.size, tensor.stride),
              .storage = graph.get<Storage>(tensor.storage).data->read_all(),
              .right = read_values(graph, tensor),
              .file = witness.file->read_all(),
              .legacy = !witness.report.archive,
              .big_endian = witness.report.big_endian};
  for (const Ref ref : reachable(graph, witness.checkpoint.root)) {
    const auto* other = graph.get_if<Storage>(ref);
    if (other != nullptr && ref != tensor.storage) {
      scene.other_storages.push_back(other->data->read_all());
    }
  }
  if (witness.report.archive) {
    for (const Record& record : witness.report.archive->records()) {
      if (record.compressed) scene.deflated_at.push_back(record.data_offset);
    }
  }
  return scene;
}

std::string swap_words(std::string bytes, size_t word_size) {
  for (size_t at = 0; at < bytes.size(); at += word_size) {
    std::ranges::reverse(std::span(&bytes[at], std::min(word_size, bytes.size() - at)));
  }
  return bytes;
}

}  // namespace ptspec::runner
