#include "reference/object/graph.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <tuple>
#include <type_traits>

#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec {
namespace {

using NameTable = std::map<std::string, Ref, std::less<>>;

Ref find_name(const NameTable& table, std::string_view name) {
  const auto found = table.find(name);
  return found == table.end() ? Ref{} : found->second;
}

// Calls `action` with a null pointer to the struct of that kind.
template <class Action>
void with_type_of(Kind kind, const Action& action) {
// NOLINTBEGIN(bugprone-macro-parentheses): Name is a type.
#define PTSPEC_CASE(Name) \
  case Kind::Name:        \
    return action(static_cast<Name*>(nullptr));
  switch (kind) { PTSPEC_KINDS(PTSPEC_CASE) }
#undef PTSPEC_CASE
  // NOLINTEND(bugprone-macro-parentheses)
}

// What a graph knows of its objects besides their values.
struct GraphTables {
  size_t kept = 0;  // The objects below this id are never forgotten.
  NameTable interned;
  NameTable own;
  NameTable layouts;
  std::map<std::string, NameTable, std::less<>> globals;
  std::vector<Ref> all_globals;
  std::map<Ref, Effects> effects;
};

}  // namespace

// One deque for each kind keeps an int at 17 bytes, and keeps references valid as the graph grows.
struct Graph::Arena : Index, GraphTables {
#define PTSPEC_DEQUE(Name) std::deque<Name>,
  std::tuple<PTSPEC_KINDS(PTSPEC_DEQUE) std::nullptr_t> pools;
#undef PTSPEC_DEQUE

  Arena() = default;
  Arena(const Arena& other) : Index(other), GraphTables(other) {
    for (size_t i = 0; i < kinds.size(); ++i) {
      with_type_of(kinds[i], [&]<class T>(T* /*type*/) {
        values[i] = &pool<T>().emplace_back(*static_cast<const T*>(values[i]));
      });
    }
  }

  template <class T>
  std::deque<T>& pool() {
    return std::get<std::deque<T>>(pools);
  }

  const Arena* below() const { return static_cast<const Arena*>(base); }

  Ref find(NameTable Arena::* table, std::string_view name) const {
    const Ref ref = find_name(this->*table, name);
    return ref || base == nullptr ? ref : below()->find(table, name);
  }

  Ref find_global(std::string_view module, std::string_view name) const {
    const auto names = globals.find(module);
    const Ref ref = names == globals.end() ? Ref{} : find_name(names->second, name);
    return ref || base == nullptr ? ref : below()->find_global(module, name);
  }

  // The first object with a name becomes the one that the name stands for.
  void name(NameTable& table, const std::string& text, Ref ref) {
    table.emplace(text, ref);
    kept = std::max<size_t>(kept, ref.id + 1);
  }

  template <class T>
  void register_name(Ref ref, const T& value) {
    if constexpr (std::is_same_v<T, Str>) {
      if (value.identity == StrIdentity::Interned) name(interned, value.text, ref);
      if (value.identity == StrIdentity::Own) name(own, value.text, ref);
    } else if constexpr (std::is_same_v<T, Layout>) {
      name(layouts, value.name, ref);
    } else if constexpr (std::is_same_v<T, Global>) {
      all_globals.push_back(ref);
      kept = std::max<size_t>(kept, ref.id + 1);
      if (value.extension_code == 0) name(globals[value.module], value.name, ref);
    }
  }

  template <class T>
  T* store(Ref ref, T& value) {
    register_name(ref, value);
    return &pool<T>().emplace_back(std::move(value));
  }

  void remove_last() {
    with_type_of(kinds.back(), [this]<class T>(T* /*type*/) { pool<T>().pop_back(); });
    kinds.pop_back();
    values.pop_back();
  }

  size_t own_place(Ref ref) const {
    if (ref.id < first_id || ref.id - first_id >= kinds.size()) {
      throw Error::usage("object " + std::to_string(ref.id) + " is not this graph's to change");
    }
    return ref.id - first_id;
  }
};

Graph::Graph() : arena_(std::make_unique<Arena>()), index_(arena_.get()) {
  add(None{});
  add(Bool{false});
  add(Bool{true});
}

Graph::Graph(const Graph& other)
    : arena_(std::make_unique<Arena>(*other.arena_)), index_(arena_.get()) {}
Graph::Graph(Graph&& other) noexcept = default;
Graph::~Graph() = default;

Graph& Graph::operator=(Graph other) noexcept {
  arena_ = std::move(other.arena_);
  index_ = arena_.get();
  return *this;
}

Graph Graph::on_top_of(const Graph& base) {
  Graph graph;
  graph.arena_->kinds.clear();
  graph.arena_->values.clear();
  graph.arena_->base = base.arena_.get();
  graph.arena_->first_id = static_cast<uint32_t>(base.size());
  graph.keep_all();
  return graph;
}

void Graph::forget_down_to(size_t size) {
  while (this->size() > std::max(size, arena_->kept)) arena_->remove_last();
}

void Graph::keep_all() { arena_->kept = size(); }

