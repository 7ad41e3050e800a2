#include "reference/torch/path_steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "reference/object/integer.h"
#include "reference/torch/contents.h"
#include "reference/torch/numpy.h"

namespace ptspec {
namespace {

using Via = PathStep::Via;
using Attributes = std::vector<Entry>;  // Every key is a Str.

// In the order of state_dict().
constexpr std::array<std::string_view, 3> kRegistries = {"_parameters", "_buffers", "_modules"};

bool can_be_in_path(Kind key) {
  return key == Kind::Str || key == Kind::Int || key == Kind::BigInt;
}

class StepLister {
 public:
  StepLister(const Graph& graph, const StepVisitor& visit, std::vector<bool>* tables = nullptr)
      : graph_(graph), visit_(visit), tables_(tables) {}

  uint64_t work() const { return work_; }

  void list_items(Ref ref) {
    if (unwrap_tensor(graph_, ref)) return;
    entries_ = entries_of(ref);
    for (size_t i = 0; i < entries_.size(); ++i) {
      if (can_be_in_path(graph_.kind(entries_[i].key)))
        visit_({Via::Item, entries_[i].value, entries_[i].key, i});
    }
    indexed(Via::Item, sequence_items(graph_, ref));
  }

  void list_all(Ref ref) {
    if (unwrap_tensor(graph_, ref)) return list_tensor(ref);
    list_items(ref);
    ref = untagged(graph_, ref);
    if (const auto* object = graph_.get_if<Object>(ref)) list_object(ref, *object);
    if (const auto* set = graph_.get_if<Set>(ref)) numbered("member", set->items);
    if (const auto* set = graph_.get_if<FrozenSet>(ref)) numbered("member", set->items);
    list_other_keys();
  }

  bool has_module_form(Ref state) {
    const std::optional<Attributes> attributes = attributes_in(state);
    return attributes && members_in(*attributes);
  }

  Ref state_of(const Object& object) {
    if (object.state) return object.state;
    // torch.fx gives a module's attributes as an argument.
    const std::vector<Ref>& args = graph_.get<Tuple>(object.args).items;
    return !args.empty() && has_module_form(args[0]) ? args[0] : state_of_wrapper(object);
  }

 private:
  void list_tensor(Ref ref) {
    for (; ref; ref = wrapped_tensor(graph_, ref)) {
      if (const auto* tensor = graph_.get_if<Tensor>(ref)) unnamed("<hooks>", tensor->hooks);
      if (const auto* parameter = graph_.get_if<Parameter>(ref)) {
        list_state(parameter->state);
        unnamed("<hooks>", parameter->hooks);
      }
      if (const auto* subclassed = graph_.get_if<Subclassed>(ref)) list_state(subclassed->state);
      if (const auto* call = graph_.get_if<Object>(ref)) list_state(state_of_wrapper(*call));
    }
  }

  // For a Parameter or a subclass that stayed a call.
  Ref state_of_wrapper(const Object& call) const {
    const auto* function = graph_.get_if<Global>(call.callable);
    const std::vector<Ref>& args = graph_.get<Tuple>(call.args).items;
    if (function == nullptr || !function->module.starts_with("torch.") || args.size() != 4)
      return {};
    const bool has_state = function->name == "_rebuild_parameter_with_state" ||
                           function->name.starts_with("_rebuild_from_type");
    return has_state ? args[3] : Ref{};
  }

  void list_object(Ref ref, const Object& object) {
    if (sequence_items(graph_, ref).empty())
      indexed(Via::Attribute,
              object.listitems.empty() ? numpy_objects(graph_, ref) : object.listitems);
    const Ref state = state_of(object);
    list_state(state);
    const std::vector<Ref>& args = graph_.get<Tuple>(object.args).items;
    if (!filled_from_arguments(graph_, object)) numbered("arg", args, state);
    unnamed("<kwargs>", object.kwargs);
    if (graph_.kind(object.callable) == Kind::Object) unnamed("<callable>", object.callable);
    if (graph_.get_if<Object>(object.state_setter)) unnamed("<setter>", object.state_setter);
  }

  void list_state(Ref state) {
    if (!state || state == Graph::none()) return;
    std::optional<Attributes> attributes = attributes_in(state);
    if (!attributes) return unnamed("<state>", state);
    if (const std::optional<Attributes> members = members_in(*attributes)) {
      named(Via::Member, *members);
      std::erase_if(*attributes, [&](const Entry& entry) {
        return std::ranges::count(kRegistries, graph_.get<Str>(entry.key).text) != 0;
      });
    }
    named(Via::Attribute, *attributes);
  }

  void list_other_keys() {
    for (size_t i = 0; i < entries_.size(); ++i) {
      const auto [key, value] = entries_[i];
      if (can_be_in_path(graph_.kind(key))) continue;
      add({Via::Unnamed, key, {}, i, fmt::format("<key {}>", i), true});
      add({Via::Unnamed, value, key, i, fmt::format("<value {}>", i)});
    }
  }

  std::vector<Entry> entries_of(Ref mapping) {
    work_ += mapping_cost(graph_, mapping);
    return mapping_entries(graph_, mapping);
  }

