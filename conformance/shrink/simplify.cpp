#include "conformance/shrink/simplify.h"

#include <algorithm>

#include "conformance/random/slots.h"
#include "reference/object/walk.h"
#include "reference/support/text.h"
#include "reference/torch/tensors.h"

namespace ptspec::shrink {
namespace {

// A larger container is first cut down in ranges; only then are its items looked at one by one.
constexpr size_t kFew = 24;
constexpr size_t kMostValues = 200;

std::string first_half(std::string_view text) {
  std::string_view rest = text;
  while (rest.size() > text.size() / 2 + text.size() % 2 &&
         take_code_point(rest, Surrogates::Allow)) {
  }
  return std::string(text.substr(0, rest.empty() ? 0 : text.size() - rest.size()));
}

class Simplifier {
 public:
  explicit Simplifier(const Checkpoint& checkpoint) : graph_(checkpoint.graph) {
    std::vector<Ref> values = random::census(graph_, checkpoint.root).values;
    if (values.size() > kMostValues) {
      values.erase(values.begin() + kMostValues / 2, values.end() - kMostValues / 2);
    }
    for (const Ref inner : stand_ins(checkpoint.root)) {
      steps.emplace_back([inner](Checkpoint& c) { c.root = inner; });
    }
    for (const Ref value : values) remove_contents(value);
    reset_options(checkpoint.profile);
    for (const Ref value : values) replace_contents(value);
    for (const Ref value : values) simplify_in_place(value);
  }

  std::vector<Simplification> steps;

 private:
  // What could take the place of `value`: one of its contents, or the tensor inside its class.
  std::vector<Ref> stand_ins(Ref value) const {
    std::vector<Ref> inner = random::contents_of(graph_, value);
    if (inner.size() > kFew) inner.erase(inner.begin(), inner.end() - 1);
    // Moving a value up into a cycle could leave that cycle with no mutable container.
    std::erase_if(inner, [&](Ref ref) {
      return std::ranges::count(random::census(graph_, ref).values, value) != 0;
    });
    const Ref tensor = unwrap_tensor(graph_, value);
    if (tensor && tensor != value && stands_alone(tensor)) inner.push_back(tensor);
    return inner;
  }

  // A wrapper is nothing without its class, and the parts of a subclass are of that class.
  bool stands_alone(Ref tensor) const {
    const auto is_subclassed = [&](Ref part) { return graph_.kind(part) == Kind::Subclassed; };
    return graph_.kind(tensor) != Kind::WrapperTensor &&
           std::ranges::none_of(children(graph_, tensor), is_subclassed);
  }

  void remove_contents(Ref value) {
    for (const Ref holder : random::holders_of(graph_, value)) {
      const size_t count = random::held_by(graph_, holder).size();
      // Empty attributes are not saved as an empty dict; simplify_in_place() drops them instead.
      const bool is_attributes = holder != value && graph_.kind(holder) == Kind::Dict;
      for (size_t length = is_attributes ? count / 2 : count; length > 0; length /= 2) {
        const size_t ranges = count / length;
        for (size_t i = 0; i < ranges; ++i) {
          if (ranges > kFew && i > 0 && i + 1 < ranges) continue;
          steps.emplace_back(
              [=](Checkpoint& c) { random::erase_slots(c.graph, holder, i * length, length); });
        }
      }
    }
  }

  void replace_contents(Ref value) {
    for (const Ref holder : random::holders_of(graph_, value)) {
      const std::vector<Ref> held = random::held_by(graph_, holder);
      for (size_t i = held.size() > kFew ? held.size() - 1 : 0; i < held.size(); ++i) {
        std::vector<Ref> options = stand_ins(held[i]);
        if (held[i] != Graph::none()) options.insert(options.begin(), Graph::none());
        for (const Ref option : options) {
          steps.emplace_back([=](Checkpoint& c) { random::set_slot(c.graph, holder, i, option); });
        }
        if (const auto* text = graph_.get_if<Str>(held[i]); text && !text->text.empty()) {
          steps.emplace_back([=, half = first_half(text->text)](Checkpoint& c) {
            random::set_slot(c.graph, holder, i, c.graph.str(half));
          });
        }
        rename(holder, i);
      }
    }
  }

  // To 'w' if no other key is that; failing which, to the first half of itself.
  void rename(Ref holder, size_t index) {
    const auto* entries = random::entries_of(graph_, holder);
    if (entries == nullptr) return;
    const auto* old = graph_.get_if<Str>((*entries)[index].key);
    if (old != nullptr && old->text.size() <= 1) return;
    std::vector<std::string> names = {index == 0 ? "w" : std::string{char('a' + index % 20)}};
    if (old != nullptr) names.push_back(first_half(old->text));
    for (const std::string& name : names) {
      const bool taken = std::ranges::any_of(*entries, [&](const Entry& entry) {
        const auto* key = graph_.get_if<Str>(entry.key);
        return key != nullptr && key->text == name;
      });
      if (taken) continue;
      steps.emplace_back(
          [=](Checkpoint& c) { random::set_key(c.graph, holder, index, c.graph.str(name)); });
    }
  }

  void simplify_in_place(Ref value) {
    if (const auto* object = graph_.get_if<Object>(value)) {
      if (object->state) drop_state<Object>(value);
      if (graph_.is_ordered_dict(value) && !object->state) {
        steps.emplace_back([value, entries = object->dictitems](Checkpoint& c) {
          c.graph.replace(value, Dict{entries});
        });
      }
    }
    if (const auto* parameter = graph_.get_if<Parameter>(value); parameter && parameter->state) {
      drop_state<Parameter>(value);
    }
    if (const auto* set = graph_.get_if<Set>(value); set && !set->items.empty()) {
      for (const size_t kept : {set->items.size() / 2, set->items.size() - 1}) {
        steps.emplace_back([=](Checkpoint& c) { c.graph.edit<Set>(value).items.resize(kept); });
      }
    }
    const Ref tensor = unwrap_tensor(graph_, value);
    if (graph_.get_if<Tensor>(tensor) != nullptr) add_tensor_simplifications(graph_, tensor, steps);
  }

  template <class T>
  void drop_state(Ref value) {
    steps.emplace_back([value](Checkpoint& c) { c.graph.edit<T>(value).state = {}; });
  }

  void reset_options(const Profile& profile) {
    const Profile usual;
    const auto reset = [&](auto field) {
      if (profile.*field == usual.*field) return;
      steps.emplace_back([=](Checkpoint& c) { c.profile.*field = usual.*field; });
    };
    reset(&Profile::container);
    reset(&Profile::prefix);
    reset(&Profile::crc);
    reset(&Profile::alignment);
    reset(&Profile::skip_data);
    reset(&Profile::late_byteorder);
    if (profile.pickle.protocol != usual.pickle.protocol) {
      steps.emplace_back([=](Checkpoint& c) { c.profile.pickle.protocol = usual.pickle.protocol; });
    }
    if (profile.pickle.flavour != usual.pickle.flavour) {
      steps.emplace_back([=](Checkpoint& c) { c.profile.pickle.flavour = usual.pickle.flavour; });
    }
  }

  const Graph& graph_;
};

}  // namespace

std::vector<Simplification> simplifications(const Checkpoint& checkpoint) {
  return Simplifier(checkpoint).steps;
}

}  // namespace ptspec::shrink
