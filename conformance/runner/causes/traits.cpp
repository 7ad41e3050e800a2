#include "conformance/runner/causes/traits.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <map>
#include <string_view>
#include <utility>

#include "conformance/features/features.h"
#include "conformance/runner/causes/container_traits.h"
#include "conformance/runner/causes/stream_traits.h"
#include "conformance/support/python_keys.h"
#include "conformance/trace/opcodes.h"
#include "reference/io/file.h"
#include "reference/load.h"
#include "reference/object/integer.h"
#include "reference/object/walk.h"
#include "reference/pickle/scanner.h"
#include "reference/support/error.h"
#include "reference/support/text.h"
#include "reference/torch/contents.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"
#include "reference/zip/directory.h"
#include "reference/zip/headers.h"

namespace ptspec::runner {
namespace {

using pickle::Op;
using trace::is_put;

// Whether some order of the dimensions makes the tensor contiguous.
bool is_permuted_only(const Tensor& tensor) {
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t i = 0; i < tensor.size.size(); ++i) {
    if (tensor.size[i] > 1) axes.emplace_back(tensor.stride[i], tensor.size[i]);
  }
  std::ranges::sort(axes);
  int64_t next = 1;
  return std::ranges::all_of(axes, [&](const auto& axis) {
    return axis.first == std::exchange(next, next * axis.second);
  });
}

bool steps_out_of_order(const Tensor& tensor) {
  const Dims usual = contiguous_strides(tensor.size);
  for (size_t i = 0; i < usual.size(); ++i) {
    if (tensor.size[i] > 1 && tensor.stride[i] != usual[i]) return true;
  }
  return false;
}

// By id, whether a value is a dense tensor, or mappings and sequences lead from it to one.
std::vector<bool> leads_to_a_tensor(const Graph& graph) {
  std::vector<std::vector<Ref>> holders(graph.size());
  std::vector<Ref> open;
  for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
    for (const Ref item : sequence_items(graph, ref)) holders[item.id].push_back(ref);
    for (const Entry& entry : mapping_entries(graph, ref)) holders[entry.value.id].push_back(ref);
    const auto* tensor = graph.get_if<Tensor>(unwrap_tensor(graph, ref));
    if (tensor != nullptr && !tensor->quantizer) open.push_back(ref);
  }
  std::vector<bool> leads(graph.size());
  while (!open.empty()) {
    const Ref ref = open.back();
    open.pop_back();
    if (leads[ref.id]) continue;
    leads[ref.id] = true;
    open.insert(open.end(), holders[ref.id].begin(), holders[ref.id].end());
  }
  return leads;
}

bool has_tensor_inside_object(const Graph& graph, Ref root) {
  std::set<Ref> plain;
  for (const FoundTensor& found : list_all_tensors(graph, root)) plain.insert(found.ref);
  return distinct_tensors(graph, root).size() > plain.size();
}

// Finds the keys of the storages without running the pickle, which may be damaged.
class PersistentIds {
 public:
  void follow(const pickle::Instruction& now) {
    if (is_put(now.op) || now.op == Op::FRAME) return;
    // The key, the location, the count and TUPLE. A key that is fetched has been met before.
    if (now.op == Op::BINPERSID && !recent_[0].empty() && met_.insert(recent_[0]).second)
      keys_.push_back(recent_[0]);
    std::shift_left(recent_.begin(), recent_.end(), 1);
    recent_.back() = now.bytes.substr(0, kLongestKey);
  }

  bool are_in_order(const std::vector<zip::CentralEntry>& entries,
                    const std::string& folder) const {
    auto key = keys_.begin();
    for (const zip::CentralEntry& entry : entries) {
      if (key == keys_.end() || !entry.name.starts_with(folder)) continue;
      if (entry.name != folder + *key++) return false;
    }
    return key == keys_.end();
  }

 private:
  static constexpr size_t kLongestKey = 0xFFFF;

  std::array<std::string, 4> recent_;
  std::set<std::string> met_;
  std::vector<std::string> keys_;
};

class TraitFinder {
 public:
  Traits traits;

