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
  const auto mentions = [&](std::string_view word) {
    return difference.field.find(word) != std::string::npos;
  };
  if (mentions("zip64") || difference.step.find("zip64") != std::string::npos) return "zip.zip64";
  if (mentions("padding")) return "zip.alignment";
  const bool zero = difference.theirs.find_first_not_of('\0') == std::string::npos;
  return mentions("crc") && zero ? "zip.crc" : "zip.headers";
}

class DepartureFinder {
 public:
  DepartureFinder(const Checkpoint& checkpoint, const LoadReport& report,
                  std::vector<Finding>& findings)
      : checkpoint_(checkpoint), report_(report), outline_(checkpoint), findings_(findings) {}

  void find_in(const Blob& file) {
    if (std::optional<Finding> finding = pickle_departure(outline_, report_)) {
      same_keys_ = false;
      add(std::move(*finding));
    }
    if (report_.archive) {
      compare_names(*report_.archive);
      compare_contents(*report_.archive);
    }
    if (const auto difference = trace::first_difference(checkpoint_, file)) explain(*difference);
  }

 private:
  void add(Finding finding) {
    if (std::ranges::find(findings_, finding.rule, &Finding::rule) != findings_.end()) return;
    findings_.push_back(std::move(finding));
  }

  bool can_judge(std::string_view name) const { return same_keys_ || !name.starts_with("data/"); }

  void compare_names(const Archive& archive) {
    std::vector<const Record*> expected;
    for (const std::string& name : outline_.record_names()) {
      if (!can_judge(name)) continue;
      const Record* record = archive.find(name);
      if (record == nullptr) {
        add({rule_of_record(name), fmt::format("there is no record {}", repr(name))});
        continue;
      }
      expected.push_back(record);
      if (record->name == name) continue;
      add({"zip.unique-names",
           fmt::format("record {} is spelt {}", repr(name), repr(record->name)),
           {record->header_offset}});
    }
    find_extra(archive, {expected.begin(), expected.end()});
    // The records lie in file order, so their addresses compare as their places do.
    if (const auto early = std::ranges::is_sorted_until(expected); early != expected.end()) {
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
    for (const auto& [name, ours] : outline_.small_records()) {
      if (name != kIdRecord) compare_content(archive.find(name), name, ours);
    }
  }

  void compare_content(const Record* record, std::string_view name, const std::string& ours) {
    if (record == nullptr) return;
    constexpr uint64_t kEnoughToDiffer = 100;
    const std::string theirs =
        record->data->read(0, std::min(record->data->size(), kEnoughToDiffer));
    if (theirs == ours) return;
    add({rule_of_record(name),
         fmt::format("record {} holds {} where torch writes {}", repr(name), repr(theirs),
                     repr(ours)),
         {record->data_offset}});
  }

  // Whatever was found so far shifts the bytes after it, and changes names, CRCs and the id. Only
  // a field that none of that reaches is a departure of its own.
  void explain(const trace::Difference& difference) {
    const bool fixed = difference.field == "version needed" || difference.field == "time" ||
                       difference.field == "date" || difference.field == "version made by";
    if (!findings_.empty() && !fixed) return;
    if (report_.archive && difference.field == "data") {
      const auto id = outline_.small_records().find(std::string(kIdRecord));
      if (id != outline_.small_records().end()) {
        compare_content(report_.archive->find(kIdRecord), kIdRecord, id->second);
      }
      if (!findings_.empty()) return;
    }
    add({report_.archive ? rule_of_field(difference) : "legacy.data",
         trace::to_string(difference),
         {difference.offset}});
  }

  const Checkpoint& checkpoint_;
  const LoadReport& report_;
  Outline outline_;
  std::vector<Finding>& findings_;
  bool same_keys_ = true;  // Known only when the pickles are the same.
};

}  // namespace

void find_departures(const Checkpoint& checkpoint, const Blob& file, const LoadReport& report,
                     std::vector<Finding>& findings) {
  DepartureFinder(checkpoint, report, findings).find_in(file);
}

}  // namespace ptspec::rules
