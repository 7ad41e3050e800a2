#include "reference/format/detect_profile.h"

#include <algorithm>

#include "reference/format/small_records.h"
#include "reference/support/text.h"
#include "reference/torch/detect_release.h"
#include "reference/zip/serialization_id.h"

namespace ptspec {
namespace {

constexpr Version kLastForPython2{1, 4};
constexpr Version kLastForUnorderedDicts{1, 5};  // Python 3.5

void settle(Profile& profile, WriterEvidence& writer, const ReleaseEvidence& evidence,
            const pickle::DialectEvidence& dialect) {
  profile.torch = evidence.release();
  profile.pickle.protocol = dialect.protocol;
  profile.pickle.python = default_python(profile.torch);
  adjust(profile.pickle, dialect);

  writer.oldest = evidence.oldest();
  writer.newest = evidence.newest();
  writer.python2 |= dialect.python2;
  if (writer.python2) writer.newest = std::min(writer.newest, kLastForPython2);
}

void keep_addresses(Graph& graph, const PersistentLoader& loader) {
  for (const WantedStorage& wanted : loader.storages())
    graph.edit<Storage>(wanted.storage).key = wanted.key;
}

// Other ZIP tools may use a code page, but torch marks every name as UTF-8, and ends one at a NUL.
std::string writable_prefix(const std::string& prefix) {
  if (prefix.find('\0') != std::string::npos) return "archive";
  return is_utf8(prefix) ? prefix : latin1_to_utf8(prefix);
}

bool is_all_zeros(const Blob& blob) {
  bool zeros = true;
  blob.stream([&](std::string_view chunk) {
    zeros = zeros && chunk.find_first_not_of('\0') == chunk.npos;
  });
  return zeros;
}

// Saving with skip_data drops the bytes, so it is believed only if there are none to lose.
bool has_skipped_data(const Archive& archive, const PersistentLoader& loader, bool read_storages) {
  std::vector<const Record*> skipped;
  for (const WantedStorage& wanted : loader.storages()) {
    const Record* record = archive.find("data/" + wanted.key);
    if (record->crc != 0) return false;
    if (record->data->size() != 0) skipped.push_back(record);
  }
  return !skipped.empty() && std::ranges::all_of(skipped, [&](const Record* record) {
    return !read_storages || is_all_zeros(*record->data);
  });
}

void note_records(ReleaseEvidence& evidence, const Archive& archive) {
  const auto holds = [&](std::string_view name) { return archive.find(name) != nullptr; };
  evidence.with(Feature::Zip);
  const uint64_t version = read_version(archive);
  if (version_record(archive) == &archive.records().front() && version < 3) {
    evidence.without(Feature::VersionThreeLast);
    evidence.note(Feature::VersionTwo, version == 2);
  } else {
    evidence.with(Feature::VersionThreeLast);
  }
  evidence.note(Feature::ByteOrderAndId, holds("byteorder") || holds(".data/serialization_id"));
  evidence.note(Feature::FormatVersion, holds(".format_version") || holds(".storage_alignment"));
}

void note_storages(ReleaseEvidence& evidence, const std::deque<WantedStorage>& storages) {
  for (size_t i = 0; i < storages.size(); ++i) {
    if (storages[i].key != std::to_string(i)) evidence.without(Feature::CountedKeys);
    if (storages[i].second_dtype) evidence.without(Feature::OneDtypePerStorage);
  }
}

// Takes the order of a dict's keys, if they are the usual ones.
void read_order(const Graph& graph, const Dict& dict, std::vector<std::string>& order) {
  if (dict.entries.size() != order.size()) return;
  std::vector<std::string> keys;
  for (const Entry& entry : dict.entries) {
    if (const auto* key = graph.get_if<Str>(entry.key)) keys.push_back(key->text);
  }
  if (std::ranges::is_permutation(keys, order)) order = std::move(keys);
}

// torch.load ignores this pickle, so nothing in it is a fault.
SysInfo read_sys_info(const Graph& graph, Ref root) {
  SysInfo sys_info;
  const auto* dict = graph.get_if<Dict>(root);
  if (dict == nullptr) return sys_info;
  read_order(graph, *dict, sys_info.order);
  for (const Entry& entry : dict->entries) {
    if (const auto* sizes = graph.get_if<Dict>(entry.value))
      read_order(graph, *sizes, sys_info.size_order);
    if (entry.value == Graph::boolean(false)) sys_info.little_endian = false;
  }
  return sys_info;
}

}  // namespace

void detect_zip_profile(Checkpoint& checkpoint, LoadReport& report, const pickle::Unpickled& pickle,
                        const PersistentLoader& loader, bool read_storages) {
  const Archive& archive = *report.archive;
  Profile& profile = checkpoint.profile;
  profile.prefix = writable_prefix(archive.prefix());
  report.writer.host = detect_host(archive);
  profile.host = report.writer.host.value_or(Host::Linux);

  const uint64_t alignment = read_alignment(archive).value_or(0);
  if (alignment >= 1 && alignment <= kLargestAlignment) profile.alignment = alignment;
  const Record* version = archive.find("version");
  profile.late_byteorder = version != nullptr && archive.find("byteorder") == version + 1;
  profile.crc = archive.find("data.pkl")->crc != 0;
  profile.skip_data = profile.crc && has_skipped_data(archive, loader, read_storages);

  ReleaseEvidence evidence = detect_release(checkpoint.graph, pickle.history);
  note_records(evidence, archive);
  note_storages(evidence, loader.storages());
  if (!profile.crc) evidence.with(Feature::CrcOption);
  if (profile.skip_data) evidence.with(Feature::SkipData);
  settle(profile, report.writer, evidence, pickle.dialect);
  if (!has(profile.torch, Feature::CountedKeys)) {
    keep_addresses(checkpoint.graph, loader);
  } else if (!loader.storages().empty()) {
    report.writer.oldest = std::max(report.writer.oldest, since(Feature::CountedKeys));
  }
}

void detect_legacy_profile(Checkpoint& checkpoint, LoadReport& report,
                           const pickle::Unpickled& pickle, const PersistentLoader& loader,
                           const LegacyHeader& header) {
  Profile& profile = checkpoint.profile;
  profile.container = Container::Legacy;
  profile.sys_info = read_sys_info(header.graph, header.sys_info);
  for (const pickle::DialectEvidence& dialect : header.dialects) {
    adjust(profile.pickle, dialect);
    report.writer.python2 |= dialect.python2;
  }

  ReleaseEvidence evidence = detect_release(checkpoint.graph, pickle.history);
  if (loader.has_views()) evidence.without(Feature::NoStorageViews);
  settle(profile, report.writer, evidence, pickle.dialect);
  if (profile.sys_info.order != SysInfo().order ||
      profile.sys_info.size_order != SysInfo().size_order) {
    report.writer.newest = std::min(report.writer.newest, kLastForUnorderedDicts);
  }
  keep_addresses(checkpoint.graph, loader);
}

}  // namespace ptspec