  void add_archive(const Archive& archive) {
    form(archive.prefix() != "archive", "a top folder other than 'archive'");
    form(archive.prefix().find('.') != std::string::npos, "a dot in the name of its top folder");
    for (const char* name : {"byteorder", "version", ".format_version"}) {
      form(true, fmt::format("{} record '{}'", archive.find(name) != nullptr ? "the" : "no", name));
    }
    const auto is_padded_as_usual = [&](const Record& record) {
      const uint64_t header_end = record.header_offset + zip::kLocalHeaderSize +
                                  archive.prefix().size() + 1 + record.name.size();
      return record.data_offset == (header_end + 4 + 63) / 64 * 64;
    };
    form(!std::ranges::all_of(archive.records(), is_padded_as_usual),
         "a record that is not padded to the next multiple of 64 bytes");
  }

  // After add_graph(), if the file has a graph.
  void add_pickle(const Blob& bytes, uint64_t start) {
    // From the top, since a legacy file has three pickles before the object's, and one after it.
    pickle::Scanner scanner(bytes, 0, pickle::Scanner::Payloads::Head);
    StreamTraits stream(traits);
    std::set<Op> seen;
    uint64_t memo_entries = 0;
    for (int pickles = start == 0 ? 1 : 2; pickles > 0;) {
      const pickle::Instruction& now = scanner.next();
      if (now.op == Op::STOP && now.offset >= start) --pickles;
      if (seen.insert(now.op).second)
        traits.insert({Trait::Kind::Opcode, std::string(pickle::opcode(now.op).name)});
      add_arguments(now, /*in_header=*/now.offset < start);
      add_text(now);
      ids_.follow(now);
      stream.follow(now);
      memo_entries += is_put(now.op) ? 1 : 0;
      if (memo_entries > 0x100 && (is_put(now.op) || trace::is_get(now.op)))
        add_memo(memo_entries, trace::is_get(now.op));
    }
    for (const size_t length : {2U, 3U}) {
      if (seen.contains(length == 2 ? Op::TUPLE2 : Op::TUPLE3) &&
          (all_tells_ || telling_lengths_.contains(length)))
        argument(fmt::format("a TUPLE{} in a tensor or around one", length));
    }
    const bool may_build_a_tensor =
        all_tells_ || traits.contains({Trait::Kind::Feature, "old-rebuild"});
    if (seen.contains(Op::BUILD) && (has_telling_state_ || may_build_a_tensor))
      argument("a BUILD in a tensor or around one");
    const bool lists_storages =
        start != 0 && traits.contains({Trait::Kind::Form, "several storages"});
    if (lists_storages || (seen.contains(Op::APPENDS) && has_telling_list_))
      argument("an APPENDS of tensors or of storage keys");
  }

  // After add_pickle().
  void add_directory(const BlobPtr& file, const std::string& prefix) {
    const std::optional<zip::Directory> directory = zip::find_directory(*file);
    if (!directory) return;
    const BlobPtr archive = slice_blob(file, directory->start, directory->end - directory->start);
    form(!ids_.are_in_order(zip::read_directory(*archive, *directory), prefix + "/data/"),
         "entries under data/ that are not the storages in the order of their first use");
  }

