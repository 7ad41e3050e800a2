#include "conformance/runner/causes/traits.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <string_view>
#include <utility>

#include "conformance/features/features.h"
#include "reference/io/file.h"
#include "reference/load.h"
#include "reference/object/walk.h"
#include "reference/pickle/scanner.h"
#include "reference/support/error.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

using pickle::Op;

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

class TraitFinder {
 public:
  Traits traits;

  void add_archive(const Archive& archive) {
    form(archive.prefix() != "archive", "a top folder other than 'archive'");
    form(archive.prefix().find('.') != std::string::npos, "a dot in the name of its top folder");
    for (const char* name : {"byteorder", "version", ".format_version"}) {
      form(true, fmt::format("{} record '{}'", archive.find(name) != nullptr ? "the" : "no", name));
    }
  }

  void add_pickle(const Blob& bytes, uint64_t start) {
    // From the top, since a legacy file has three pickles before the object's.
    pickle::Scanner scanner(bytes);
    std::set<Op> seen;
    for (auto now = scanner.next(); now.op != Op::STOP || now.offset < start;
         now = scanner.next()) {
      if (seen.insert(now.op).second)
        traits.insert({Trait::Kind::Opcode, std::string(pickle::opcode(now.op).name)});
      if (const char* phrase = edge_of(now)) traits.insert({Trait::Kind::Argument, phrase});
      if (now.op == Op::LONG1 && now.bytes.size() > 5)
        traits.insert({Trait::Kind::Argument, "an integer outside 40 bits"});
      if (now.op == Op::LONG1 && now.bytes.size() > 8)
        traits.insert({Trait::Kind::Argument, "an integer outside 64 bits"});
    }
  }

  void add_graph(const Graph& graph, Ref root) {
    size_t storages = 0;
    // Not only what the root leads to: loading leaves behind the globals that made the tensors.
    for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
      if (const auto* global = graph.get_if<Global>(ref)) {
        traits.insert({Trait::Kind::Global, global->module + '.' + global->name});
      }
      if (const auto* tensor = graph.get_if<Tensor>(ref)) add_tensor(*tensor);
      storages += graph.kind(ref) == Kind::Storage ? 1 : 0;
    }
    form(storages > 1, "several storages");
    form(storages > 10, "more than ten storages");
    for (const Ref ref : reachable(graph, root)) add_container(graph, ref);
    form(graph.kind(root) != Kind::Dict && !graph.is_ordered_dict(root) &&
             mapping_entries(graph, root).empty(),
         "a saved object that is not a mapping");
    add_paths(graph, root);
  }

 private:
  void form(bool holds, std::string phrase) {
    if (holds) traits.insert({Trait::Kind::Form, std::move(phrase)});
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

  void add_container(const Graph& graph, Ref ref) {
    const Kind kind = graph.kind(ref);
    if (graph.is_ordered_dict(ref) && graph.get<Object>(ref).state) {
      for (const Entry& attribute : mapping_entries(graph, graph.get<Object>(ref).state)) {
        const auto* name = graph.get_if<Str>(attribute.key);
        const bool is_metadata = name != nullptr && name->text == "_metadata";
        form(true, is_metadata ? "the _metadata of a state_dict"
                               : "an OrderedDict with attributes of its own");
      }
    }
    if (kind != Kind::List && kind != Kind::Tuple && kind != Kind::Dict && kind != Kind::Object)
      return;
    for (const Ref child : children(graph, ref)) {
      const Kind held = graph.kind(child);
      const bool is_container =
          held == Kind::List || held == Kind::Dict || graph.is_ordered_dict(child);
      form(is_container && !containers_.insert(child).second, "a list or a dict that occurs twice");
    }
  }

  void add_paths(const Graph& graph, Ref root) {
    constexpr size_t kMostPaths = 2'000;
    std::vector<FoundTensor> rows = list_tensors(graph, root);
    if (rows.empty()) traits.insert(no_tensor());
    rows.resize(std::min(rows.size(), kMostPaths));
    for (const FoundTensor& row : rows) {
      for (const size_t depth : {3U, 8U}) {
        if (row.path.size() >= depth)
          form(true, fmt::format("a tensor {} or more containers deep", depth));
      }
    }
    for (const Ref ref : reachable(graph, root)) {
      const Kind kind = graph.kind(ref);
      if (kind != Kind::List && kind != Kind::Tuple) continue;
      if (!list_tensors(graph, ref).empty())
        form(true, kind == Kind::List ? "a tensor in a list" : "a tensor in a tuple");
    }
  }

  std::set<Ref> containers_;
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
  if (report.pickle)
    as_far_as_possible([&] { finder.add_pickle(*report.pickle, report.pickle_start); });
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
