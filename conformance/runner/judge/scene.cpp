#include "conformance/runner/judge/scene.h"

#include <algorithm>

#include "reference/container/file.h"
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

void add_neighbours(const Checkpoint& checkpoint, const Tensor& tensor, Scene& scene) {
  const Graph& graph = checkpoint.graph;
  for (const Ref ref : reachable(graph, checkpoint.root)) {
    if (const auto* storage = graph.get_if<Storage>(ref); storage && ref != tensor.storage) {
      scene.other_storages.push_back(storage->data->read_all());
    }
    const auto* other = graph.get_if<Tensor>(ref);
    if (other == nullptr || other == &tensor || other->quantizer) continue;
    if (logical_size(*other) != scene.right.size()) continue;
    (other->storage == tensor.storage ? scene.namesakes : scene.strangers)
        .push_back(read_values(graph, *other));
  }
}

// Whether the two differ in one index alone.
bool are_siblings(const Path& a, const Path& b) {
  if (a.size() != b.size()) return false;
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  return in_a != a.end() && in_a->is_integer && in_b->is_integer &&
         std::equal(in_a + 1, a.end(), in_b + 1);
}

Scene make_scene(const Checkpoint& checkpoint, const LoadReport& report, const Tensor& tensor) {
  const int64_t offset = tensor.offset + (tensor.view ? tensor.view->offset : 0);
  Scene scene{.tensor = tensor,
              .view = view_of(info(tensor.dtype).itemsize, offset, tensor.size, tensor.stride),
              .storage = checkpoint.graph.get<Storage>(tensor.storage).data->read_all(),
              .right = read_values(checkpoint.graph, tensor),
              .legacy = !report.archive,
              .big_endian = report.big_endian};
  add_neighbours(checkpoint, tensor, scene);
  if (report.archive) {
    for (const Record& record : report.archive->records()) {
      if (record.compressed) scene.deflated_at.push_back(record.data_offset);
    }
  }
  return scene;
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

std::optional<Scene> scene_of(const std::filesystem::path& file, const Expected& expected) {
  try {
    const BlobPtr blob = open_file(file);
    if (blob->size() > kLargestScene) return std::nullopt;
    LoadReport report;
    const Checkpoint checkpoint = load(blob, {.report = &report});
    const std::vector<FoundTensor> tensors = list_tensors(checkpoint.graph, checkpoint.root);
    const auto found = std::ranges::find(tensors, expected.path, &FoundTensor::path);
    if (found == tensors.end()) return std::nullopt;
    Scene scene = make_scene(checkpoint, report, *found->dense);
    scene.file = blob->read_all();
    for (const FoundTensor& other : tensors) {
      if (are_siblings(other.path, expected.path) && other.dense->size == expected.shape) {
        scene.siblings.push_back(read_values(checkpoint.graph, *other.dense));
      }
    }
    return scene;
  } catch (const Error&) {
    return std::nullopt;  // A case that may be refused.
  }
}

std::string swap_words(std::string bytes, size_t word_size) {
  for (size_t at = 0; at < bytes.size(); at += word_size) {
    std::ranges::reverse(std::span(&bytes[at], std::min(word_size, bytes.size() - at)));
  }
  return bytes;
}

}  // namespace ptspec::runner