  void add_graph(const Graph& graph, Ref root) {
    size_t storages = 0;
    const std::vector<bool> leads = leads_to_a_tensor(graph);
    // Not only what the root leads to: loading leaves behind the globals that made the tensors.
    for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
      if (const auto* global = graph.get_if<Global>(ref)) {
        traits.insert({Trait::Kind::Global, global->module + '.' + global->name});
        form(global->name.starts_with("_rebuild_from_type"),
             "a tensor with attributes or of a subclass");
      }
      if (const auto* tensor = graph.get_if<Tensor>(ref)) add_tensor(*tensor);
      note_what_tells(graph, ref, leads[ref.id]);
      storages += graph.kind(ref) == Kind::Storage ? 1 : 0;
    }
    form(storages > 1, "several storages");
    form(storages > 10, "more than ten storages");
    all_tells_ =
        traits.contains({Trait::Kind::Global, "torch._utils._rebuild_device_tensor_from_numpy"});
    RepeatedKeys keys(graph);
    for (const Ref ref : reachable(graph, root)) {
      add_attributes(graph, ref);
      const auto* dict = graph.get_if<Dict>(ref);
      form(dict != nullptr && keys.first_in(dict->entries), "a key that is set twice");
      form(leads[ref.id] && graph.kind(ref) == Kind::List, "a tensor in a list");
      form(leads[ref.id] && graph.kind(ref) == Kind::Tuple, "a tensor in a tuple");
    }
    form(graph.kind(root) != Kind::Dict && !graph.is_ordered_dict(root) &&
             mapping_entries(graph, root).empty(),
         "a saved object that is not a mapping");
    add_paths(graph, root);
    if (has_tensor_inside_object(graph, root)) traits.insert(tensor_inside_object());
  }

 private:
  void form(bool holds, std::string phrase) {
    if (holds) traits.insert({Trait::Kind::Form, std::move(phrase)});
  }

  void argument(std::string phrase) { traits.insert({Trait::Kind::Argument, std::move(phrase)}); }

  void add_memo(uint64_t entries, bool is_fetch) {
    const auto add = [&](std::string_view many) {
      argument(fmt::format("{}more than {} memo entries", is_fetch ? "a fetch after " : "", many));
    };
    add("256");
    if (entries > 0x10000) add("65,536");
  }

  // A reader is judged by its tensors, so it passes many files in which it misreads an opcode. They
  // would speak against the opcode, unless its uses that tell in the answer are a trait apart.
  void note_what_tells(const Graph& graph, Ref ref, bool leads) {
    const auto note = [&](int64_t number) { telling_numbers_.insert(long_bytes(number)); };
    if (const auto* tuple = graph.get_if<Tuple>(ref); tuple != nullptr && leads)
      telling_lengths_.insert(tuple->items.size());
    if (const auto* object = graph.get_if<Object>(ref); object != nullptr && leads && object->state)
      has_telling_state_ = true;
    if (leads && graph.kind(ref) != Kind::Tuple && sequence_items(graph, ref).size() > 1)
      has_telling_list_ = true;
    for (const Entry& entry : leads ? mapping_entries(graph, ref) : std::vector<Entry>()) {
      const Kind kind = graph.kind(entry.key);
      if (kind == Kind::Int || kind == Kind::BigInt)
        telling_numbers_.insert(encode_long(graph, entry.key));
      if (kind == Kind::Str) telling_texts_.insert(graph.get<Str>(entry.key).text);
    }
    const auto* tensor = graph.get_if<Tensor>(ref);
    // Both the arguments of a Parameter and a storage view are three.
    if (graph.kind(ref) == Kind::Parameter || (tensor != nullptr && tensor->view))
      telling_lengths_.insert(3);
    if (tensor == nullptr) return;
    telling_lengths_.insert(tensor->size.size());
    note(tensor->offset);
    std::ranges::for_each(tensor->size, note);
    std::ranges::for_each(tensor->stride, note);
    const uint64_t bytes = graph.get<Storage>(tensor->storage).data->size();
    note(static_cast<int64_t>(bytes / info(tensor->dtype).itemsize));
  }

  std::string long_bytes(int64_t number) { return encode_long(numbers_, numbers_.integer(number)); }

  void add_text(const pickle::Instruction& now) {
    using enum Op;
    if (now.op != BINUNICODE && now.op != SHORT_BINUNICODE && now.op != SHORT_BINSTRING) return;
    const bool is_ascii = repertoire_of(now.bytes) == Repertoire::Ascii;
    const bool has_nul = now.bytes.find('\0') != std::string_view::npos;
    const bool tells = all_tells_ || telling_texts_.contains(now.bytes);
    if (tells && !is_ascii) argument("a key or a name that is not ASCII");
    if (tells && has_nul) argument("a key or a name with a NUL");
    // Truncating a text that is not ASCII can split a character.
    if ((tells || !is_ascii) && now.bytes.size() > 64)
      argument("a key, or a text that is not ASCII, of more than 64 bytes");
  }

  void add_arguments(const pickle::Instruction& now, bool in_header) {
    const bool is_long = now.op == Op::LONG1 || now.op == Op::LONG4;
    const bool is_wide = is_long || now.op == Op::BININT || now.op == Op::BININT2;
    const char* edge = edge_of(now);
    if (!is_wide && edge == nullptr) return;
    const bool tells =
        (is_wide || now.op == Op::BININT1) &&
        (in_header || all_tells_ ||
         telling_numbers_.contains(is_long ? encode_long(numbers_, decode_long(numbers_, now.bytes))
                                           : long_bytes(now.number)));
    const auto add_if_it_tells = [&](std::string_view phrase) {
      if (tells) argument(fmt::format("{} in a tensor, a key or the legacy header", phrase));
    };
    const auto add = [&](const char* phrase) {
      argument(phrase);
      add_if_it_tells(phrase);
    };
    if (is_wide)
      add_if_it_tells(
          fmt::format("a {}", is_long ? "LONG1 or LONG4" : pickle::opcode(now.op).name));
    if (edge != nullptr) add(edge);
    if (is_long && now.bytes.size() > 5) add("an integer outside 40 bits");
    if (is_long && now.bytes.size() > 8) add("an integer outside 64 bits");
  }

  // Null unless a signed and an unsigned reading of the argument differ.
  static const char* edge_of(const pickle::Instruction& now) {
    const bool has_short_length = pickle::opcode(now.op).argument == pickle::Argument::BytesU8;
    if (has_short_length && now.bytes.size() >= 0x80) return "a one-byte length of 128 or more";
    if (now.op == Op::BININT1 && now.number >= 0x80) return "a BININT1 of 128 or more";
    if (now.op == Op::BININT2 && now.number >= 0x8000) return "a BININT2 of 32,768 or more";
    if (now.op == Op::BININT && now.number < 0) return "a negative BININT";
    if (now.op == Op::LONG1 && !now.bytes.empty() && (now.bytes.back() & 0x80) != 0)
      return "a negative LONG1";
    return nullptr;
  }

  void add_tensor(const Tensor& tensor) {
    const DTypeInfo& dtype = info(tensor.dtype);
    form(dtype.itemsize != 4, "a dtype that does not take four bytes");
    form(dtype.number != Number::Floating, "a dtype that is not floating-point");
    form(dtype.number == Number::Complex, "a complex dtype");
    form(dtypes_.emplace(tensor.storage, tensor.dtype).first->second != tensor.dtype,
         "one storage under two dtypes");
    form(tensor.requires_grad, "a tensor that requires grad");
    form(tensor.offset > 0, "a tensor that starts inside its storage");
    form(tensor.offset > 0xFFFF, "a storage offset of 65,536 or more");
    for (const size_t rank : {2U, 3U, 6U}) {
      form(tensor.size.size() >= rank, fmt::format("a tensor of {} or more dimensions", rank));
    }
    form(std::ranges::count(tensor.size, 1) > 0, "a dimension of size 1");
    form(std::ranges::count(tensor.stride, 0) > 0, "a stride of 0");
    if (element_count(tensor.size) == 0 || tensor.stride == contiguous_strides(tensor.size)) return;
    const bool reordered = steps_out_of_order(tensor);
    form(!reordered, "an unusual stride for a dimension of size 1");
    form(reordered, "a tensor that is not contiguous");
    form(reordered && is_permuted_only(tensor), "a transposed or permuted tensor");
    form(!is_permuted_only(tensor), "a tensor with gaps or repeats between its elements");
  }

  void add_attributes(const Graph& graph, Ref ref) {
    if (!graph.is_ordered_dict(ref) || !graph.get<Object>(ref).state) return;
    for (const Entry& attribute : mapping_entries(graph, graph.get<Object>(ref).state)) {
      const auto* name = graph.get_if<Str>(attribute.key);
      const bool is_metadata = name != nullptr && name->text == "_metadata";
      form(true, is_metadata ? "the _metadata of a state_dict"
                             : "an OrderedDict with attributes of its own");
    }
  }

  void add_paths(const Graph& graph, Ref root) {
    constexpr size_t kMostPaths = 2'000;
    std::vector<FoundTensor> rows = list_tensors(graph, root);
    if (rows.empty()) traits.insert(no_tensor());
    rows.resize(std::min(rows.size(), kMostPaths));
    std::set<std::string> names;
    for (const FoundTensor& row : rows) {
      form(!names.insert(dotted(row.path)).second,
           "two paths that are alike once joined with dots");
      for (const size_t depth : {3U, 8U}) {
        if (row.path.size() >= depth)
          form(true, fmt::format("a tensor {} or more containers deep", depth));
      }
    }
  }

  std::map<Ref, DType> dtypes_;  // Of each storage's first tensor.
  // Without a graph, or with a tensor that is made of plain values, any opcode may tell.
  bool all_tells_ = true;
  bool has_telling_state_ = false;
  bool has_telling_list_ = false;
  std::set<std::string, std::less<>> telling_texts_;
  std::set<std::string> telling_numbers_;  // As encode_long() gives them.
  std::set<size_t> telling_lengths_;       // Of tuples.
  Graph numbers_;
  PersistentIds ids_;
};

