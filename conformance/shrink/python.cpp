#include "conformance/shrink/python.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>
#include <map>
#include <set>

#include "conformance/random/data.h"
#include "conformance/random/geometry.h"
#include "conformance/random/slots.h"
#include "conformance/random/words.h"
#include "conformance/shrink/literals.h"
#include "reference/object/integer.h"
#include "reference/object/walk.h"
#include "reference/support/error.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"

namespace ptspec::shrink {
namespace {

// Writes each value as an expression, and gives a variable to one that is used again. Python makes
// one object of equal constants, so a value that must be an object of its own is computed.
class Program {
 public:
  explicit Program(const Checkpoint& checkpoint)
      : graph_(checkpoint.graph), has_cycle_(random::census(graph_, checkpoint.root).has_cycle) {
    ++uses_[checkpoint.root];
    for (const Ref ref : reachable(graph_, checkpoint.root)) {
      for (const Ref child : children(graph_, ref)) ++uses_[child];
      if (const auto* text = graph_.get_if<Str>(ref)) ++texts_[text->text];
      if (graph_.kind(ref) == Kind::Tuple) ++texts_[tuple_token(ref)];
    }
    const std::string root = expression(checkpoint.root);
    for (; !unfilled_.empty(); unfilled_.pop_front()) fill(unfilled_.front());
    lines_.push_back("value = " + root);
  }

  std::string text(const Profile& profile, std::string_view file) {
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
    return fmt::format("{}\n\n{}\ntorch.save(value, {}{})\n", fmt::join(imports_, "\n"),
                       fmt::join(lines_, "\n"), str_literal(file), options);
  }

 private:
  std::string tuple_token(Ref ref) const { return std::string(1, '\0') + summary(graph_, ref); }

  std::string assign(Ref ref, const std::string& source) {
    const std::string name = fmt::format("v{}", names_.size());
    lines_.push_back(name + " = " + source);
    return names_[ref] = name;
  }

  std::string expression(Ref ref) {
    if (const auto named = names_.find(ref); named != names_.end()) return named->second;
    const Kind kind = graph_.kind(ref);
    const bool is_mutable = kind == Kind::List || kind == Kind::Dict || kind == Kind::Object;
    // What a cycle or an attribute may lead back to is made first and filled in afterwards.
    const bool in_two_steps = (is_mutable && has_cycle_) || state_of(ref);
    const std::string source = of_kind(ref, is_mutable && has_cycle_);
    if (in_two_steps) unfilled_.push_back(ref);
    const bool has_identity =
        kind > Kind::Float && kind != Kind::Global && !source.starts_with('"');
    return in_two_steps || (has_identity && uses_[ref] > 1) ? assign(ref, source) : source;
  }

  Ref state_of(Ref ref) const {
    if (const auto* object = graph_.get_if<Object>(ref)) return object->state;
    if (const auto* parameter = graph_.get_if<Parameter>(ref)) return parameter->state;
    const auto* subclassed = graph_.get_if<Subclassed>(ref);
    return subclassed != nullptr ? subclassed->state : Ref{};
  }

  void fill(Ref ref) {
    const std::string name = names_.at(ref);
    if (has_cycle_ && graph_.kind(ref) == Kind::List) {
      lines_.push_back(fmt::format("{} += [{}]", name, joined(random::held_by(graph_, ref))));
    } else if (const auto* entries = random::entries_of(graph_, ref);
               entries != nullptr && has_cycle_) {
      lines_.push_back(fmt::format("{}.update({})", name, mapping(*entries)));
    }
    if (const Ref state = state_of(ref)) {
      lines_.push_back(
          fmt::format("vars({}).update({})", name, mapping(*random::entries_of(graph_, state))));
    }
  }

  std::vector<std::string> expressions(const std::vector<Ref>& refs) {
    std::vector<std::string> sources;
    sources.reserve(refs.size());
    for (const Ref ref : refs) sources.push_back(expression(ref));
    return sources;
  }

  std::string joined(const std::vector<Ref>& refs) {
    return fmt::format("{}", fmt::join(expressions(refs), ", "));
  }

  std::string mapping(const std::vector<Entry>& entries) {
    std::vector<std::string> pairs;
    for (const Entry& entry : entries) {
      const std::string key = expression(entry.key);
      pairs.push_back(key + ": " + expression(entry.value));
    }
    return fmt::format("{{{}}}", fmt::join(pairs, ", "));
  }

