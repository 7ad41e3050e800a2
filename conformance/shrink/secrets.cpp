// All that a file may give away, and a neutral look-alike for each such thing.

#include "conformance/shrink/secrets.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "conformance/shrink/arrays.h"
#include "conformance/shrink/data.h"
#include "conformance/shrink/miniature.h"
#include "conformance/shrink/neutral.h"
#include "conformance/shrink/passes.h"
#include "conformance/shrink/storages.h"
#include "reference/object/walk.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"

namespace ptspec::shrink {
namespace {

std::string some_bytes(const Blob& data) {
  constexpr uint64_t kShown = 16;
  return fmt::format("{} bytes: {}{}", data.size(),
                     to_hex(data.read(0, std::min(data.size(), kShown))),
                     data.size() > kShown ? "..." : "");
}

void add_texts(const Graph& graph, const std::vector<Slot>& slots, Secrets& secrets) {
  std::map<std::string_view, size_t> number_of;
  std::vector<std::vector<Slot>> places;
  for (const Slot& slot : slots) {
    const auto* str = graph.get_if<Str>(slot.value);
    if (str == nullptr) continue;
    const auto [place, is_new] = number_of.try_emplace(str->text, places.size());
    if (is_new) places.emplace_back();
    places[place->second].push_back(slot);
  }
  std::set<std::string> given;
  std::map<std::string, size_t> next_number;
  for (const std::vector<Slot>& group : places) {
    const std::string& text = graph.get<Str>(group.front().value).text;
    if (is_neutral_text(text)) continue;
    std::string alike = look_alike(text);
    for (size_t& number = next_number[alike]; number_of.contains(alike) || given.contains(alike);) {
      alike = look_alike(text, ++number);
    }
    given.insert(alike);
    secrets.push_back({"the text " + repr(text, kLongestShown), [group, alike](Sample& sample) {
                         std::map<Ref, Ref> replaced;  // One object stays one, and two stay two.
                         for (const Slot& slot : group) {
                           Ref& ref = replaced[slot.value];
                           if (!ref) ref = sample.checkpoint.graph.str(alike);
                           set_slot(sample.checkpoint, slot, ref);
                         }
                       }});
  }
}

double look_alike_float(double value) {
  if (std::isnan(value)) return std::numeric_limits<double>::quiet_NaN();
  return value == 0 || std::isinf(value) ? value : std::copysign(0.5, value);
}

std::string look_alike_big_int(const std::string& bytes) {
  std::string alike(bytes.size(), '\0');
  const auto top = static_cast<unsigned char>(bytes.back());
  if (top == 0) alike.rbegin()[1] = '\x80';
  if (top != 0) alike.back() = top < 0x80 ? '\x01' : '\x80';
  return alike;
}

// Numbers, bytes and torch's small values. Keys must stay apart, so each gets the first free one.
class ScalarSecrets {
 public:
  ScalarSecrets(const Graph& graph, const std::vector<Slot>& slots, Secrets& secrets)
      : graph_(graph), secrets_(secrets) {
    for (const Slot& slot : slots) {
      const auto* number = graph.get_if<Int>(slot.value);
      if (slot.hashed && number != nullptr) taken_[slot.holder].insert(number->value);
    }
  }

  void add(const Slot& slot) {
    const Ref ref = slot.value;
    const bool is_fixed = slot.freedom == Freedom::Fixed;
    if (const auto* number = graph_.get_if<Int>(ref); number != nullptr) {
      is_fixed ? list_fixed_int(number->value) : add_int(slot, number->value);
    } else if (const auto* big = graph_.get_if<BigInt>(ref)) {
      std::string alike = look_alike_big_int(big->bytes);
      alike.front() = static_cast<char>(apart(slot));
      if (alike != big->bytes) replace(slot, "the number", BigInt{alike});
    } else if (const auto* real = graph_.get_if<Float>(ref)) {
      const double alike = look_alike_float(real->value) + static_cast<double>(apart(slot));
      if (alike != real->value && !std::isnan(alike)) replace(slot, "the number", Float{alike});
    } else if (const auto* bytes = graph_.get_if<Bytes>(ref)) {
      add_bytes<Bytes>(slot, bytes->data);
    } else if (const auto* array = graph_.get_if<ByteArray>(ref)) {
      add_bytes<ByteArray>(slot, array->data);
    } else if (const auto* size = graph_.get_if<Size>(ref)) {
      Dims alike = size->dims;
      for (int64_t& dim : alike) dim = is_neutral_number(dim) ? dim : look_alike_number(dim);
      if (alike != size->dims) replace(slot, "the value", Size{alike});
    } else if (const auto* device = graph_.get_if<Device>(ref)) {
      if (is_neutral_device(fmt::format("{}:{}", device->type, device->index.value_or(0)))) return;
      replace(slot, "the value",
              Device{is_neutral_device(device->type) ? device->type : "cuda", 0});
    }
  }

