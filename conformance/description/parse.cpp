// The top level of a description.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "conformance/description/description.h"
#include "conformance/description/read_storage.h"
#include "conformance/description/reader.h"
#include "reference/io/file.h"
#include "reference/io/stack.h"
#include "reference/support/limits.h"

namespace ptspec::description {
namespace {

// Replaces `order` by the same keys in the order that `object` gives under `name`.
void read_order(const Json& object, std::string_view name, std::vector<std::string>& order) {
  const auto json = object.find(name);
  if (!json) return;
  std::vector<std::string> given;
  for (const Json& key : json->items()) given.push_back(key.string());
  if (!std::ranges::is_permutation(given, order)) {
    json->fail(fmt::format("expected {}, in any order", fmt::join(order, ", ")));
  }
  order = given;
}

Profile read_profile(const Json& top) {
  Profile profile;
  if (const auto json = top.find("profile")) {
    const std::string settings = json->string();
    profile = json->blame([&] { return parse_profile(settings); });
    json->blame([&] { validate(profile); });
  }
  if (const auto prefix = top.find("prefix")) {
    profile.prefix = prefix->raw_text();
    prefix->blame([&] { validate(profile); });
  }
  if (const auto sys_info = top.find("sys_info")) {
    sys_info->allow_only("order size_order little_endian");
    read_order(*sys_info, "order", profile.sys_info.order);
    read_order(*sys_info, "size_order", profile.sys_info.size_order);
    profile.sys_info.little_endian = sys_info->flag("little_endian", true);
  }
  return profile;
}

// Storages without data become holes. This many bytes of them reach every use of zip64.
constexpr uint64_t kSkipped = uint64_t{8} << 30U;

void read_storages(Reader& reader, const Json& table, std::optional<uint64_t> zeros_left) {
  for (const auto& [name, storage] : table.members()) {
    reader.name_storage(name.string(), reader.graph.add(read_storage(storage, zeros_left)));
  }
}

void read_global_entry(Reader& reader, const Json& entry, Ref ref) {
  const auto text = [&](std::string_view key, std::initializer_list<Kind> kinds) {
    const auto json = entry.find(key);
    return json ? reader.value(*json, kinds, "a string") : Ref{};
  };
  const auto name = [&](std::string_view key, const std::string& expected) {
    const Ref str = text(key, {Kind::Str});
    if (str && reader.graph.get<Str>(str).text != expected) {
      entry.at(key).fail("this string must have the text that \"global\" gives");
    }
    return str;
  };
  Global global = reader.graph.get<Global>(ref);
  global.module_str = name("module_str", global.module);
  global.name_str = name("name_str", global.name);
  global.source_file = text("source_file", {Kind::Str, Kind::None});
  global.source = text("source", {Kind::Str, Kind::None});
  if (bool(global.source_file) != bool(global.source)) {
    entry.fail("\"source_file\" and \"source\" go together");
  }
  reader.graph.replace(ref, std::move(global));
}

void read_globals(Reader& reader, const Json& table) {
  std::set<Ref> seen;
  for (const Json& entry : table.items()) {
    entry.allow_only("global module_str name_str source_file source");
    const Ref ref = read_global(reader, entry);
    if (!seen.insert(ref).second) entry.fail("this global is listed twice");
    read_global_entry(reader, entry, ref);
  }
}

void check_top_level(const Json& top) {
  if (!top.is(JsonType::Object) || !top.find("value")) {
    top.fail(
        "a description is an object with the key \"value\", as in {\"value\": {\"dict\": {}}}");
  }
  const auto version = top.find("version");
  if (version && version->integer() != kVersion) {
    version->fail(fmt::format("this ptspec reads descriptions of version {} only", kVersion));
  }
  top.allow_only("version profile prefix sys_info storages globals value");
}

bool has_head_of_dump(const Json& top, const Profile& profile) {
  const auto settings = top.find("profile");
  return top.find("version") && top.find("storages") && settings &&
         settings->string() == to_string(profile);
}

Checkpoint read_checkpoint(const BlobPtr& file) {
  guard_stack();
  Document document(file);
  const Json top(document, 0);
  check_top_level(top);

  Checkpoint checkpoint{.profile = read_profile(top)};
  Reader reader(checkpoint.graph, has_head_of_dump(top, checkpoint.profile));
  if (const auto storages = top.find("storages")) {
    std::optional<uint64_t> zeros_left;
    if (checkpoint.profile.skip_data)
      zeros_left = kInflationLimit.value_or(kSkipped + limits::inflated_bytes(file->size()));
    read_storages(reader, *storages, zeros_left);
  }
  if (const auto globals = top.find("globals")) read_globals(reader, *globals);
  checkpoint.root = reader.value(top.at("value"));
  return checkpoint;
}

}  // namespace

Checkpoint parse(std::string_view text) { return read_checkpoint(memory_blob(std::string(text))); }

Checkpoint read(const std::filesystem::path& path, const ReadWatcher& on_read) {
  return about_file(path.string(), [&] { return read_checkpoint(open_file(path, on_read)); });
}

}  // namespace ptspec::description
