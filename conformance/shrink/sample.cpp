#include "conformance/shrink/sample.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "reference/io/file.h"
#include "reference/load.h"
#include "reference/object/walk.h"
#include "reference/save.h"
#include "reference/support/text.h"
#include "reference/torch/byte_order.h"
#include "reference/torch/dtype.h"
#include "reference/torch/release.h"

namespace ptspec::shrink {
namespace {

constexpr int kLegacyPickles = 5;

// The checkpoint whose plain save holds the data and the strings as the encoding stores them.
Checkpoint as_stored(const Sample& sample) {
  Checkpoint stored = sample.checkpoint;
  Graph& graph = stored.graph;
  const bool big_endian = sample.encoding.has(Quirk::BigEndian) &&
                          stored.profile.container == Container::Zip &&
                          has(stored.profile.torch, Feature::ByteOrderAndId);
  std::set<Ref> swapped;
  const auto swap = [&](Ref storage, DType dtype) {
    if (!big_endian || info(dtype).storage_class.empty() || !swapped.insert(storage).second) return;
    BlobPtr& data = graph.edit<Storage>(storage).data;
    data = swap_byte_order(data, dtype);
  };
  for (const Ref ref : reachable(graph, stored.root)) {
    if (const auto* tensor = graph.get_if<Tensor>(ref)) swap(tensor->storage, tensor->dtype);
    if (const auto* typed = graph.get_if<TypedStorage>(ref)) swap(typed->storage, typed->dtype);
    // Python 2 has one type for text and for data.
    if (graph.kind(ref) == Kind::Bytes && sample.encoding.has(Quirk::Python2Strings)) {
      graph.replace(ref, Str{graph.get<Bytes>(ref).data});
    }
  }
  return stored;
}

Sample sample_of(Checkpoint checkpoint, const LoadReport& report, const Blob& file) {
  Encoding encoding;
  encoding.note_if(Quirk::BigEndian, report.big_endian);
  detect_spelling(report, encoding);
  if (report.archive) detect_zip_layout(checkpoint, *report.archive, file, encoding);
  checkpoint.omission = {};
  // It would not follow the changes to the call that it was derived from.
  for (const Ref ref : reachable(checkpoint.graph, checkpoint.root)) {
    if (checkpoint.graph.kind(ref) == Kind::Object)
      checkpoint.graph.edit<Object>(ref).as_tensor = {};
  }
  return {std::move(checkpoint), std::move(encoding)};
}

}  // namespace

Sample load_sample(const BlobPtr& file) {
  LoadReport report;
  Checkpoint checkpoint = load(file, {.report = &report});
  return sample_of(std::move(checkpoint), report, *file);
}

Sample load_sample(const std::filesystem::path& path) {
  return about_file(path.string(), [&] { return load_sample(open_checkpoint_file(path)); });
}

void write_sample(const Sample& sample, Sink& sink) {
  if (sample.encoding == Encoding{}) return save(sample.checkpoint, sink);
  std::string plain = save_to_string(as_stored(sample));
  const Profile& profile = sample.checkpoint.profile;
  if (profile.container == Container::Legacy) {
    return sink.write(with_spelling(std::move(plain), kLegacyPickles, sample.encoding));
  }
  const Input input = open_input(memory_blob(std::move(plain)), Repair::No);
  sink.write(with_zip_layout(input.archive.value(), profile, sample.encoding));
}

void write_sample(const Sample& sample, const std::filesystem::path& path) {
  OutputFile file(path);
  write_sample(sample, file);
  file.commit();
}

std::string sample_bytes(const Sample& sample) {
  StringSink sink;
  write_sample(sample, sink);
  return std::move(sink.bytes);
}

std::string save_options(const Sample& sample) {
  const Profile& profile = sample.checkpoint.profile;
  const Profile usual;
  std::vector<std::string> options;
  const auto add = [&](bool differs, std::string text) {
    if (differs) options.push_back(std::move(text));
  };
  add(profile.torch != usual.torch, "torch " + to_string(profile.torch));
  add(profile.host != usual.host, std::string(to_string(profile.host)));
  add(profile.container == Container::Legacy, "legacy");
  add(profile.pickle.protocol != 2, fmt::format("protocol {}", profile.pickle.protocol));
  add(profile.pickle.flavour == pickle::Flavour::Python, "pickle.py");
  add(profile.pickle.flavour == pickle::Flavour::Dill, "dill");
  add(profile.prefix.value_or("archive") != "archive",
      "top folder " + repr(profile.prefix.value_or("")));
  add(!profile.crc, "no CRCs");
  add(profile.alignment != usual.alignment, fmt::format("alignment {}", profile.alignment));
  add(profile.skip_data, "skip_data");
  add(profile.late_byteorder, "a late byteorder record");
  add(profile.sys_info != usual.sys_info, "another sys_info");
  std::ranges::move(sample.encoding.phrases(), std::back_inserter(options));
  return fmt::format("{}", fmt::join(options, ", "));
}

}  // namespace ptspec::shrink