 private:
  static size_t apart(const Slot& slot) {
    return slot.hashed && slot.freedom != Freedom::Fixed ? slot.index : 0;
  }

  template <class T>
  void replace(const Slot& slot, std::string_view what, const T& alike) {
    secrets_.push_back({fmt::format("{} {}", what, summary(graph_, slot.value)),
                        [ref = slot.value, slot, alike](Sample& sample) {
                          Graph& graph = sample.checkpoint.graph;
                          // Python keeps no identity for a number, and the graph may share one.
                          if (graph.kind(ref) > Kind::Float) return graph.replace(ref, alike);
                          set_slot(sample.checkpoint, slot, graph.add(alike));
                        }});
  }

  // Another number would be another type. A small one is a flag or the size of a field.
  void list_fixed_int(int64_t number) {
    constexpr int64_t kLargestUsual = 4'096;
    if (is_neutral_number(number) || (number > 0 && number < kLargestUsual)) return;
    secrets_.push_back({fmt::format("the number {}", number)});
  }

  void add_int(const Slot& slot, int64_t number) {
    if (is_neutral_number(number)) return;
    int64_t alike = look_alike_number(number);
    while (slot.hashed && alike != number && !taken_[slot.holder].insert(alike).second) ++alike;
    replace(slot, "the number", Int{alike});
  }

  template <class T>
  void add_bytes(const Slot& slot, const std::string& data) {
    // numpy spells its types and units with a letter or two.
    const bool is_code = data.size() <= 2 && std::ranges::all_of(data, [](char c) {
                           return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
                         });
    if (is_code && slot.freedom == Freedom::Fixed) return;
    std::string alike = look_alike_bytes(data);
    // The bytes of a numpy scalar must also be valid as UTF-32.
    for (size_t i = 0; i < alike.size() && slot.freedom == Freedom::Fixed; ++i) {
      alike[i] = i % 4 != 0 ? '\0' : alike.back() == '\x80' ? '\x80' : '\x01';
    }
    if (!alike.empty()) alike.front() = static_cast<char>(alike.front() + apart(slot));
    if (alike == data) return;
    replace(slot, "", T{std::move(alike)});
    secrets_.back().shown = "a value of " + some_bytes(*memory_blob(data));
  }