void Graph::refuse_absent() {
  throw Error::usage("an object is absent, or belongs to another graph");
}

void Graph::refuse_kind(Ref ref, Kind expected) const {
  throw Error::usage("expected an object of kind " + std::string(to_string(expected)) + ", not " +
                     std::string(to_string(kind(ref))));
}

template <class T>
Ref Graph::add(T value) {
  const Ref ref{static_cast<uint32_t>(size())};
  arena_->values.push_back(arena_->store(ref, value));
  arena_->kinds.push_back(kKindOf<T>);
  return ref;
}

template <class T>
T& Graph::edit(Ref ref) {
  get<T>(ref);
  return *static_cast<T*>(arena_->values[arena_->own_place(ref)]);
}

template <class T>
void Graph::replace(Ref ref, T value) {
  const size_t place = arena_->own_place(ref);
  arena_->values[place] = arena_->store(ref, value);
  arena_->kinds[place] = kKindOf<T>;
  keep_all();  // The values no longer lie in the order of their ids.
}

// NOLINTBEGIN(bugprone-macro-parentheses): Name is a type.
#define PTSPEC_INSTANTIATE(Name)         \
  template Ref Graph::add<Name>(Name);   \
  template Name& Graph::edit<Name>(Ref); \
  template void Graph::replace<Name>(Ref, Name);
// NOLINTEND(bugprone-macro-parentheses)
PTSPEC_KINDS(PTSPEC_INSTANTIATE)
#undef PTSPEC_INSTANTIATE

Ref Graph::integer(int64_t value) { return add(Int{value}); }

Ref Graph::str(std::string text) {
  return is_singleton_text(text) ? intern(text) : add(Str{std::move(text)});
}

Ref Graph::intern(std::string_view text) {
  const Ref known = find_interned(text);
  return known ? known : add(Str{std::string(text), StrIdentity::Interned});
}

Ref Graph::own_str(std::string_view text) {
  const Ref known = arena_->find(&Arena::own, text);
  return known ? known : add(Str{std::string(text), StrIdentity::Own});
}

Ref Graph::ordered_dict(std::vector<Entry> entries, Ref state) {
  return add(Object{.callable = global("collections", "OrderedDict"),
                    .args = tuple({}),
                    .dictitems = std::move(entries),
                    .state = state});
}

Ref Graph::call(Ref callable, std::vector<Ref> args) {
  return add(Object{.callable = callable, .args = tuple(std::move(args))});
}

Ref Graph::global(std::string_view module, std::string_view name) {
  const Ref known = arena_->find_global(module, name);
  return known ? known : add(Global{.module = std::string(module), .name = std::string(name)});
}

Ref Graph::layout(std::string_view name) {
  const Ref known = arena_->find(&Arena::layouts, name);
  return known ? known : add(Layout{std::string(name)});
}

bool Graph::adopt_as_interned(Ref str) {
  const Str& value = get<Str>(str);
  if (const Ref known = find_interned(value.text)) return known == str;
  if (value.identity != StrIdentity::Fresh) return false;
  edit<Str>(str).identity = StrIdentity::Interned;
  arena_->register_name(str, value);
  return true;
}

Ref Graph::find_interned(std::string_view text) const {
  return arena_->find(&Arena::interned, text);
}

const Effects* Graph::effects(Ref ref) const {
  const std::map<Ref, Effects>& all = static_cast<const Arena&>(index_->owner(ref)).effects;
  const auto found = all.find(ref);
  return found == all.end() ? nullptr : &found->second;
}

Effects& Graph::edit_effects(Ref ref) {
  arena_->own_place(ref);
  keep_all();
  return arena_->effects[ref];
}

void Graph::remove_effects(Ref ref) { arena_->effects.erase(ref); }

std::vector<Ref> Graph::objects_with_effects() const {
  std::vector<Ref> found;
  for (const Arena* arena = arena_.get(); arena != nullptr; arena = arena->below()) {
    for (const auto& entry : arena->effects) found.push_back(entry.first);
  }
  return found;
}

std::vector<Ref> Graph::globals() const {
  std::vector<Ref> found = arena_->all_globals;
  std::erase_if(found, [this](Ref ref) { return kind(ref) != Kind::Global; });  // It was replaced.
  return found;
}

bool Graph::is_ordered_dict(Ref ref) const {
  const auto* object = get_if<Object>(ref);
  return object != nullptr && object->how == Object::How::Call &&
         is_global(object->callable, "collections", "OrderedDict") &&
         get<Tuple>(object->args).items.empty();
}

std::string_view to_string(Kind kind) {
#define PTSPEC_NAME(Name) #Name,
  static constexpr std::string_view kNames[] = {PTSPEC_KINDS(PTSPEC_NAME)};
#undef PTSPEC_NAME
  return kNames[static_cast<size_t>(kind)];
}

bool is_singleton_text(std::string_view text) {
  if (text.empty()) return true;
  if (text.size() > 2) return false;
  const auto first = take_code_point(text, Surrogates::Allow);
  return first && *first < 256 && text.empty();
}

}  // namespace ptspec
