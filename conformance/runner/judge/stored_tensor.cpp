#include "conformance/runner/judge/stored_tensor.h"

#include <algorithm>

#include "reference/io/file.h"
#include "reference/load.h"
#include "reference/object/walk.h"
#include "reference/torch/tensors.h"
#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

std::vector<std::pair<bool, std::string>> steps_of(const Path& path) {
  std::vector<std::pair<bool, std::string>> steps;
  steps.reserve(path.size());
  for (const PathElement& step : path) steps.emplace_back(step.is_integer, step.text);
  return steps;
}

void negate_integer(std::span<char> word) {
  unsigned carry = 1;
  for (char& byte : word) {
    carry += ~static_cast<unsigned>(static_cast<unsigned char>(byte)) & 0xFFU;
    byte = static_cast<char>(carry);
    carry >>= 8U;
  }
}

}  // namespace

size_t StoredTensor::word_size() const {
  return info(tensor.dtype).number == Number::Complex ? view.itemsize / 2 : view.itemsize;
}

std::string StoredTensor::read(std::string_view bytes, const ByteView& through) const {
  return with_signs(gather(bytes, through, overrun), tensor.conj, tensor.neg);
}

std::string StoredTensor::with_signs(std::string values, bool conj, bool neg) const {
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

std::unique_ptr<OwnReading> OwnReading::of(const std::filesystem::path& file, bool inside_objects) {
  auto reading = std::make_unique<OwnReading>();
  Checkpoint& own = reading->checkpoint;
  try {
    reading->file_ = open_file(file);
    own = load(reading->file_, {.report = &reading->report});
    verify_storages(own);
    reading->found_ = inside_objects ? list_object_tensors(own.graph, own.root)
                                     : ObjectTensors{.graph = Graph::on_top_of(own.graph),
                                                     .rows = list_tensors(own.graph, own.root)};
  } catch (const Error&) {
    return nullptr;
  }
  for (const FoundTensor& row : reading->found_.rows)
    reading->tensors_.emplace(steps_of(row.path), row.dense);
  return reading;
}

const Tensor* OwnReading::tensor_at(const Path& path) const {
  const auto found = tensors_.find(steps_of(path));
  return found == tensors_.end() ? nullptr : found->second;
}

bool OwnReading::is_small(const Tensor& tensor) const {
  return are_few(logical_size(tensor)) &&
         are_few(graph().get<Storage>(tensor.storage).data->size());
}

StoredTensor OwnReading::stored(const Tensor& tensor) const {
  const int64_t offset = tensor.offset + (tensor.view ? tensor.view->offset : 0);
  StoredTensor stored{
      .tensor = tensor,
      .view = view_of(info(tensor.dtype).itemsize, offset, tensor.size, tensor.stride),
      .storage = graph().get<Storage>(tensor.storage).data->read_all(),
      .right = read_values(graph(), tensor),
      .legacy = !report.archive,
      .big_endian = report.big_endian};
  if (!are_few(file_->size())) return stored;
  stored.file = file_->read_all();
  for (const Ref each : reachable(graph(), checkpoint.root)) {
    const auto* other = graph().get_if<Storage>(each);
    if (other != nullptr && each != tensor.storage && are_few(other->data->size())) {
      stored.other_storages.push_back(other->data->read_all());
    }
  }
  if (report.archive) {
    for (const Record& record : report.archive->records()) {
      if (record.compressed) stored.deflated_at.push_back(record.data_offset);
    }
  }
  return stored;
}

std::string swap_words(std::string bytes, size_t word_size) {
  for (size_t at = 0; at < bytes.size(); at += word_size) {
    std::ranges::reverse(std::span(&bytes[at], std::min(word_size, bytes.size() - at)));
  }
  return bytes;
}

}  // namespace ptspec::runner
