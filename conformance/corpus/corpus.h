#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/features/features.h"
#include "reference/torch/tensors.h"

// The golden corpus, as its manifest lists it. corpus/README.md has the format.
namespace ptspec::corpus {

inline constexpr int kVersion = 1;

// The release of a case, or of a baseline, that names none.
inline constexpr std::string_view kFirstRelease = "0.1.0";

enum class Expect : uint8_t {
  Valid,    // Must be read.
  Invalid,  // Must be refused.
  Either,   // May be refused, but never misread.
};

std::string_view to_string(Expect expect);

using tags::Tier;
using tags::to_string;
using FeatureTag = tags::Tag;

// A row of the adapter protocol.
struct ExpectedTensor {
  Path path;
  std::string dtype;
  Dims shape;
  std::string sha256;
  std::optional<std::string> hex;  // The same bytes, unless they are many.
};

// The part of a case that only its own JSON file holds.
struct Answer {
  std::vector<ExpectedTensor> tensors;  // None for an invalid case.
  std::string description;              // For description::parse. Empty when the case has none.
  // The further rows for what is inside objects. No path is in both lists.
  std::vector<ExpectedTensor> object_tensors;
  // Of an on-demand case: the offset and the hex digits of each part of its file that is not zeros.
  std::vector<std::pair<uint64_t, std::string>> extents;
};

// What a user's case was made from, and so how to make it again.
struct Source {
  enum class Kind : uint8_t {
    File,        // A checkpoint that was added as it is.
    Expression,  // The case's `expression`.
    Script,      // An entry of the dict `cases` in a Python file.
    Random,
  };
  Kind kind = Kind::File;

  // For the two that torch saves.
  int protocol = 2;
  bool legacy = false;
  std::string script;  // Its name in the corpus's folder sources/.
  std::string key;

  // For a random one: the options of `corpus random`, and its place in the series.
  uint64_t seed = 0;
  uint64_t index = 0;
  std::vector<std::string> features;
  std::vector<std::string> without;
  std::string profile;
};

// What an export says about one implementation, so that its own tests need no baseline.
struct Marks {
  std::vector<std::string> unsupported;  // Features of the case that it declares it lacks.
  std::string known_failure;             // The baseline's verdict, or "any". Empty if not listed.
  bool newer_than_baseline = false;
};

// Of a case that comes in several sizes: what it has many of, and how many.
struct Series {
  std::string name;  // "memo-entries"
  uint64_t count = 0;
};

struct Case {
  std::string id;  // "valid/view/offset"
  Expect expect = Expect::Valid;
  Tier tier = Tier::Core;
  std::vector<std::string> features;
  std::vector<std::string> rules;  // An invalid case is rejected under the first.
  std::string catches;             // The bug, in one line.
  // Python statements, of which the last is the saved object. They run after `preamble`. A damaged
  // file gives the object that it was made from, if there is one.
  std::string expression;
  std::string fault;       // What is wrong with the file; empty for a valid one.
  std::string provenance;  // Who wrote the file, and what was done to it afterwards.

  bool canonical = false;     // Writing the description gives exactly the file.
  bool torch_loads = false;   // Measured: torch.load(weights_only=False) raises no error.
  bool weights_only = false;  // Measured: nor does it with weights_only=True.

  std::filesystem::path file;  // NAME.pt
  std::filesystem::path json;  // NAME.json
  uint64_t size = 0;           // Of the file.
  std::string sha256;
  std::string json_sha256;

  std::string added = std::string(kFirstRelease);  // The release of ptspec that added the case.
  // The id of the nearest valid case without this one's feature or fault. It is empty for the
  // plainest case and in a corpus of 0.1.0, and an export may have left that case out.
  std::string control;

  std::optional<Series> series;
  std::optional<Source> source;  // Absent for ptspec's own cases.
  Marks marks;

  bool has_feature(std::string_view name) const;
  bool cites(std::string_view rule) const;
  Answer read_answer() const;
};

struct Corpus {
  std::filesystem::path folder;
  std::string torch;     // The release that generates it: "2.14.1".
  std::string preamble;  // The imports that the expressions need.
  std::vector<FeatureTag> features;
  std::vector<Case> cases;      // Sorted by id.
  std::vector<Case> on_demand;  // Too large to keep, so their files do not exist; see on_demand.h.

  // Each gives null for an unknown name.
  const Case* find(std::string_view id) const;
  const FeatureTag* find_feature(std::string_view name) const;

  // The cases that match any of the patterns, or all when there is none. A pattern is tier:NAME,
  // feature:NAME, rule:NAME, or a glob for an id or a folder, whose first part may be left out.
  // Throws Error::usage for a pattern that matches nothing.
  std::vector<const Case*> select(const std::vector<std::string>& patterns) const;
};

bool matches(const Case& item, std::string_view pattern);

// $PTSPEC_CORPUS; else ../share/ptspec/corpus from the executable; else the source tree's.
std::filesystem::path find_folder();

// Reads the manifest alone. Each throws Error.
Corpus open(const std::filesystem::path& folder);
Corpus open();

}  // namespace ptspec::corpus
