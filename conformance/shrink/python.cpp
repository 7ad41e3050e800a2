#include "conformance/shrink/python.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "conformance/shrink/literals.h"
#include "conformance/shrink/python_writer.h"
#include "conformance/shrink/slots.h"
#include "reference/object/integer.h"
#include "reference/object/walk.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"

namespace ptspec::shrink {
namespace {

constexpr size_t kLongestLine = 400;
// Python's parser stops at 200 open brackets, and a value may open several.
constexpr size_t kDeepestExpression = 40;

bool has_a_cycle(const Checkpoint& checkpoint) {
  const std::vector<Slot> slots = slots_of(checkpoint);
  std::map<Ref, size_t> first_slot;
  for (size_t i = 0; i < slots.size(); ++i) {
    const size_t first = first_slot.try_emplace(slots[i].value, i).first->second;
    if (first < i && i < slots[first].end) return true;
  }
  return false;
}

Ref attributes_of_tensor(const Graph& graph, Ref ref) {
  if (const auto* parameter = graph.get_if<Parameter>(ref)) return parameter->state;
  const auto* subclassed = graph.get_if<Subclassed>(ref);
  return subclassed != nullptr ? subclassed->state : Ref{};
}

// The save options that a program has no way to ask for.
std::string beyond_torch(const Sample& sample) {
  Sample rest{{.profile = sample.checkpoint.profile}, sample.encoding};
  Profile& profile = rest.checkpoint.profile;
  const Profile usual;
  profile.container = usual.container;
  profile.pickle.protocol = usual.pickle.protocol;
  profile.prefix = usual.prefix;
  profile.crc = usual.crc;
  profile.alignment = usual.alignment;
  return save_options(rest);
}

}  // namespace

PythonWriter::PythonWriter(const Checkpoint& checkpoint, std::optional<Detail> line)
    : graph_(checkpoint.graph),
      line_(line),
      sharing_(graph_, checkpoint.root),
      is_deep_(nesting_of(graph_, checkpoint.root) > kDeepestExpression),
      fills_later_(is_deep_ || has_a_cycle(checkpoint)) {
  ++uses_[checkpoint.root];
  for (const Ref ref : reachable(graph_, checkpoint.root)) {
    for (const Ref child : children(graph_, ref)) ++uses_[child];
    if (graph_.kind(ref) == Kind::Tuple) ++tuples_[summary(graph_, ref)];
  }
}

std::string PythonWriter::program(const Sample& sample, std::string_view file) {
  plan_classes(sample.checkpoint);
  const std::string root = expression(sample.checkpoint.root);
  for (; !unfilled_.empty(); unfilled_.pop_front()) fill(unfilled_.front());
  bool has_effects = false;
  for (const Slot& slot : slots_of(sample.checkpoint)) {
    has_effects = has_effects || slot.field == Field::Before || slot.field == Field::After;
    // A load needs the classes of such calls too.
    if (has_effects && graph_.kind(slot.value) == Kind::Global) of_global(slot.value);
  }
  lines_.push_back("value = " + root);
  save(sample.checkpoint.profile, file);
  if (const std::string rest = beyond_torch(sample); !rest.empty()) {
    lines_.push_back("# The file that ptspec wrote differs from this one by: " + rest + ".");
  }
  if (has_effects) {
    lines_.emplace_back("# The file that ptspec wrote also makes calls whose results it drops.");
  }
  return fmt::format("{}\n\n{}{}\n", fmt::join(imports_, "\n"), fmt::join(helpers_, ""),
                     fmt::join(lines_, "\n"));
}

void PythonWriter::save(const Profile& profile, std::string_view file) {
  if (!locations_.empty()) {
    lines_.emplace_back("# Tags the storages as another device's, so that none is needed.");
    lines_.push_back(fmt::format("tags = {{{}}}", fmt::join(locations_, ", ")));
    lines_.emplace_back(
        "torch.serialization.register_package("
        "0, lambda s: tags.get(s._cdata, lambda: None)(), lambda *_: None)");
  }
  if (!profile.crc) lines_.emplace_back("torch.serialization.set_crc32_options(False)");
  if (profile.alignment != Profile{}.alignment) {
    imports_.insert("from torch.utils.serialization import config");
    lines_.push_back(fmt::format("config.save.storage_alignment = {}", profile.alignment));
  }
  std::string options;
  if (profile.pickle.protocol != 2) {
    options += fmt::format(", pickle_protocol={}", profile.pickle.protocol);
  }
  if (profile.container == Container::Legacy) options += ", _use_new_zipfile_serialization=False";
  const std::string name = str_literal(file);
  if (!profile.prefix || profile.container == Container::Legacy) {
    lines_.push_back(fmt::format("torch.save(value, {}{})", name, options));
  } else if (profile.prefix == "archive") {
    lines_.push_back(
        fmt::format("with open({}, 'wb') as file:\n    torch.save(value, file{})", name, options));
  } else {
    imports_.insert({"import shutil", "import tempfile"});
    lines_.push_back(fmt::format(
        "with tempfile.TemporaryDirectory() as folder:  # The name gives the top folder.\n"
        "    torch.save(value, path := folder + {}{})\n    shutil.copy(path, {})",
        str_literal('/' + *profile.prefix + ".pt"), options, name));
  }
}

std::string PythonWriter::assign(Ref ref, const std::string& source) {
  std::string name = fmt::format("v{}", names_.size());
  names_[ref] = name;
  if (line_) return fmt::format("({} := {})", name, source);
  lines_.push_back(name + " = " + source);
  return name;
}

std::string PythonWriter::expression(Ref ref) {
  const Kind kind = graph_.kind(ref);
  if (kind == Kind::Storage || kind == Kind::Global) return of_torch(ref);
  if (const auto named = names_.find(ref); named != names_.end()) return named->second;
  // Each level adds a character, so a deeper one lies past the end of the line.
  if (line_ && (depth_ > kLongestLine || !open_.insert(ref).second)) return "...";
  const NestingGuard guard(depth_);
  // What a cycle or an attribute may lead back to is made first and filled in afterwards.
  const bool is_mutable = kind == Kind::List || kind == Kind::Dict || kind == Kind::Object;
  const bool empty = is_mutable && fills_later_ && !line_ && !children(graph_, ref).empty();
  std::string source = of_kind(ref, empty);
  const Ref attributes = attributes_of_tensor(graph_, ref);
  if (line_ && attributes)
    source = fmt::format("with_attrs({}, {})", source, expression(attributes));
  open_.erase(ref);
  // A cycle through this value has made it meanwhile.
  if (const auto named = names_.find(ref); named != names_.end()) return named->second;
  const auto* object = graph_.get_if<Object>(ref);
  const bool has_contents =
      object != nullptr && !of_array(ref) &&
      (object->state ||
       (!graph_.is_ordered_dict(ref) && object->listitems.size() + object->dictitems.size() > 0));
  const bool in_two_steps = !line_ && (empty || attributes || has_contents);
  if (in_two_steps) unfilled_.push_back(ref);
  const bool has_identity = kind > Kind::Float && !source.starts_with('\'');
  const bool breaks_nesting = is_deep_ && !line_ && kind > Kind::Str;
  const bool needs_name = in_two_steps || breaks_nesting || (has_identity && uses_[ref] > 1);
  return needs_name ? assign(ref, source) : source;
}

void PythonWriter::fill(Ref ref) {
  const std::string name = names_.at(ref);
  if (const auto* list = graph_.get_if<List>(ref)) {
    lines_.push_back(fmt::format("{} += [{}]", name, joined(list->items)));
  } else if (const auto* dict = graph_.get_if<Dict>(ref)) {
    lines_.push_back(fmt::format("{}.update({})", name, mapping(dict->entries)));
  } else if (graph_.kind(ref) == Kind::Object) {
    fill_object(ref);
  } else {
    // With __slots__, the state is a pair of dicts.
    const Ref state = attributes_of_tensor(graph_, ref);
    const auto* pair = graph_.get_if<Tuple>(state);
    for (const Ref part : pair != nullptr ? pair->items : std::vector{state}) {
      const auto* attributes = graph_.get_if<Dict>(part);
      if (attributes == nullptr) continue;
      lines_.push_back(fmt::format("vars({}).update({})", name, mapping(attributes->entries)));
    }
  }
}

std::string PythonWriter::joined(const std::vector<Ref>& refs) {
  std::vector<std::string> sources;
  sources.reserve(refs.size());
  for (const Ref ref : refs) sources.push_back(expression(ref));
  return fmt::format("{}", fmt::join(sources, ", "));
}

std::string PythonWriter::mapping(const std::vector<Entry>& entries) {
  std::vector<std::string> pairs;
  for (const Entry& entry : entries) {
    const std::string key = expression(entry.key);
    pairs.push_back(key + ": " + expression(entry.value));
  }
  return fmt::format("{{{}}}", fmt::join(pairs, ", "));
}

std::string PythonWriter::of_kind(Ref ref, bool empty) {
  switch (graph_.kind(ref)) {
    case Kind::None:
      return "None";
    case Kind::Bool:
      return graph_.get<Bool>(ref).value ? "True" : "False";
    case Kind::Int:
      return to_decimal(graph_, ref);
    case Kind::BigInt:
      return big_int_literal(graph_.get<BigInt>(ref).bytes);
    case Kind::Float: {
      std::string literal = float_literal(graph_.get<Float>(ref).value);
      if (literal.starts_with("struct")) imports_.insert("import struct");
      return literal;
    }
    case Kind::Str:
      return of_str(graph_.get<Str>(ref));
    case Kind::Bytes: {
      const std::string literal = bytes_literal(graph_.get<Bytes>(ref).data);
      return line_ ? literal : "bytes(bytearray(" + literal + "))";
    }
    case Kind::ByteArray:
      return "bytearray(" + bytes_literal(graph_.get<ByteArray>(ref).data) + ")";
    case Kind::Tuple: {
      const std::vector<Ref>& items = graph_.get<Tuple>(ref).items;
      if (tuples_[summary(graph_, ref)] > 1 && !line_) return "tuple([" + joined(items) + "])";
      return "(" + joined(items) + (items.size() == 1 ? ",)" : ")");
    }
    case Kind::List:
      return empty ? "[]" : "[" + joined(graph_.get<List>(ref).items) + "]";
    case Kind::Dict:
      return empty ? "{}" : mapping(graph_.get<Dict>(ref).entries);
    case Kind::Set:
      return "set([" + joined(graph_.get<Set>(ref).items) + "])";
    case Kind::FrozenSet:
      return "frozenset([" + joined(graph_.get<FrozenSet>(ref).items) + "])";
    case Kind::Object:
      return of_object(ref, empty);
    default:
      return of_torch(ref);
  }
}

std::string PythonWriter::of_str(const Str& value) {
  std::string literal = str_literal(value.text);
  if (line_) return literal;
  if (value.identity == StrIdentity::Fresh && !sharing_.passes_for_interned(value))
    return "str().join([" + literal + ", ''])";
  // Only a literal that looks like a name is interned by itself.
  if (value.identity == StrIdentity::Interned && value.text.starts_with("torch.")) {
    imports_.insert("import sys");
    return "sys.intern(" + literal + ")";
  }
  return literal.ends_with('\'') ? literal : "(" + literal + ")";
}

std::string python_program(const Sample& sample, std::string_view file) {
  return PythonWriter(sample.checkpoint, std::nullopt).program(sample, file);
}

std::string python_expression(const Checkpoint& checkpoint, Detail detail) {
  try {
    const std::string line = PythonWriter(checkpoint, detail).expression(checkpoint.root);
    return line.size() > kLongestLine ? line.substr(0, kLongestLine) + "..." : line;
  } catch (const Error& error) {
    if (!error.blames_input()) throw;
    return summary(checkpoint.graph, checkpoint.root);
  }
}

}  // namespace ptspec::shrink
