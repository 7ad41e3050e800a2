#include <algorithm>
#include <array>
#include <vector>

#include "conformance/features/features.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::tags {
namespace {

constexpr std::array<std::string_view, 3> kTierNames = {"core", "extended", "exotic"};

void add_dtypes(std::vector<Tag>& all, Tier tier, std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    all.push_back({name, tier, "A tensor or storage of dtype " + name + "."});
  }
}

// Users' lists of what they lack depend on these, so a released tag keeps its name and meaning.
std::vector<Tag> every_tag() {
  using enum Tier;
  std::vector<Tag> all;
  add_dtypes(all, Core,
             {"float16", "float32", "float64", "bfloat16", "int8", "int16", "int32", "int64",
              "uint8", "bool"});
  // clang-format off
  all.insert(all.end(), {
      {"zip", Core, "The ZIP container, the default from torch 1.6."},
      {"protocol-2", Core, "Pickle protocol 2, the default."},
      {"ordered-dict", Core, "An OrderedDict, such as a state_dict."},
      {"bare-tensor", Core, "The saved object is a tensor, not a container."},
      {"nested-containers", Core, "A tensor more than one container deep."},
      {"sequences", Core, "A tensor reached through a list or a tuple."},
      {"integer-keys", Core, "A tensor reached through an integer key."},
      {"plain-values", Core, "None, bools, ints, floats or strings beside the tensors."},
      {"big-ints", Core, "An integer outside 32 bits."},
      {"non-ascii", Core, "A string or a record name that is not ASCII."},
      {"offset", Core, "A tensor that covers only part of its storage, or starts inside it."},
      {"strided", Core, "A tensor whose strides are not the row-major ones of its shape."},
      {"overlapping", Core, "A tensor that shows a stored element twice, as with a zero stride."},
      {"shared-storage", Core, "Several tensors on one storage."},
      {"shared-objects", Core, "One tensor or container at several paths."},
      {"rank-zero", Core, "A tensor with no dimensions."},
      {"high-rank", Core, "A tensor with more than four dimensions."},
      {"empty", Core, "A tensor with no elements."},
      {"parameter", Core, "An nn.Parameter."},
      {"device", Core, "A storage saved from a device other than the CPU."},
  });
  // clang-format on
  add_dtypes(all, Extended, {"complex64",        "complex128",  "complex32",       "bcomplex32",
                             "uint16",           "uint32",      "uint64",          "float8_e4m3fn",
                             "float8_e4m3fnuz",  "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu",
                             "float4_e2m1fn_x2", "bits8",       "bits16",          "bits1x8",
                             "bits2x4",          "bits4x2",     "qint8",           "quint8",
                             "qint32",           "quint4x2",    "quint2x4"});
  // clang-format off
  all.insert(all.end(), {
      {"legacy", Extended, "The container without ZIP, the default before torch 1.6."},
      {"zip64", Extended, "Sizes, offsets or counts that only the zip64 fields hold."},
      {"large", Extended, "A file over 4 GiB; made on demand."},
      {"cycles", Extended, "An object that contains itself."},
      {"sets", Extended, "A set or a frozenset."},
      {"bytes", Extended, "A bytes or a bytearray."},
      {"surrogates", Extended, "A string with a lone surrogate, which is not valid UTF-8."},
      {"other-keys", Extended, "A mapping key that is neither a string nor an integer."},
      {"other-mappings", Extended, "A defaultdict, a Counter or another subclass of dict."},
      {"torch-values", Extended, "A torch.Size, device, dtype, layout or quantisation scheme as a value."},
      {"numpy", Extended, "A numpy array, scalar or dtype."},
      {"modules", Extended, "A whole nn.Module."},
      {"objects", Extended, "An instance of any other class, or a class or function itself."},
      {"conj", Extended, "A tensor with the conjugate bit."},
      {"neg", Extended, "A tensor with the negative bit."},
      {"attributes", Extended, "A tensor or Parameter with Python attributes."},
      {"subclass", Extended, "An instance of a Tensor subclass."},
      {"wrapper-subclass", Extended, "A Tensor subclass whose data lives in its attributes."},
      {"bare-storage", Extended, "A storage as a value, outside any tensor."},
      {"cpu-copy", Extended, "A tensor from a device without storages, such as XLA, saved as a CPU copy."},
      {"meta", Extended, "A tensor on the meta device, which has no data."},
      {"sparse", Extended, "A sparse tensor of any layout."},
      {"quantized", Extended, "A quantised tensor."},
      {"nested-tensor", Extended, "A nested tensor, strided or jagged."},
  });
  // clang-format on
  // clang-format off
  all.insert(all.end(), {
      {"protocol-0", Exotic, "Pickle protocol 0, which torch writes but cannot load."},
      {"protocol-1", Exotic, "Pickle protocol 1."},
      {"protocol-3", Exotic, "Pickle protocol 3."},
      {"protocol-4", Exotic, "Pickle protocol 4."},
      {"protocol-5", Exotic, "Pickle protocol 5."},
      {"python2", Exotic, "The byte strings of Python 2."},
      {"unusual-pickle", Exotic, "Legal opcodes or encodings that torch's pickler would not choose."},
      {"old-rebuild", Exotic, "The forms of torch 0.4 and before: _rebuild_tensor, or None for hooks."},
      {"storage-views", Exotic, "A storage that is a window on another, as in torch 0.4 and before."},
      {"big-endian", Exotic, "Storage data in big-endian order."},
      {"deflate", Exotic, "A compressed record."},
      {"no-crc", Exotic, "CRC fields left at zero."},
      {"alignment", Exotic, "A storage alignment other than 64."},
      {"skip-data", Exotic, "Storages that were saved without their data, and read as zeros."},
      {"rezipped", Exotic, "A ZIP layout other than torch's: order, padding, headers or extra records."},
      {"unknown-classes", Exotic, "A class that neither torch, numpy nor Python itself has."},
      {"silent-damage", Exotic, "Damage that torch.load itself does not notice."},
  });
  // clang-format on
  return all;
}

}  // namespace

std::string_view to_string(Tier tier) { return kTierNames.at(static_cast<size_t>(tier)); }

std::optional<Tier> tier_named(std::string_view name) {
  const auto found = std::ranges::find(kTierNames, name);
  if (found == kTierNames.end()) return std::nullopt;
  return static_cast<Tier>(found - kTierNames.begin());
}

std::span<const Tag> vocabulary() {
  static const std::vector<Tag> all = every_tag();
  return all;
}

const Tag* find_tag(std::string_view name) {
  const auto found = std::ranges::find(vocabulary(), name, &Tag::name);
  return found == vocabulary().end() ? nullptr : &*found;
}

Tier tier_of(const Features& features) {
  Tier tier = Tier::Core;
  for (const std::string& name : features) {
    const Tag* tag = find_tag(name);
    if (tag == nullptr) throw Error::usage("there is no feature " + repr(name));
    tier = std::max(tier, tag->tier);
  }
  return tier;
}

}  // namespace ptspec::tags