  const Graph& graph_;
  Secrets& secrets_;
  std::map<Ref, std::set<int64_t>> taken_;
};

// Gives the slots that are left when the data of the arrays is set aside.
std::vector<Slot> add_arrays(const Graph& graph, std::vector<Slot> slots, Secrets& secrets) {
  std::set<std::pair<Ref, size_t>> data_places;
  for (const Slot& slot : slots) {
    const auto array = array_parts(graph, slot.value);
    if (!array || !data_places.emplace(array->tuple, array->data_index).second) continue;
    if (!std::ranges::all_of(array->shape, is_neutral_number)) {
      secrets.push_back({fmt::format("the shape ({}) of an array", fmt::join(array->shape, ", "))});
    }
    if (has_neutral_data(graph, *array)) continue;
    secrets.push_back({fmt::format("the data of a numpy array, {} bytes", array->bytes),
                       [ref = slot.value, shape = array->shape](Sample& sample) {
                         reshape_array(sample.checkpoint.graph, ref, shape);
                       }});
  }
  std::erase_if(slots, [&](const Slot& slot) {
    return slot.field == Field::Item && data_places.contains({slot.holder, slot.index});
  });
  return slots;
}

bool holds_private_data(const Graph& graph, Ref ref) {
  return std::ranges::any_of(children(graph, ref), [&](Ref part) {
    const auto* storage = graph.get_if<Storage>(part);
    if (storage != nullptr) return !is_neutral_data(*storage->data);
    return unwrap_tensor(graph, part) && holds_private_data(graph, part);
  });
}

void add_tensors(const Checkpoint& checkpoint, const std::vector<Slot>& slots, Secrets& secrets) {
  const Graph& graph = checkpoint.graph;
  uint64_t series = 0;
  for (const StorageUsers& users : storage_users(checkpoint)) {
    const BlobPtr& data = graph.get<Storage>(users.storage).data;
    const BlobPtr alike = resized_data(counting_data(users.dtype, 0, series++), data->size());
    if (is_neutral_data(*data)) continue;
    secrets.push_back(
        {fmt::format("the data of a {} storage, {}", info(users.dtype).name, some_bytes(*data)),
         [ref = users.storage, alike](Sample& sample) {
           sample.checkpoint.graph.edit<Storage>(ref).data = alike;
         }});
  }
  for (const Slot& slot : slots) {
    const Ref ref = slot.value;
    if (has_parts(graph, ref) && holds_private_data(graph, ref)) {
      secrets.push_back({"all the data of a " + summary(graph, ref), [ref](Sample& sample) {
                           miniaturise_parts(sample.checkpoint.graph, ref);
                         }});
    }
    const auto* tensor = graph.get_if<Tensor>(ref);
    const auto* meta = graph.get_if<MetaTensor>(ref);
    if ((tensor != nullptr && !std::ranges::all_of(tensor->size, is_neutral_number)) ||
        (meta != nullptr && !std::ranges::all_of(meta->size, is_neutral_number))) {
      secrets.push_back({"the shape of a " + summary(graph, ref)});
    }
  }
}

void add_layout_numbers(const Sample& sample, Secrets& secrets) {
  const auto alignment = static_cast<int64_t>(sample.checkpoint.profile.alignment);
  if (!is_neutral_number(alignment)) {
    secrets.push_back({fmt::format("the alignment {}", alignment), [alignment](Sample& edited) {
                         edited.checkpoint.profile.alignment = look_alike_number(alignment);
                       }});
  }
  for (const auto& entry : sample.encoding.quirks) {
    const auto length = static_cast<int64_t>(entry.second);
    if (is_neutral_number(length)) continue;
    secrets.push_back({fmt::format("the length {} of: {}", length, quirk_info(entry.first).text),
                       [quirk = entry.first, length](Sample& edited) {
                         edited.encoding.quirks[quirk] = look_alike_number(length);
                       }});
  }
}

}  // namespace

Secrets secrets_of(const Sample& sample) {
  const Graph& graph = sample.checkpoint.graph;
  Secrets secrets;
  const std::vector<Slot> slots = add_arrays(graph, slots_of(sample.checkpoint), secrets);
  add_texts(graph, slots, secrets);
  ScalarSecrets scalars(graph, slots, secrets);
  for (const Slot& slot : slots) scalars.add(slot);
  add_tensors(sample.checkpoint, slots, secrets);
  add_name_secrets(sample.checkpoint, slots, secrets);
  add_layout_numbers(sample, secrets);
  return secrets;
}

void hide_secrets(Search& search) {
  Secrets secrets = secrets_of(*search.best());
  std::erase_if(secrets, [](const Secret& secret) { return !secret.hide; });
  search.take_each(
      {Trait::Item, "make a name, a number or the data neutral"}, secrets,
      [](Sample& sample, const Secret& secret) { secret.hide(sample); }, Effort::All);
}

void hide_all_secrets(Sample& sample) {
  for (const Secret& secret : secrets_of(sample)) {
    if (secret.hide) secret.hide(sample);
  }
}

std::vector<std::string> private_parts(const Sample& sample) {
  std::vector<std::string> lines;
  std::set<std::string> met;
  for (Secret& secret : secrets_of(sample)) {
    if (met.insert(secret.shown).second) lines.push_back(std::move(secret.shown));
  }
  return lines;
}

}  // namespace ptspec::shrink
