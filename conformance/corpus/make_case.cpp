#include "conformance/corpus/make_case.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "conformance/check/checker.h"
#include "conformance/corpus/manifest.h"
#include "conformance/description/description.h"
#include "conformance/support/sha256.h"
#include "reference/io/file.h"
#include "reference/load.h"
#include "reference/object/walk.h"
#include "reference/support/text.h"
#include "reference/torch/value_reader.h"
#include "reference/torch/values.h"

namespace ptspec::corpus {
namespace {

constexpr uint64_t kLongestHex = 2048;
constexpr uint64_t kLargestDescribed = uint64_t{256} * 1024;
// JSON parsers recurse, and Python's stops near 1,000 levels. An object takes up to three.
constexpr size_t kDeepestDescribed = 300;

ExpectedTensor values_of(const Graph& graph, const Tensor& tensor, StorageCache& cache) {
  ExpectedTensor row{.dtype = std::string(to_string(tensor.dtype)), .shape = tensor.size};
  if (logical_size(tensor) <= kLongestHex) row.hex.emplace();
  Sha256 digest;
  stream_values(
      graph, tensor,
      [&](std::string_view chunk) {
        digest.update(chunk);
        if (row.hex) *row.hex += to_hex(chunk);
      },
      &cache);
  row.sha256 = digest.hex_digest();
  return row;
}

bool comes_before(const FoundTensor& a, const FoundTensor& b) {
  const auto key = [](const PathElement& step) { return std::tie(step.is_integer, step.text); };
  return std::ranges::lexicographical_compare(a.path, b.path, {}, key, key);
}

Answer rows_of(const Checkpoint& checkpoint) {
  const ObjectTensors all = list_object_tensors(checkpoint.graph, checkpoint.root);
  // A tensor is read once, however many paths lead to it.
  std::map<const Tensor*, ExpectedTensor> values;
  std::vector<const Tensor*> distinct;
  for (const FoundTensor& found : all.rows) {
    if (values.try_emplace(found.dense).second) distinct.push_back(found.dense);
  }
  check_expansion(all.graph, distinct, checkpoint.file_bytes);
  StorageCache cache;
  for (const Tensor* tensor : distinct) values[tensor] = values_of(all.graph, *tensor, cache);

  std::vector<FoundTensor> plain = list_tensors(checkpoint.graph, checkpoint.root);
  std::ranges::sort(plain, comes_before);
  Answer answer;
  for (const FoundTensor& found : all.rows) {
    auto& rows = std::ranges::binary_search(plain, found, comes_before) ? answer.tensors
                                                                        : answer.object_tensors;
    rows.emplace_back(values.at(found.dense)).path = found.path;
  }
  return answer;
}

std::string checksum_of(const Blob& file) {
  Sha256 digest;
  file.stream([&](std::string_view chunk) { digest.update(chunk); });
  return digest.hex_digest();
}

// A file that is small may still inflate to storages that are not.
bool is_small(const Checkpoint& checkpoint, const Blob& file) {
  uint64_t bytes = 0;
  for (Ref ref{0}; ref.id < checkpoint.graph.size(); ++ref.id) {
    if (const auto* storage = checkpoint.graph.get_if<Storage>(ref)) bytes += storage->data->size();
  }
  return std::max(bytes, file.size()) <= kLargestDescribed;
}

void add_details(MadeCase& made, const Checkpoint& checkpoint, const BlobPtr& file) {
  const rules::Judgement judgement = rules::check(file);
  made.item.sha256 = checksum_of(*file);
  made.item.canonical = judgement.canonical;
  if (const std::optional<Finding>& failure = judgement.torch_load.failure) {
    made.item.torch_loads = false;
    made.item.fault = "torch.load fails on it: " + failure->message;
  }
  made.item.weights_only = judgement.weights_only;
  if (is_small(checkpoint, *file) && !checkpoint.omission &&
      nesting_of(checkpoint.graph, checkpoint.root) <= kDeepestDescribed) {
    made.answer.description = description::dump(checkpoint);
  }
}

}  // namespace

MadeCase case_of_file(const std::filesystem::path& file, std::string id, Detail detail) {
  return about_file(file.string(), [&] {
    const BlobPtr bytes = open_checkpoint_file(file);
    LoadReport report;
    const Checkpoint checkpoint = load(bytes, {.report = &report});
    const tags::Features features = tags::of_file(checkpoint, report, *bytes);
    MadeCase made{Case{.id = id,
                       .tier = tags::tier_of(features),
                       .features = {features.begin(), features.end()},
                       .torch_loads = true,
                       .file = file,
                       .size = bytes->size()},
                  rows_of(checkpoint)};
    verify_storages(checkpoint);
    if (detail == Detail::Whole) add_details(made, checkpoint, bytes);
    return made;
  });
}

MadeCase case_of_any_file(const std::filesystem::path& file, std::string id, Detail detail) {
  try {
    return case_of_file(file, id, detail);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Invalid || !std::filesystem::is_regular_file(file)) throw;
    const BlobPtr bytes = open_file(file);
    return {{.id = std::move(id),
             .expect = Expect::Invalid,
             .rules = {error.finding().rule},
             .fault = error.finding().message,
             .file = file,
             .size = bytes->size(),
             .sha256 = detail == Detail::Whole ? checksum_of(*bytes) : ""}};
  }
}

std::string id_for_name(std::string_view name) {
  constexpr size_t kLongest = 80;
  std::string id;
  char separator = 0;
  for (const char c : name.substr(0, kLongest)) {
    const char lower = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    if ((lower < 'a' || lower > 'z') && (c < '0' || c > '9')) {
      separator = separator == 0 && (c == '.' || c == '_') ? c : '-';
      continue;
    }
    if (const char pending = std::exchange(separator, 0); pending != 0 && !id.empty())
      id += pending;
    id += lower;
  }
  // Where letters were lost, a checksum keeps different names apart.
  const bool is_whole = !id.empty() && name.size() <= kLongest &&
                        std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; });
  return is_whole ? id : id + (id.empty() ? "" : "-") + sha256(name).substr(0, 6);
}

void write_case_json(MadeCase& made, const std::filesystem::path& json) {
  const std::string text = case_text(made);
  write_file(json, text);
  made.item.json = json;
  made.item.json_sha256 = sha256(text);
}

}  // namespace ptspec::corpus