  // The entries of a mapping that holds nothing but values under names.
  std::optional<Attributes> names_in(Ref ref) {
    const bool bare = graph_.is_ordered_dict(ref) && !graph_.get<Object>(ref).state;
    if (!bare && graph_.kind(ref) != Kind::Dict) return std::nullopt;
    Attributes entries = entries_of(ref);
    if (tables_ != nullptr) {
      constexpr uint64_t kCostOfRepeat = 8;
      work_ += (*tables_)[ref.id] ? kCostOfRepeat * entries.size() : 0;
      (*tables_)[ref.id] = true;
    }
    const auto is_name = [&](const Entry& entry) { return graph_.kind(entry.key) == Kind::Str; };
    return std::ranges::all_of(entries, is_name) ? std::optional(std::move(entries)) : std::nullopt;
  }

  // A state is __dict__, or the pair of that (or None) and the slots.
  std::optional<Attributes> attributes_in(Ref state) {
    const auto* pair = graph_.get_if<Tuple>(state);
    if (pair == nullptr || pair->items.size() != 2) return names_in(state);
    std::optional<Attributes> all =
        pair->items[0] == Graph::none() ? Attributes() : names_in(pair->items[0]);
    const std::optional<Attributes> slots = names_in(pair->items[1]);
    if (!all || !slots) return std::nullopt;
    all->insert(all->end(), slots->begin(), slots->end());
    return all;
  }

  // Absent unless the attributes are a module's.
  std::optional<Attributes> members_in(const Attributes& attributes) {
    Attributes members;
    for (const std::string_view registry : kRegistries) {
      const auto found = std::ranges::find_if(attributes, [&](const Entry& entry) {
        return graph_.get<Str>(entry.key).text == registry;
      });
      const auto entries = found != attributes.end() ? names_in(found->value) : std::nullopt;
      if (!entries) return std::nullopt;
      members.insert(members.end(), entries->begin(), entries->end());
    }
    return members;
  }

  void indexed(Via via, std::span<const Ref> items) {
    work_ += items.size() / 8;
    for (size_t i = 0; i < items.size(); ++i) visit_({via, items[i], {}, i});
  }

  void named(Via via, const Attributes& attributes) {
    for (size_t i = 0; i < attributes.size(); ++i)
      add({via, attributes[i].value, attributes[i].key, i});
  }

  void numbered(std::string_view what, std::span<const Ref> items, Ref but = {}) {
    work_ += items.size();
    for (size_t i = 0; i < items.size(); ++i) {
      if (items[i] != but) add({Via::Unnamed, items[i], {}, i, fmt::format("<{} {}>", what, i)});
    }
  }

  void unnamed(std::string_view name, Ref value) {
    if (value) add({.via = Via::Unnamed, .value = value, .name = std::string(name)});
  }

  // No two steps from one value have the same name, so no two rows have the same path.
  void add(PathStep step) {
    if (taken_.empty()) {
      for (const auto& [key, value] : entries_) {
        if (const auto* text = graph_.get_if<Str>(key)) taken_.emplace(text->text, value);
      }
    }
    std::string name = name_of(graph_, step).text;
    for (auto rival = taken_.find(name); rival != taken_.end(); rival = taken_.find(name)) {
      if (rival->second == step.value) return;
      step.name = name += '\'';
      work_ += 1 + name.size() / 64;
    }
    taken_.emplace(std::move(name), step.value);
    visit_(std::move(step));
  }

  const Graph& graph_;
  const StepVisitor& visit_;
  std::vector<bool>* tables_;
  std::vector<Entry> entries_;
  std::map<std::string, Ref> taken_;
  uint64_t work_ = 0;
};

}  // namespace

PathElement name_of(const Graph& graph, const PathStep& step) {
  if (!step.name.empty()) return {step.name};
  if (const auto* text = graph.get_if<Str>(step.key)) return {text->text};
  return {step.key ? to_decimal(graph, step.key) : std::to_string(step.index), true};
}

uint64_t for_each_item(const Graph& graph, Ref ref, const StepVisitor& visit) {
  StepLister lister(graph, visit);
  lister.list_items(ref);
  return lister.work();
}

uint64_t for_each_step(const Graph& graph, Ref ref, const StepVisitor& visit,
                       std::vector<bool>* tables) {
  StepLister lister(graph, visit, tables);
  lister.list_all(ref);
  return lister.work();
}

void for_each_popped_call(const Graph& graph, const StepVisitor& visit) {
  std::set<Ref> calls;  // A load makes them in the order of the file.
  for (const Ref holder : graph.objects_with_effects()) {
    for (const auto* list : {&graph.effects(holder)->before, &graph.effects(holder)->after}) {
      for (const Effect& effect : *list) {
        if (graph.kind(effect.value) == Kind::Object) calls.insert(effect.value);
      }
    }
  }
  size_t index = 0;
  for (const Ref call : calls) {
    visit({Via::Unnamed, call, {}, index, fmt::format("<popped {}>", index)});
    ++index;
  }
}

bool is_module(const Graph& graph, Ref ref) {
  const auto* object = graph.get_if<Object>(ref);
  if (object == nullptr) return false;
  const StepVisitor nothing;
  StepLister lister(graph, nothing);
  const Ref state = lister.state_of(*object);
  return state && lister.has_module_form(state);
}

}  // namespace ptspec
