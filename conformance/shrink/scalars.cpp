// Plainer and shorter keys, class names, numbers and texts.

#include <algorithm>
#include <map>
#include <set>

#include "conformance/shrink/neutral.h"
#include "conformance/shrink/passes.h"
#include "conformance/shrink/slots.h"
#include "reference/object/integer.h"
#include "reference/support/text.h"

namespace ptspec::shrink {
namespace {

// Only this many texts or numbers get tries of their own.
constexpr size_t kFewScalars = 3;

// The keys that the user chose, of strings or of any other kind.
std::vector<Slot> free_keys(const Checkpoint& checkpoint, bool strings) {
  const std::vector<Slot> slots = slots_of(checkpoint);
  std::vector<Slot> keys;
  for (const Slot& slot : slots) {
    if (slot.field != Field::Key || !slots[slot.end].takes_anything()) continue;
    const auto* str = checkpoint.graph.get_if<Str>(slot.value);
    if ((str != nullptr) != strings) continue;
    if (str == nullptr || str->text != plain_name(slot.index)) keys.push_back(slot);
  }
  return keys;
}

// Each takes the name of its place, or failing that the next that is free.
void rename_keys(Sample& sample, const std::vector<Slot>& keys, const Mask& mask) {
  Graph& graph = sample.checkpoint.graph;
  std::map<Ref, std::set<std::string>> taken;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (mask[i]) set_slot(sample.checkpoint, keys[i], Graph::none());
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!mask[i]) continue;
    const auto [names, is_new] = taken.try_emplace(keys[i].holder);
    for (const Entry& entry : is_new ? entries_in(graph, keys[i].holder) : std::vector<Entry>()) {
      if (const auto* str = graph.get_if<Str>(entry.key)) names->second.insert(str->text);
    }
    size_t number = keys[i].index;
    while (!names->second.insert(plain_name(number)).second) ++number;
    set_slot(sample.checkpoint, keys[i], graph.str(plain_name(number)));
  }
}

void rename_class(Sample& sample, Ref ref, const std::string& module, const std::string& name) {
  Graph& graph = sample.checkpoint.graph;
  const auto& old = graph.get<Global>(ref);
  const Ref renamed = graph.add(
      Global{.module = module, .name = name, .source_file = old.source_file, .source = old.source});
  for (const Slot& slot : slots_of(sample.checkpoint)) {
    if (slot.value == ref) set_slot(sample.checkpoint, slot, renamed);
  }
}

std::vector<Ref> own_classes(const Checkpoint& checkpoint) {
  std::vector<Ref> classes;
  for (const Slot& slot : slots_of(checkpoint)) {
    const auto* global = checkpoint.graph.get_if<Global>(slot.value);
    if (global == nullptr || is_library_global(*global) || global->extension_code != 0) continue;
    if (std::ranges::count(classes, slot.value) == 0) classes.push_back(slot.value);
  }
  return classes;
}

void number_classes(Sample& sample) {
  size_t number = 0;
  for (const Ref ref : own_classes(sample.checkpoint)) {
    if (!is_neutral_class(sample.checkpoint.graph.get<Global>(ref))) continue;
    const Global plain = neutral_class(++number);
    rename_class(sample, ref, plain.module, plain.name);
  }
}

// Where the name of a class must stay, half of it may do.
std::vector<Move> half_renamings(const Sample& base) {
  std::vector<Move> moves;
  const Global plain = neutral_class(1);
  for (const Ref ref : own_classes(base.checkpoint)) {
    const Global old = base.checkpoint.graph.get<Global>(ref);
    if (old.module == plain.module || old.name == plain.name) continue;
    moves.push_back({{Trait::Class, "move the class to __main__"},
                     [=](Sample& sample) { rename_class(sample, ref, plain.module, old.name); }});
    moves.push_back({{Trait::Class, "rename the class"},
                     [=](Sample& sample) { rename_class(sample, ref, old.module, plain.name); }});
  }
  return moves;
}

// A text, and the way to put another in its place.
struct TextSite {
  Trait trait;
  std::string text;
  std::function<void(Sample&, const std::string&)> set;
};

std::vector<std::string> characters_of(std::string_view text) {
  std::vector<std::string> characters;
  while (!text.empty()) {
    const std::string_view before = text;
    if (!take_code_point(text, Surrogates::Allow)) text.remove_prefix(1);
    characters.emplace_back(before.substr(0, before.size() - text.size()));
  }
  return characters;
}

// Keeps the shortest start that holds, and of that the shortest end.
void shorten(Search& search, const TextSite& site) {
  const std::vector<std::string> characters = characters_of(site.text);
  const auto part = [&](size_t first, size_t end) {
    std::string text;
    for (size_t i = first; i < end; ++i) text += characters[i];
    return text;
  };
  const Step step{site.trait, "shorten " + repr(site.text, 20)};
  const size_t end =
      1 + search.take_boldest(step, characters.size() - 1,
                              [&](Sample& sample, size_t i) { site.set(sample, part(0, i + 1)); });
  search.take_boldest(step, end - 1,
                      [&](Sample& sample, size_t i) { site.set(sample, part(end - i - 1, end)); });
}

bool repeats_a_key(Graph& graph, const Slot& slot, const std::string& text) {
  return slot.field == Field::Key &&
         std::ranges::any_of(entries_in(graph, slot.holder), [&](const Entry& entry) {
           const auto* key = graph.get_if<Str>(entry.key);
           return key != nullptr && key->text == text;
         });
}

