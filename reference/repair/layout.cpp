#include "reference/repair/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reference/repair/identify.h"
#include "reference/support/text.h"
#include "reference/zip/reader.h"

namespace ptspec {
namespace {

std::string_view last_component(std::string_view name) {
  const auto separator =
      std::find_if(name.rbegin(), name.rend(), [](char c) { return c == '/' || c == '\\'; });
  return name.substr(static_cast<size_t>(name.rend() - separator));
}

std::string_view folder_of(const Record& member) {
  const std::string_view name = member.name;
  return name.substr(0, name.size() - last_component(name).size());
}

auto folder_depth(const Record& member) {
  return std::count_if(member.name.begin(), member.name.end(),
                       [](char c) { return c == '/' || c == '\\'; });
}

// The members called `name` that lie least deep.
std::vector<const Record*> shallowest_named(const Members& members, std::string_view name) {
  std::vector<const Record*> found;
  for (const Record& member : members) {
    if (!same_record_name(last_component(member.name), name) || is_macos_metadata(member)) continue;
    if (!found.empty() && folder_depth(member) < folder_depth(*found[0])) found.clear();
    if (found.empty() || folder_depth(member) == folder_depth(*found[0])) found.push_back(&member);
  }
  return found;
}

// The records that show where a checkpoint's folder is: data.pkl, or for want of it another of
// torch's own, so that the reader can say what is missing.
std::vector<const Record*> find_landmarks(const Members& members) {
  for (const std::string_view name : {"data.pkl", "byteorder"}) {
    if (auto found = shallowest_named(members, name); !found.empty()) return found;
  }
  auto found = shallowest_named(members, "version");
  // Any project may have a file of this name, but only torch's holds a bare small number.
  std::erase_if(found,
                [](const Record* r) { return folder_depth(*r) != 1 || r->data->size() > 3; });
  return found;
}

// A storage is named by a number, and may hold any bytes.
bool is_named_checkpoint(const Record& member) {
  return last_component(member.name).find_first_not_of("0123456789") != std::string_view::npos &&
         is_checkpoint_file(member);
}

Place place_of(const Record& member) { return {.offset = member.header_offset}; }

void drop_macos_metadata(Members& members, RepairLog& log) {
  const auto found = std::find_if(members.begin(), members.end(), is_macos_metadata);
  if (found == members.end()) return;
  log.repair({"zip.prefix",
              "the archive has a second top folder, __MACOSX: it was unpacked, then compressed "
              "again by the macOS Finder",
              place_of(*found)});
  std::erase_if(members, is_macos_metadata);
}

// A backslash is an ordinary character, unless it stands where torch has a slash.
void turn_backslashes(Members& members, const Record& landmark, RepairLog& log) {
  const auto found = std::find_if(members.begin(), members.end(), [&](const Record& member) {
    return (&member == &landmark && folder_of(member).ends_with('\\')) ||
           member.name.find("/data\\") != std::string::npos;
  });
  if (found == members.end()) return;
  log.repair({"zip.prefix",
              "names such as " + repr(found->name) +
                  " have a backslash for a slash, as some Windows tools write them",
              place_of(*found)});
  for (Record& member : members) std::replace(member.name.begin(), member.name.end(), '\\', '/');
}

std::string choose_prefix(const Record& landmark, RepairLog& log) {
  std::string_view folder = folder_of(landmark);
  if (!folder.empty()) folder.remove_suffix(1);
  const std::string_view prefix = folder.substr(folder.rfind('/') + 1);
  if (prefix.empty()) {
    log.repair({"zip.prefix",
                "the records are in no top folder: the contents of the folder were zipped, and "
                "not the directory itself",
                place_of(landmark)});
    return "archive";
  }
  if (prefix.size() < folder.size()) {
    log.repair({"zip.prefix", "the records are in " + repr(folder) + ", not in a top folder",
                place_of(landmark)});
  }
  return std::string(prefix);
}

void move_to_top_folder(Members& members, const Record& landmark, const std::string& prefix,
                        RepairLog& log) {
  const std::string folder(folder_of(landmark));
  for (const Record& member : members) {
    if (member.name.starts_with(folder) || !is_named_checkpoint(member)) continue;
    throw two_checkpoints_error(landmark, member);
  }
  const auto stray = std::find_if(members.begin(), members.end(), [&](const Record& member) {
    const bool parent = member.name.ends_with('/') && folder.starts_with(member.name);
    return !member.name.starts_with(folder) && !parent;
  });
  if (stray != members.end()) {
    log.repair({"zip.prefix", repr(stray->name) + " lies outside the top folder " + repr(folder),
                place_of(*stray)});
  }
  std::erase_if(members, [&](const Record& member) {
    return !member.name.starts_with(folder) || member.name.ends_with('/');
  });
  for (Record& member : members) member.name.replace(0, folder.size(), prefix + '/');
}

}  // namespace

bool is_macos_metadata(const Record& member) {
  const std::string_view file = last_component(member.name);
  return member.name.starts_with("__MACOSX/") && (file.empty() || file.starts_with("._"));
}

// Any project may have a data.pkl. With no version beside it, a checkpoint file is the likelier
// aim.
bool has_checkpoint_records(const Members& members) {
  if (find_landmarks(members).empty()) return false;
  const auto is_version = [](const Record& member) {
    return same_record_name(last_component(member.name), "version");
  };
  return std::any_of(members.rbegin(), members.rend(), is_version) ||
         std::none_of(members.begin(), members.end(), is_named_checkpoint);
}

Archive arrange_records(Members members, RepairLog& log) {
  drop_macos_metadata(members, log);
  const std::vector<const Record*> landmarks = find_landmarks(members);
  const Record& landmark = *landmarks.at(0);
  for (const Record* other : landmarks) {
    if (folder_of(*other) == folder_of(landmark)) continue;
    throw Error::invalid("zip.prefix",
                         fmt::format("there are two checkpoints, in the folders {} and {}",
                                     repr(folder_of(landmark)), repr(folder_of(*other))),
                         place_of(*other), "unzip them, then give one folder to `ptspec rewrite`");
  }
  turn_backslashes(members, landmark, log);
  move_to_top_folder(members, landmark, choose_prefix(landmark, log), log);
  return zip::under_top_folder(std::move(members));
}

}  // namespace ptspec