// For the features whose meaning is not a noun, or is a long one.
constexpr auto kPhrases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"zip", "the ZIP container"},
    {"legacy", "the legacy container"},
    {"protocol-0", "pickle protocol 0"},
    {"protocol-2", "pickle protocol 2"},
    {"bare-tensor", "a tensor as the saved object"},
    {"strided", "strides that are not the row-major ones"},
    {"ordered-dict", "an OrderedDict"},
    {"objects", "an object or a class"},
    {"offset", "a tensor that covers only part of its storage"},
    {"rezipped", "a ZIP layout other than torch's"},
    {"old-rebuild", "the tensor forms of torch 0.4 and before"},
    {"plain-values", "plain values beside the tensors"},
});

std::string feature_phrase(const std::string& name) {
  if (dtype_named(name)) return "dtype " + name;
  const auto* own =
      std::ranges::find(kPhrases, name, &std::pair<std::string_view, std::string_view>::first);
  if (own != kPhrases.end()) return std::string(own->second);
  const tags::Tag* tag = tags::find_tag(name);
  if (tag == nullptr) return "the feature " + name;
  std::string phrase = tag->meaning.substr(0, tag->meaning.size() - 1);
  if (std::isupper(static_cast<unsigned char>(phrase.at(1))) == 0) {
    phrase[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(phrase[0])));
  }
  return phrase;
}

}  // namespace