template <class T>
void add_bytes_site(const Graph& graph, const Slot& slot, std::vector<TextSite>& sites) {
  const auto* bytes = graph.get_if<T>(slot.value);
  if (bytes == nullptr || bytes->data.size() <= 1) return;
  sites.push_back({Trait::Value, bytes->data, [slot](Sample& sample, const std::string& data) {
                     set_slot(sample.checkpoint, slot, sample.checkpoint.graph.add(T{data}));
                   }});
}

// A lone integer key, or an integer past 64 bits, goes to the first of a narrower opcode.
void lower_wide_numbers(Search& search) {
  const std::shared_ptr<const Sample> base = search.best();
  const Graph& graph = base->checkpoint.graph;
  std::vector<Slot> sites = slots_of(base->checkpoint);
  std::erase_if(sites, [&](const Slot& slot) {
    const auto* number = graph.get_if<Int>(slot.value);
    const bool is_key = slot.field == Field::Key && number != nullptr && number->value > 1;
    return slot.freedom == Freedom::Fixed || (!is_key && graph.kind(slot.value) != Kind::BigInt);
  });
  if (sites.size() != 1) return;
  std::vector<std::string> smaller;
  for (const size_t length : {1, 2, 3, 5, 9}) {
    if (length > encode_long(graph, sites[0].value).size()) break;
    smaller.push_back(std::string(length - 1, '\0') + '\x01');
  }
  search.take_boldest(
      {Trait::Value, "make the number smaller"}, smaller.size(), [&](Sample& sample, size_t i) {
        set_slot(sample.checkpoint, sites[0], decode_long(sample.checkpoint.graph, smaller[i]));
      });
}

std::vector<TextSite> text_sites(const Checkpoint& checkpoint) {
  const Graph& graph = checkpoint.graph;
  std::vector<TextSite> sites;
  const auto is_plain = [](const std::string& text) { return text.size() <= 1; };
  if (const auto& prefix = checkpoint.profile.prefix; prefix && !is_plain(*prefix)) {
    sites.push_back({Trait::Prefix, *prefix, [](Sample& sample, const std::string& text) {
                       sample.checkpoint.profile.prefix = text;
                     }});
  }
  const std::vector<Slot> slots = slots_of(checkpoint);
  for (const Slot& slot : slots) {
    const bool is_key = slot.field == Field::Key && slots[slot.end].takes_anything();
    if (!is_key && slot.freedom != Freedom::Removable) continue;
    if (const auto* str = graph.get_if<Str>(slot.value); str != nullptr && !is_plain(str->text)) {
      if (is_key && (str->text == plain_name(slot.index) || is_library_word(str->text))) continue;
      sites.push_back({is_key ? Trait::Key : Trait::Value, str->text,
                       [slot](Sample& sample, const std::string& text) {
                         if (!repeats_a_key(sample.checkpoint.graph, slot, text)) {
                           set_slot(sample.checkpoint, slot, sample.checkpoint.graph.str(text));
                         }
                       }});
    } else if (!slot.hashed) {
      add_bytes_site<Bytes>(graph, slot, sites);
      add_bytes_site<ByteArray>(graph, slot, sites);
    }
  }
  return sites;
}

}  // namespace

void use_plain_names(Search& search) {
  for (const bool strings : {false, true}) {
    const std::vector<Slot> keys = free_keys(search.best()->checkpoint, strings);
    search.take_most({Trait::Key, strings ? "give the key a plain name" : "make the key a string"},
                     keys.size(),
                     [&](Sample& sample, const Mask& mask) { rename_keys(sample, keys, mask); });
  }
  search.take_in_turn(half_renamings);
  search.attempt({Trait::Class, "number the classes from 1"}, number_classes);
}

void use_plain_numbers(Search& search) {
  lower_wide_numbers(search);
  const auto free_ints = [&] {
    const std::shared_ptr<const Sample> base = search.best();
    std::vector<std::pair<Slot, int64_t>> found;
    for (const Slot& slot : slots_of(base->checkpoint)) {
      const auto* number = base->checkpoint.graph.get_if<Int>(slot.value);
      if (number == nullptr || slot.freedom == Freedom::Fixed || slot.hashed) continue;
      if (number->value > 1 || number->value < -1) found.emplace_back(slot, number->value);
    }
    return found;
  };
  const auto set = [](Sample& sample, const std::pair<Slot, int64_t>& site, int64_t magnitude) {
    set_slot(sample.checkpoint, site.first,
             sample.checkpoint.graph.integer(site.second < 0 ? -magnitude : magnitude));
  };
  const Step step{Trait::Value, "make the number smaller"};
  search.take_each(step, free_ints(),
                   [&](Sample& sample, const auto& site) { set(sample, site, 1); });
  const auto left = free_ints();
  if (left.size() > kFewScalars) return;
  for (const auto& site : left) {
    const int64_t magnitude = site.second < 0 ? -std::max(site.second, -INT64_MAX) : site.second;
    const std::vector<int64_t> smaller = neutral_numbers_below(magnitude, 1);
    search.take_boldest(step, smaller.size(),
                        [&](Sample& sample, size_t i) { set(sample, site, smaller[i]); });
  }
}

void shorten_texts(Search& search) {
  const std::vector<TextSite> sites = text_sites(search.best()->checkpoint);
  if (sites.size() > kFewScalars && !search.options().exhaustive) return;
  for (const TextSite& site : sites) shorten(search, site);
}

}  // namespace ptspec::shrink
