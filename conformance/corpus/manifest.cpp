// Reading the JSON files of a corpus. manifest_text.cpp writes them.

#include "conformance/corpus/manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::corpus {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 3> kExpectNames = {"valid", "invalid", "either"};

template <class Enum, size_t N>
Enum enumerator(const std::array<std::string_view, N>& names, const std::string& name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) throw std::runtime_error("did not expect " + repr(name));
  return static_cast<Enum>(found - names.begin());
}

Tier tier_from(const std::string& name) {
  if (const std::optional<Tier> tier = tags::tier_named(name)) return *tier;
  throw std::runtime_error("did not expect " + repr(name));
}

// Gives what `convert` makes of a JSON file of the corpus, and names the file in any error.
template <class Convert>
auto read_versioned(const std::filesystem::path& path, Convert convert) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error::io(fmt::format("cannot read {}: {}", path.string(), strerror(errno)));
  std::ostringstream text;
  text << file.rdbuf();
  try {
    const Json json = Json::parse(text.str());
    const int version = json.at("version");
    if (version <= kVersion) return convert(json);
    throw std::runtime_error(fmt::format(
        "it has version {}, and this ptspec reads up to {}; use a newer one", version, kVersion));
  } catch (const std::exception& error) {
    throw Error::io(fmt::format("cannot use {}: {}", path.string(), printable(error.what())));
  }
}

// An id becomes a path, here and in an export, so it must not be able to leave the folder.
std::string checked_id(const std::string& id) {
  const bool plain =
      id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_/.") == std::string::npos;
  if (plain && !id.empty() && !id.starts_with('/') && id.find("..") == std::string::npos) return id;
  throw std::runtime_error(repr(id) + " is not a case id");
}

std::optional<Source> source_from(const Json& entry) {
  if (!entry.contains("source")) return std::nullopt;
  const Json& json = entry.at("source");
  return Source{.kind = enumerator<Source::Kind>(kSourceKindNames, json.at("kind")),
                .protocol = json.value("protocol", 2),
                .legacy = json.value("legacy", false),
                .script = json.contains("script") ? checked_id(json.at("script")) : "",
                .key = json.value("key", ""),
                .seed = json.value("seed", uint64_t{0}),
                .index = json.value("index", uint64_t{0}),
                .features = json.value("features", Json::array()),
                .without = json.value("without", Json::array()),
                .profile = json.value("profile", "")};
}

std::optional<Series> series_from(const Json& entry) {
  if (!entry.contains("series")) return std::nullopt;
  return Series{entry.at("series").at("name"), entry.at("series").at("count")};
}

Case case_from(const Json& json, const std::filesystem::path& folder) {
  const std::string id = checked_id(json.at("id"));
  return {.id = id,
          .expect = enumerator<Expect>(kExpectNames, json.at("expect")),
          .tier = tier_from(json.at("tier")),
          .features = json.at("features"),
          .rules = json.at("rules"),
          .catches = json.at("catches"),
          .expression = json.value("expression", ""),
          .fault = json.value("fault", ""),
          .provenance = json.at("provenance"),
          .canonical = json.at("canonical"),
          .torch_loads = json.at("torch_loads"),
          .weights_only = json.at("weights_only"),
          .file = folder / (id + ".pt"),
          .json = folder / (id + ".json"),
          .size = json.at("size"),
          .sha256 = json.at("sha256"),
          .json_sha256 = json.value("json_sha256", ""),
          .added = json.value("added", std::string(kFirstRelease)),
          .control = json.value("control", ""),
          .series = series_from(json),
          .source = source_from(json),
          .marks = {json.value("unsupported", Json::array()), json.value("known_failure", ""),
                    json.value("newer_than_baseline", false)}};
}

ExpectedTensor tensor_from(const Json& json) {
  ExpectedTensor tensor{
      .dtype = json.at("dtype"), .shape = json.at("shape"), .sha256 = json.at("sha256")};
  for (const Json& step : json.at("path")) {
    const Json& text = step.is_object() ? step.at("int") : step;
    tensor.path.push_back({text.is_string()         ? text.get<std::string>()
                           : text.is_number_float() ? fmt::format("{:.0f}", text.get<double>())
                                                    : text.dump(),
                           !step.is_string()});
  }
  if (json.contains("hex")) tensor.hex = json.at("hex").get<std::string>();
  return tensor;
}

Answer answer_from(const Json& all) {
  Answer answer;
  for (const Json& row : all.at("tensors")) answer.tensors.push_back(tensor_from(row));
  for (const Json& row : all.value("object_tensors", Json::array())) {
    answer.object_tensors.push_back(tensor_from(row));
  }
  for (const Json& extent : all.value("extents", Json::array())) {
    answer.extents.emplace_back(extent.at("offset"), extent.at("hex"));
  }
  if (!all.at("description").is_null()) {
    answer.description = all.at("description").dump(-1, ' ', true);
  }
  return answer;
}

}  // namespace

std::string_view to_string(Expect expect) { return kExpectNames.at(static_cast<size_t>(expect)); }

Answer Case::read_answer() const { return read_versioned(json, answer_from); }

MadeCase read_case(const std::filesystem::path& path) {
  MadeCase made = read_versioned(
      path, [](const Json& all) { return MadeCase{case_from(all, {}), answer_from(all)}; });
  made.item.json = path;
  made.item.file = std::filesystem::path(path).replace_extension(".pt");
  return made;
}

Corpus open(const std::filesystem::path& folder) {
  return read_versioned(folder / "manifest.json", [&](const Json& json) {
    Corpus corpus{.folder = folder, .torch = json.at("torch"), .preamble = json.at("preamble")};
    for (const Json& tag : json.at("features")) {
      corpus.features.push_back({tag.at("name"), tier_from(tag.at("tier")), tag.at("meaning")});
    }
    for (const Json& item : json.at("cases")) corpus.cases.push_back(case_from(item, folder));
    for (const Json& item : json.at("on_demand")) {
      Case& added = corpus.on_demand.emplace_back(case_from(item, folder));
      added.json = folder / "on-demand" / added.json.filename();
    }
    return corpus;
  });
}

Corpus open() { return open(find_folder()); }

}  // namespace ptspec::corpus