  std::string of_kind(Ref ref, bool empty) {
    switch (graph_.kind(ref)) {
      case Kind::None:
        return "None";
      case Kind::Bool:
        return graph_.get<Bool>(ref).value ? "True" : "False";
      case Kind::Int:
      case Kind::BigInt:
        return to_decimal(graph_, ref);
      case Kind::Float:
        return of_float(graph_.get<Float>(ref).value);
      case Kind::Str:
        return of_str(graph_.get<Str>(ref));
      case Kind::Bytes:
        return "bytes(bytearray(" + bytes_literal(graph_.get<Bytes>(ref).data) + "))";
      case Kind::ByteArray:
        return "bytearray(" + bytes_literal(graph_.get<ByteArray>(ref).data) + ")";
      case Kind::Tuple:
        return texts_[tuple_token(ref)] > 1
                   ? "tuple([" + joined(random::held_by(graph_, ref)) + "])"
                   : tuple_literal(expressions(random::held_by(graph_, ref)));
      case Kind::List:
        return empty ? "[]" : "[" + joined(random::held_by(graph_, ref)) + "]";
      case Kind::Dict:
        return empty ? "{}" : mapping(graph_.get<Dict>(ref).entries);
      case Kind::Set:
        return "set([" + joined(graph_.get<Set>(ref).items) + "])";
      case Kind::FrozenSet:
        return "frozenset([" + joined(graph_.get<FrozenSet>(ref).items) + "])";
      default:
        break;
    }
    if (!graph_.is_ordered_dict(ref)) return of_torch(ref);
    imports_.insert("from collections import OrderedDict");
    return "OrderedDict(" + (empty ? "" : mapping(graph_.get<Object>(ref).dictitems)) + ")";
  }

  std::string of_float(double value) {
    std::string literal = float_literal(value);
    if (literal.starts_with("struct")) imports_.insert("import struct");
    return literal;
  }

  std::string of_str(const Str& value) {
    std::string literal = str_literal(value.text);
    const bool is_constant = literal.ends_with('"');
    const bool has_twin = random::is_torch_word(value.text) || texts_[value.text] > 1 ||
                          is_singleton_text(value.text);
    if (value.identity == StrIdentity::Fresh && has_twin)
      return "str().join([" + literal + ", \"\"])";
    // Only a literal that looks like a name is interned by itself.
    if (value.identity == StrIdentity::Interned && value.text.starts_with("torch.")) {
      imports_.insert("import sys");
      return "sys.intern(" + literal + ")";
    }
    return is_constant ? literal : "(" + literal + ")";
  }

  std::string of_torch(Ref ref) {
    if (const auto* tensor = graph_.get_if<Tensor>(ref)) return of_tensor(*tensor);
    if (const auto* layout = graph_.get_if<Layout>(ref)) return "torch." + layout->name;
    if (const auto* size = graph_.get_if<Size>(ref)) {
      return "torch.Size(" + tuple_literal(size->dims) + ")";
    }
    if (const auto* device = graph_.get_if<Device>(ref)) {
      const std::string index = device->index ? fmt::format(", {}", *device->index) : "";
      return "torch.device(" + str_literal(device->type) + index + ")";
    }
    if (const auto* parameter = graph_.get_if<Parameter>(ref)) {
      return fmt::format("torch.nn.Parameter({}{})", expression(parameter->data),
                         parameter->requires_grad ? "" : ", requires_grad=False");
    }
    if (const auto* global = graph_.get_if<Global>(ref); global && global->module == "torch") {
      return "torch." + global->name;
    }
    const auto* subclassed = graph_.get_if<Subclassed>(ref);
    if (subclassed == nullptr || !graph_.is_global(subclassed->type, "torch", "Tensor")) {
      throw Error::usage("explore does not generate a " + summary(graph_, ref));
    }
    return expression(subclassed->tensor);
  }

  std::string of_tensor(const Tensor& tensor) {
    std::string source =
        fmt::format("{}.as_strided({}, {}, {})", of_storage(tensor), tuple_literal(tensor.size),
                    tuple_literal(tensor.stride), tensor.offset);
    if (tensor.conj) source += ".conj()";
    if (tensor.neg) source += "._neg_view()";
    if (tensor.requires_grad) source += ".requires_grad_()";
    return source;
  }

  // The name of a tensor of rank 1 that covers the storage.
  std::string of_storage(const Tensor& tensor) {
    if (names_.contains(tensor.storage)) return names_[tensor.storage];
    const auto& storage = graph_.get<Storage>(tensor.storage);
    const std::string data = storage.data->read_all();
    const int64_t count = random::capacity(graph_, tensor.storage, tensor.dtype);
    std::string name =
        assign(tensor.storage,
               data == random::simple_data(tensor.dtype, count)
                   ? random::simple_data_source(tensor.dtype, count)
                   : fmt::format("torch.frombuffer(bytearray.fromhex(\"{}\"), dtype=torch.{})",
                                 to_hex(data), info(tensor.dtype).name));
    if (storage.location != "cpu") {
      // torch computes a tag that has an index anew at each use.
      const bool computed = storage.location.find(':') != std::string::npos;
      const std::string literal = str_literal(storage.location);
      locations_.push_back(fmt::format("{}.untyped_storage()._cdata: lambda: {}", name,
                                       computed ? "str().join([" + literal + ", \"\"])" : literal));
    }
    return name;
  }

  const Graph& graph_;
  bool has_cycle_;
  std::map<Ref, int> uses_;
  std::map<std::string, int>
      texts_;  // How many objects are this string, or a tuple of this length.
  std::map<Ref, std::string> names_;
  std::deque<Ref> unfilled_;
  std::set<std::string, std::greater<>> imports_ = {"import torch"};
  std::vector<std::string> lines_;
  std::vector<std::string> locations_;
};

}  // namespace

std::string python_program(const Checkpoint& checkpoint, std::string_view file) {
  return Program(checkpoint).text(checkpoint.profile, file);
}

}  // namespace ptspec::shrink
