#include "conformance/check/departures.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "conformance/trace/locate.h"
#include "reference/support/text.h"

namespace ptspec::rules {
namespace {

constexpr std::string_view kIdRecord = ".data/serialization_id";

std::string rule_of_record(std::string_view name) {
  if (name == "version") return "record.version";
  if (name == "byteorder") return "record.byteorder";
  if (name == ".format_version") return "record.format-version";
  if (name == ".storage_alignment") return "record.storage-alignment";
  return name == kIdRecord ? "record.serialization-id" : "storage.keys";
}

std::string rule_of_field(const trace::Difference& difference) {
  if (difference.kind == WriteKind::Zip64 || difference.part == StepKind::Zip64End)
    return "zip.zip64";
  const bool pads =
      difference.kind == WriteKind::Length && difference.part == StepKind::LocalHeader;
  if (pads || difference.kind == WriteKind::Padding) return "zip.alignment";
  const bool zero = difference.theirs.find_first_not_of('\0') == std::string::npos;
  return difference.kind == WriteKind::Crc && zero ? "zip.crc" : "zip.headers";
}

class DepartureFinder {
 public:
  DepartureFinder(const Checkpoint& checkpoint, const LoadReport& report,
                  std::vector<Finding>& findings)
      : checkpoint_(checkpoint),
        report_(report),
        expected_(checkpoint, report.archive ? report.pickle->size() : 0),
        findings_(findings) {}

  void find_in(const Blob& file) {
    if (std::optional<Finding> finding = pickle_departure(expected_, report_)) {
      same_keys_ = false;
      add(std::move(*finding));
    }
    if (report_.archive) {
      compare_names(*report_.archive);
      compare_contents(*report_.archive);
    }
    if (const auto difference = trace::first_difference(checkpoint_, file)) explain(*difference);
  }

  // The rule that the writer was following at `difference`, where find_in() names all the others
  // too.
  std::string rule_at(const trace::Difference& difference) {
    const std::optional<Finding> in_pickle = pickle_departure(expected_, report_);
    const bool legacy = checkpoint_.profile.container == Container::Legacy;
    if (legacy == report_.archive.has_value()) return "file.kind";
    if (legacy) return in_pickle ? in_pickle->rule : "legacy.data";
    if (difference.part == StepKind::Record) {
      if (difference.record == "data.pkl" && in_pickle) return in_pickle->rule;
      return difference.record.starts_with("data/") ? "storage.size"
                                                    : rule_of_record(difference.record);
    }
    if (difference.kind != WriteKind::Name && difference.kind != WriteKind::Length) {
      return rule_of_field(difference);
    }
    if (report_.archive->prefix() != checkpoint_.profile.prefix.value_or("archive"))
      return "zip.prefix";
    const auto& records = report_.archive->records();
    const auto after =
        std::ranges::upper_bound(records, difference.offset, {}, &Record::header_offset);
    const bool is_other = difference.part == StepKind::LocalHeader && after != records.begin() &&
                          (after - 1)->name != difference.record;
    return is_other ? "record.order" : rule_of_field(difference);
  }

 private:
  void add(Finding finding) {
    if (std::ranges::find(findings_, finding.rule, &Finding::rule) != findings_.end()) return;
    findings_.push_back(std::move(finding));
  }

  bool can_judge(std::string_view name) const { return same_keys_ || !name.starts_with("data/"); }

  void compare_names(const Archive& archive) {
    std::vector<const Record*> wanted;
    for (const std::string& name : expected_.record_names()) {
      if (!can_judge(name)) continue;
      const Record* record = archive.find(name);
      if (record == nullptr) {
        add({rule_of_record(name), fmt::format("there is no record {}", repr(name))});
        continue;
      }
      wanted.push_back(record);
      if (record->name == name) continue;
      add({"zip.unique-names",
           fmt::format("record {} is spelt {}", repr(name), repr(record->name)),
           {record->header_offset}});
    }
    find_extra(archive, {wanted.begin(), wanted.end()});
    // The records lie in file order, so their addresses compare as their places do.
    if (const auto early = std::ranges::is_sorted_until(wanted); early != wanted.end()) {
      add({"record.order",
           fmt::format("record {} comes before {}, and torch writes it after", repr((*early)->name),
                       repr((*(early - 1))->name)),
           {(*early)->header_offset}});
    }
  }

  void find_extra(const Archive& archive, const std::unordered_set<const Record*>& expected) {
    for (const Record& record : archive.records()) {
      if (expected.contains(&record) || !can_judge(record.name)) continue;
      return add({"record.extra",
                  fmt::format("torch would not write the record {}", repr(record.name)),
                  {record.header_offset}});
    }
  }

  void compare_contents(const Archive& archive) {
    for (const auto& [name, ours] : expected_.small_records()) {
      if (name != kIdRecord) compare_content(archive.find(name), name, ours);
    }
  }

  void compare_content(const Record* record, std::string_view name, const std::string& ours) {
    if (record == nullptr) return;
    constexpr uint64_t kEnoughToDiffer = 100;
    const std::string theirs =
        record->data->read(0, std::min(record->data->size(), kEnoughToDiffer));
    if (theirs == ours) return;
    if (name == "byteorder" && report_.big_endian) {
      return add({"record.byteorder",
                  "the file is big-endian, and only little-endian files are canonical",
                  {record->data_offset},
                  "`ptspec rewrite` converts it to little-endian",
                  ""});
    }
    add({rule_of_record(name),
         fmt::format("record {} holds {} where torch writes {}", repr(name), repr(theirs),
                     repr(ours)),
         {record->data_offset}});
  }

  // Whatever was found so far shifts the bytes after it, and changes names, CRCs and the id. Only
  // a field that none of that reaches is a departure of its own.
  void explain(const trace::Difference& difference) {
    if (!findings_.empty() && difference.kind != WriteKind::Stamp) return;
    if (report_.archive && difference.kind == WriteKind::Data) {
      const auto id = expected_.small_records().find(std::string(kIdRecord));
      if (id != expected_.small_records().end()) {
        compare_content(report_.archive->find(kIdRecord), kIdRecord, id->second);
      }
      if (!findings_.empty()) return;
    }
    add({report_.archive ? rule_of_field(difference) : "legacy.data",
         trace::describe(difference),
         {difference.offset}});
  }

  const Checkpoint& checkpoint_;
  const LoadReport& report_;
  ExpectedFile expected_;
  std::vector<Finding>& findings_;
  bool same_keys_ = true;  // Known only when the pickles are the same.
};

}  // namespace

void find_departures(const Checkpoint& checkpoint, const Blob& file, const LoadReport& report,
                     std::vector<Finding>& findings) {
  DepartureFinder(checkpoint, report, findings).find_in(file);
}

std::optional<Departure> first_departure(const Checkpoint& checkpoint, const BlobPtr& file) {
  const auto difference = trace::first_difference(checkpoint, *file);
  if (!difference) return std::nullopt;
  LoadReport report;
  load(file, {.report = &report});
  std::vector<Finding> none;
  const Rule& rule = *find(DepartureFinder(checkpoint, report, none).rule_at(*difference));
  return Departure{*difference, &rule, &rule.clause_for(Subject::CanonicalWriter)};
}

}  // namespace ptspec::rules
