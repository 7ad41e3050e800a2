#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "conformance/corpus/corpus.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::corpus {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 3> kExpectNames = {"valid", "invalid", "either"};
constexpr std::array<std::string_view, 3> kTierNames = {"core", "extended", "exotic"};

template <class Enum>
Enum enumerator(const std::array<std::string_view, 3>& names, const std::string& name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) throw std::runtime_error("did not expect " + repr(name));
  return static_cast<Enum>(found - names.begin());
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

Case case_from(const Json& json, const std::filesystem::path& folder) {
  const std::string id = checked_id(json.at("id"));
  return {.id = id,
          .expect = enumerator<Expect>(kExpectNames, json.at("expect")),
          .tier = enumerator<Tier>(kTierNames, json.at("tier")),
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
          .json_sha256 = json.at("json_sha256"),
          .added = json.value("added", std::string(kFirstRelease)),
          .control = json.value("control", "")};
}

ExpectedTensor tensor_from(const Json& json) {
  ExpectedTensor tensor{
      .dtype = json.at("dtype"), .shape = json.at("shape"), .sha256 = json.at("sha256")};
  for (const Json& step : json.at("path")) {
    tensor.path.push_back(
        {step.is_string() ? step.get<std::string>() : step.dump(), !step.is_string()});
  }
  if (json.contains("hex")) tensor.hex = json.at("hex").get<std::string>();
  return tensor;
}

}  // namespace

std::string_view to_string(Expect expect) { return kExpectNames.at(static_cast<size_t>(expect)); }
std::string_view to_string(Tier tier) { return kTierNames.at(static_cast<size_t>(tier)); }

Answer Case::read_answer() const {
  return read_versioned(json, [](const Json& all) {
    Answer answer;
    for (const Json& row : all.at("tensors")) answer.tensors.push_back(tensor_from(row));
    for (const Json& row : all.value("object_tensors", Json::array())) {
      answer.object_tensors.push_back(tensor_from(row));
    }
    if (!all.at("description").is_null()) answer.description = all.at("description").dump();
    return answer;
  });
}

Corpus open(const std::filesystem::path& folder) {
  return read_versioned(folder / "manifest.json", [&](const Json& json) {
    Corpus corpus{.folder = folder, .torch = json.at("torch"), .preamble = json.at("preamble")};
    for (const Json& tag : json.at("features")) {
      corpus.features.push_back(
          {tag.at("name"), enumerator<Tier>(kTierNames, tag.at("tier")), tag.at("meaning")});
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
