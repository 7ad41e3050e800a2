// The top level of a dump.

#include "conformance/description/describer.h"
#include "conformance/description/description.h"
#include "reference/support/error.h"

namespace ptspec::description {
namespace {

void print_words(Printer& out, std::string_view key, const std::vector<std::string>& words) {
  out.key(key).open('[');
  for (const std::string& word : words) out.text(word);
  out.close();
}

void print_profile(Printer& out, const Profile& profile) {
  out.key("profile").text(to_string(profile));
  if (profile.prefix) out.key("prefix").text(*profile.prefix);
  if (profile.sys_info == SysInfo{}) return;
  out.key("sys_info").open('{');
  print_words(out, "order", profile.sys_info.order);
  print_words(out, "size_order", profile.sys_info.size_order);
  out.key("little_endian").literal(profile.sys_info.little_endian ? "true" : "false");
  out.close();
}

void print_storage(Printer& out, const Storage& storage, Data data) {
  out.open('{');
  out.key("size").literal(std::to_string(storage.data->size()));
  if (storage.location != "cpu") out.key("location").text(storage.location);
  if (storage.location_interned) {
    out.key("location_interned").literal(*storage.location_interned ? "true" : "false");
  }
  if (!storage.key.empty()) out.key("key").text(storage.key);
  if (data == Data::Include) out.key("hex").hex(*storage.data);
  out.close();
}

void print_storages(Printer& out, const Graph& graph, const SharingIndex& sharing, Data data) {
  out.key("storages").open('{', Lines::Many);
  for (const Ref storage : sharing.storages()) {
    out.key(std::to_string(sharing.storage_name(storage)));
    print_storage(out, graph.get<Storage>(storage), data);
  }
  out.close();
}

void print_globals(Printer& out, const Graph& graph, const SharingIndex& sharing,
                   Describer& describer) {
  if (sharing.annotated_globals().empty()) return;
  out.key("globals").open('[', Lines::Many);
  for (const Ref ref : sharing.annotated_globals()) {
    const Global& global = graph.get<Global>(ref);
    out.open('{');
    describer.global_name(global);
    describer.optional_value("module_str", global.module_str);
    describer.optional_value("name_str", global.name_str);
    describer.optional_value("source_file", global.source_file);
    describer.optional_value("source", global.source);
    out.close();
  }
  out.close();
}

}  // namespace

void dump(const Checkpoint& checkpoint, Data data, Sink& sink) {
  if (checkpoint.omission) throw Error(Error::Kind::Unsaveable, *checkpoint.omission);
  const SharingIndex sharing(checkpoint.graph, checkpoint.root);
  Printer out(sink);
  Describer describer(checkpoint.graph, sharing, out);
  out.open('{', Lines::Many);
  out.key("version").integer(kVersion);
  print_profile(out, checkpoint.profile);
  print_storages(out, checkpoint.graph, sharing, data);
  print_globals(out, checkpoint.graph, sharing, describer);
  out.key("value");
  describer.value(checkpoint.root);
  out.close();
  out.finish();
}

std::string dump(const Checkpoint& checkpoint, Data data) {
  StringSink sink;
  dump(checkpoint, data, sink);
  return std::move(sink.bytes);
}

}  // namespace ptspec::description
