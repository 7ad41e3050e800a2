#include <algorithm>
#include <utility>

#include "reference/format/zip_checkpoint.h"
#include "reference/support/limits.h"
#include "reference/torch/release.h"
#include "reference/torch/torch_pickler.h"
#include "reference/zip/writer.h"

namespace ptspec {
namespace {

// The header before the pickle depends on its length, so a first run measures it. That run's bytes
// are kept while there are no more of them than tensors would write. A longer pickle is mostly long
// strings, which are quick to write again and costly to hold twice.
class FirstRun final : public Sink {
 public:
  explicit FirstRun(const Graph& graph) : most_kept_(limits::kMiB + kTensorBytes * graph.size()) {}

  void write(std::string_view bytes) override {
    size_ += bytes.size();
    is_kept() ? kept_.push_back(std::string(bytes)) : kept_.clear();
  }

  uint64_t size() const { return size_; }
  bool is_kept() const { return size_ <= most_kept_; }

  void move_to(Sink& sink) {
    for (const std::string& bytes : std::exchange(kept_, {})) sink.write(bytes);
  }

 private:
  static constexpr uint64_t kTensorBytes = 128;

  uint64_t most_kept_;
  uint64_t size_ = 0;
  std::vector<std::string> kept_;
};

void write_pickle(ZipWriter& zip, const Checkpoint& checkpoint, FirstRun& first) {
  const auto run = [&](Sink& sink, Observer* observer) {
    TorchPickler(checkpoint, sink, observer).dump_checkpoint();
  };
  NullSink nowhere;
  zip.write_record(
      "data.pkl", first.size(),
      [&](Sink& sink) { first.is_kept() ? first.move_to(sink) : run(sink, nullptr); },
      [&](Observer& observer) { run(nowhere, &observer); });
}

void write_storages(ZipWriter& zip, const Profile& profile, std::vector<SavedStorage> storages) {
  // Sorting the keys as text puts 10 before 2.
  if (!has(profile.torch, Feature::FormatVersion))
    std::ranges::sort(storages, {}, &SavedStorage::key);
  for (const SavedStorage& storage : storages) {
    if (profile.skip_data) {
      zip.write_record_metadata("data/" + storage.key, storage.data->size());
    } else {
      zip.write_record("data/" + storage.key, *storage.data);
    }
  }
}

}  // namespace

std::string prefix_for(std::string_view path, Version torch) {
  const bool ascii = std::ranges::all_of(path, [](unsigned char c) { return c < 0x80; });
  // In both cases torch opens the file itself and hands the writer only a stream.
  const bool as_stream =
      has(torch, Feature::VersionThreeLast) && !has(torch, Feature::PrefixFromPath);
  if (as_stream || (has(torch, Feature::AsciiPrefix) && !ascii)) return "archive";
  const std::string name(path.substr(path.find_last_of("/\\") + 1));
  std::string stem = name.substr(0, name.rfind('.'));
  if (!stem.empty()) return stem;
  throw Error::unsaveable("zip.prefix",
                          "torch takes the archive's top folder from the file's name, "
                          "and this name has nothing before its extension");
}

void save_zip(const Checkpoint& checkpoint, const std::string& prefix, Sink& sink,
              Observer* observer) {
  const Profile& profile = checkpoint.profile;
  const auto since = [&](Feature feature) { return has(profile.torch, feature); };

  // Whatever torch refuses, it refuses here, before the first byte is written.
  FirstRun pickle(checkpoint.graph);
  std::vector<SavedStorage> storages = TorchPickler(checkpoint, pickle, nullptr).dump_checkpoint();

  ZipWriter zip(sink, {prefix, profile.alignment, profile.crc, profile.host}, observer);
  if (!since(Feature::VersionThreeLast)) {
    zip.write_record("version", since(Feature::VersionTwo) ? "2\n" : "1\n");
  }
  write_pickle(zip, checkpoint, pickle);
  if (since(Feature::FormatVersion)) {
    zip.write_record(".format_version", "1");
    zip.write_record(".storage_alignment", std::to_string(profile.alignment));
  }
  if (since(Feature::ByteOrderAndId) && !profile.late_byteorder)
    zip.write_record("byteorder", "little");
  write_storages(zip, profile, std::move(storages));
  if (since(Feature::VersionThreeLast)) zip.write_record("version", "3\n");
  if (profile.late_byteorder) zip.write_record("byteorder", "little");
  if (since(Feature::ByteOrderAndId))
    zip.write_record(".data/serialization_id", zip.serialization_id());
  zip.write_end_of_file();
}

}  // namespace ptspec