Traits common(const Traits& a, const Traits& b) {
  Traits both;
  std::ranges::set_intersection(a, b, std::inserter(both, both.end()));
  return both;
}

Traits without_cited_rules(Traits traits) {
  std::erase_if(traits, [](const Trait& trait) { return trait.kind == Trait::Kind::CitedRule; });
  return traits;
}

bool has_all(const Traits& traits, const Traits& wanted) {
  return std::ranges::includes(traits, wanted);
}

Trait no_tensor() { return {Trait::Kind::Form, "no tensor to list"}; }

Trait tensor_inside_object() { return {Trait::Kind::Form, "a tensor inside an object"}; }

Traits traits_of(const corpus::Case& item) {
  TraitFinder finder;
  for (const std::string& name : item.features) finder.traits.insert({Trait::Kind::Feature, name});
  for (const std::string& name : item.rules) finder.traits.insert({Trait::Kind::CitedRule, name});
  LoadReport report;
  const auto as_far_as_possible = [](auto look) {
    try {
      look();
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  as_far_as_possible([&] {
    const Checkpoint checkpoint = load(item.file, {.report = &report});
    finder.add_graph(checkpoint.graph, checkpoint.root);
  });
  if (report.archive) finder.add_archive(*report.archive);
  if (report.pickle) {
    as_far_as_possible([&] { finder.add_pickle(*report.pickle, report.pickle_start); });
    as_far_as_possible(
        [&] { add_container_traits(*report.pickle, report.pickle_start, finder.traits); });
  }
  if (report.archive)
    as_far_as_possible(
        [&] { finder.add_directory(open_file(item.file), report.archive->prefix()); });
  return std::move(finder.traits);
}

std::string phrase_for(const Trait& trait) {
  switch (trait.kind) {
    case Trait::Kind::Feature:
      return feature_phrase(trait.name);
    case Trait::Kind::Opcode:
      return "the opcode " + trait.name;
    case Trait::Kind::CitedRule:
      return "a test of the rule " + trait.name;
    case Trait::Kind::UnreadDType:
      return "a dtype that it never reads";
    case Trait::Kind::UnreadGlobal:
      return "a class or function that it does not know";
    default:
      return trait.name;
  }
}

}  // namespace ptspec::runner
