#include "conformance/description/sharing_index.h"

#include <algorithm>
#include <array>

#include "reference/object/walk.h"
#include "reference/torch/dtype.h"

namespace ptspec::description {
namespace {

// Repeating anything longer would let a small file give a huge description.
constexpr size_t kLongestRepeated = 200;

// Covers each string that save() may intern without the graph naming it. Saying yes too often costs
// only a longer description.
bool writer_may_intern(std::string_view text) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"storage",   "module",  "latin1", "collections", "OrderedDict", "builtins",   "_codecs",
       "encode",    "getattr", "set",    "frozenset",   "bytes",       "bytearray",  "copyreg",
       "functools", "partial", "Tensor", "Size",        "device",      "_get_layout"});
  constexpr auto kStarts = std::to_array<std::string_view>({"torch", "_re", "__", "per_"});
  return text.ends_with("Storage") || dtype_named(text) ||
         std::ranges::find(kWords, text) != kWords.end() ||
         std::ranges::any_of(kStarts, [&](auto start) { return text.starts_with(start); });
}

}  // namespace

SharingIndex::SharingIndex(const Graph& graph, Ref root) : graph_(graph), uses_(graph.size()) {
  // A global that only torch's own reductions name is in the graph, but not reachable.
  for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
    const auto* global = graph.get_if<Global>(ref);
    if (global == nullptr) continue;
    reserve_names(*global);
    bool annotated = false;
    for (const Ref str :
         {global->module_str, global->name_str, global->source_file, global->source}) {
      if (str) count(str);
      annotated = annotated || str;
    }
    if (annotated) annotated_globals_.push_back(ref);
  }

  count(root);
  for (const Ref ref : reachable(graph, root)) {
    if (const auto* storage = graph.get_if<Storage>(ref)) {
      storage_names_[ref.id] = storages_.size();
      storages_.push_back(ref);
      reserved_texts_.insert(storage->location);
    } else if (const auto* device = graph.get_if<Device>(ref)) {
      reserved_texts_.insert(device->type);
    }
    if (graph.kind(ref) == Kind::Global) continue;
    for (const Ref child : children(graph, ref)) count(child);
  }
}

void SharingIndex::count(Ref ref) {
  const bool first = uses_[ref.id] == 0;
  uses_[ref.id] = first ? 1 : 2;
  if (!first) return;
  if (const auto* str = graph_.get_if<Str>(ref)) ++strings_with_text_[str->text];
  const auto* bytes = graph_.get_if<Bytes>(ref);
  if (bytes != nullptr && bytes->data.size() <= 1) first_short_bytes_.emplace(bytes->data, ref);
  const auto* array = graph_.get_if<ByteArray>(ref);
  has_single_byte_ = has_single_byte_ || (bytes != nullptr && bytes->data.size() == 1) ||
                     (array != nullptr && array->data.size() == 1);
}

// A nested class is written one name at a time before protocol 4.
void SharingIndex::reserve_names(const Global& global) {
  reserved_texts_.insert(global.module);
  reserved_texts_.insert(global.name);
  const std::string_view name = global.name;
  for (size_t start = 0; start < name.size();) {
    const size_t end = std::min(name.find('.', start), name.size());
    reserved_texts_.insert(name.substr(start, end - start));
    start = end + 1;
  }
}

bool SharingIndex::passes_for_interned(const Str& str) const {
  if (str.identity != StrIdentity::Fresh) return str.identity == StrIdentity::Interned;
  // Before protocol 3, a single byte travels as the one object of its character.
  if (has_single_byte_ && is_singleton_text(str.text)) return false;
  return strings_with_text_.at(str.text) == 1 && !reserved_texts_.contains(str.text) &&
         !writer_may_intern(str.text);
}

bool SharingIndex::needs_id(Ref ref) const {
  if (const auto* bytes = graph_.get_if<Bytes>(ref); bytes != nullptr && bytes->data.size() <= 1) {
    return first_short_bytes_.at(bytes->data) != ref;
  }
  if (!is_shared(ref)) return false;
  switch (graph_.kind(ref)) {
    case Kind::None:
    case Kind::Bool:
    case Kind::Int:
    case Kind::Float:
    case Kind::Storage:
      return false;
    case Kind::Str: {
      const Str& str = graph_.get<Str>(ref);
      if (str.text.size() > kLongestRepeated) return true;
      return str.identity != StrIdentity::Own && !passes_for_interned(str);
    }
    case Kind::Global: {
      const Global& global = graph_.get<Global>(ref);
      return global.module.size() + global.name.size() > kLongestRepeated;
    }
    case Kind::Layout:
      return graph_.get<Layout>(ref).name.size() > kLongestRepeated;
    case Kind::Tuple:
      return !graph_.get<Tuple>(ref).items.empty();
    default:
      return true;
  }
}

}  // namespace ptspec::description
