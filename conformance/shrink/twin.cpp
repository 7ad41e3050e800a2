#include "conformance/shrink/twin.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <set>
#include <string>

#include "conformance/shrink/miniature.h"
#include "conformance/shrink/passes.h"
#include "conformance/shrink/slots.h"
#include "reference/load.h"
#include "reference/pickle/scanner.h"
#include "reference/support/text.h"

namespace ptspec::shrink {
namespace {

constexpr size_t kMostTwinTries = 5'000;

// What a reader must know to read a file.
struct Demands {
  tags::Features features;
  std::set<pickle::Op> opcodes;
  std::set<std::string> globals;
};

// Only a large number, text or memo needs these.
bool comes_with_size(pickle::Op op) {
  using enum pickle::Op;
  constexpr std::array kWide = {BININT,     BININT2,     BINBYTES,    BINSTRING,
                                BINUNICODE, LONG_BINGET, LONG_BINPUT, LONG4};
  return std::ranges::count(kWide, op) != 0;
}

Demands demands_of(const BlobPtr& file) {
  LoadReport report;
  const Checkpoint loaded = load(file, {.report = &report});
  Demands demands{tags::of_file(loaded, report, *file)};
  pickle::Scanner scanner(*report.pickle, report.pickle_start);
  for (pickle::Op op = scanner.next().op; op != pickle::Op::STOP; op = scanner.next().op) {
    if (!comes_with_size(op)) demands.opcodes.insert(op);
  }
  for (const Slot& slot : slots_of(loaded)) {
    const auto* global = loaded.graph.get_if<Global>(slot.value);
    if (global != nullptr && is_library_global(*global)) {
      demands.globals.insert(global->module + '.' + global->name);
    }
  }
  return demands;
}

}  // namespace

Twin neutral_twin(const BlobPtr& file) {
  Sample sample = load_sample(file);
  miniaturise(sample.checkpoint);
  hide_all_secrets(sample);
  const Demands wanted = demands_of(memory_blob(sample_bytes(sample)));
  const auto is_saved_alike = [profile = sample.checkpoint.profile,
                               quirks = sample.encoding.quirks.size()](const Sample& other) {
    Profile others = other.checkpoint.profile;
    others.prefix = profile.prefix;
    return others == profile && other.encoding.quirks.size() == quirks;
  };
  uint64_t smallest = UINT64_MAX;
  const auto demands_as_much = [&](const Sample& other) {
    const BlobPtr bytes = memory_blob(sample_bytes(other));
    if (bytes->size() > smallest) return Trial::Differs;
    const Demands demands = demands_of(bytes);
    const bool holds = demands.features == wanted.features &&
                       std::ranges::includes(demands.opcodes, wanted.opcodes) &&
                       std::ranges::includes(demands.globals, wanted.globals);
    if (holds) smallest = bytes->size();
    return holds ? Trial::Fails : Trial::Differs;
  };
  const Options options{.most_tries = kMostTwinTries, .admits = is_saved_alike, .exhaustive = true};
  Twin twin{shrink(std::move(sample), demands_as_much, options).least, wanted.features};
  std::ranges::set_difference(demands_of(file).features, twin.features,
                              std::inserter(twin.lost, twin.lost.end()));
  return twin;
}

std::string twin_report(const Twin& twin) {
  std::string text = fmt::format("\nIt has these features: {}.\n", fmt::join(twin.features, ", "));
  if (!twin.lost.empty())
    text += fmt::format("It could not keep these: {}.\n", fmt::join(twin.lost, ", "));
  return text +
         privacy_report(twin.sample,
                        "These could not be anonymised. Read them before you post the files:");
}

std::string privacy_report(const Sample& sample, std::string_view heading) {
  const std::vector<std::string> parts = private_parts(sample);
  if (parts.empty()) return "\nNo name, number or data of your file is left in them.\n";
  std::string text = fmt::format("\n{}\n", heading);
  for (const std::string& part : parts) text += fmt::format("    {}\n", printable(part));
  return text;
}

}  // namespace ptspec::shrink
