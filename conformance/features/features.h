#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

// What a file needs of a reader, as tags from a closed vocabulary. An implementation may declare
// that it lacks one, and is then excused from refusing the files that have it.
namespace ptspec {

class Blob;
struct Checkpoint;
struct LoadReport;

namespace tags {

enum class Tier : uint8_t { Core, Extended, Exotic };

std::string_view to_string(Tier tier);
std::optional<Tier> tier_named(std::string_view name);

struct Tag {
  std::string name;
  Tier tier = Tier::Core;  // No file that has the feature is in a lower tier.
  std::string meaning;
};

std::span<const Tag> vocabulary();
const Tag* find_tag(std::string_view name);  // Null for an unknown name.

using Features = std::set<std::string, std::less<>>;

// The highest tier among them. Throws Error::usage for a name outside the vocabulary.
Tier tier_of(const Features& features);

// Those of the file that saving `checkpoint` writes.
Features of_checkpoint(const Checkpoint& checkpoint);

// Those of `file`, from which load() made the other two. Reads its pickle and its ZIP headers, and
// no storage.
Features of_file(const Checkpoint& checkpoint, const LoadReport& report, const Blob& file);

}  // namespace tags
}  // namespace ptspec
