#include "conformance/runner/judge/mistakes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "conformance/runner/judge/scene.h"
#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

using Guesses = std::vector<std::string>;

struct KnownMistake {
  std::string_view name;
  std::string_view doing;
  std::string_view rule;
  Guesses (*make)(const Scene&);
  Fit fit = Fit::Close;
};

// Views

int64_t itemsize_of(const Scene& scene) { return static_cast<int64_t>(scene.view.itemsize); }

ByteView row_major(ByteView view) {
  view.stride = view_of(view.itemsize, 0, view.size, contiguous_strides(view.size)).stride;
  return view;
}

ByteView starting_at(int64_t offset, ByteView view) {
  view.offset = offset;
  return view;
}

template <class Change>
Guesses with_view(const Scene& scene, Change change) {
  ByteView view = scene.view;
  change(view);
  return {scene.read(view)};
}

Guesses ignore_strides(const Scene& scene) { return {scene.read(row_major(scene.view))}; }

// Where the offset counts from: 0, but for a storage view.
int64_t window_of(const Scene& scene) {
  return scene.view.offset - scene.tensor.offset * itemsize_of(scene);
}

Guesses ignore_offset(const Scene& scene) {
  return {scene.read(starting_at(window_of(scene), scene.view))};
}

Guesses ignore_view(const Scene& scene) {
  return {scene.read(row_major(starting_at(window_of(scene), scene.view)))};
}

Guesses offset_in_bytes(const Scene& scene) {
  const int64_t offset = window_of(scene) + scene.tensor.offset;
  return {scene.read(starting_at(offset, scene.view)),
          scene.read(starting_at(offset - offset % itemsize_of(scene), scene.view))};
}

Guesses offset_scaled_wrongly(const Scene& scene) {
  const int64_t elements = scene.view.offset / itemsize_of(scene);
  return {scene.read(starting_at(elements * 4, scene.view)),
          scene.read(starting_at(scene.view.offset * 2, scene.view)),
          scene.read(starting_at(scene.view.offset * itemsize_of(scene), scene.view))};
}

Guesses offset_truncated(const Scene& scene) {
  const auto keeping = [&](int64_t range) {
    return scene.read(starting_at(scene.tensor.offset % range * itemsize_of(scene), scene.view));
  };
  return {keeping(0x100), keeping(0x10000)};
}

Guesses strides_in_bytes(const Scene& scene) {
  return with_view(scene, [&](ByteView& view) { view.stride = scene.tensor.stride; });
}

Guesses reverse_strides(const Scene& scene) {
  return with_view(scene, [](ByteView& view) { std::ranges::reverse(view.stride); });
}

Guesses column_major(const Scene& scene) {
  return with_view(scene, [](ByteView& view) {
    std::ranges::reverse(view.size);
    std::ranges::reverse(view.stride);
  });
}

Guesses assume_column_major(const Scene& scene) {
  return with_view(scene, [](ByteView& view) {
    const Dims backwards(view.size.rbegin(), view.size.rend());
    view.stride = view_of(view.itemsize, 0, backwards, contiguous_strides(backwards)).stride;
    std::ranges::reverse(view.stride);
  });
}

Guesses assume_dense(const Scene& scene) {
  return with_view(scene, [&](ByteView& view) {
    std::vector<size_t> fastest_first(view.size.size());
    std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
    std::ranges::stable_sort(fastest_first, {}, [&](size_t axis) { return view.stride[axis]; });
    int64_t step = itemsize_of(scene);
    for (const size_t axis : fastest_first) {
      view.stride[axis] = step;
      step *= view.size[axis];
    }
  });
}

Guesses ignore_last_stride(const Scene& scene) {
  if (scene.view.stride.empty()) return {};
  return with_view(scene, [&](ByteView& view) { view.stride.back() = itemsize_of(scene); });
}

Guesses replace_zero_strides(const Scene& scene) {
  ByteView by_one = scene.view;
  ByteView by_default = row_major(scene.view);
  for (size_t axis = 0; axis < by_one.stride.size(); ++axis) {
    if (scene.view.stride[axis] != 0) by_default.stride[axis] = scene.view.stride[axis];
    if (scene.view.stride[axis] == 0) by_one.stride[axis] = itemsize_of(scene);
  }
  return {scene.read(by_one), scene.read(by_default)};
}

Guesses ignore_window(const Scene& scene) {
  return {scene.read(starting_at(scene.tensor.offset * itemsize_of(scene), scene.view))};
}

Guesses whole_storage(const Scene& scene) {
  if (scene.storage.size() == scene.right.size()) return {};  // Then a plainer mistake fits.
  return {scene.storage, scene.with_signs(scene.storage, scene.tensor.conj, scene.tensor.neg),
          scene.storage.substr(std::min<size_t>(scene.view.offset, scene.storage.size()))};
}

// Signs and byte order

template <bool kConj, bool kNeg>
Guesses ignore_bits(const Scene& scene) {
  return {scene.with_signs(scene.right, kConj && scene.tensor.conj, kNeg && scene.tensor.neg)};
}

Guesses conjugate_wrongly(const Scene& scene) {
  if (!scene.tensor.conj) return {};
  return {scene.with_signs(scene.right, false, true), scene.with_signs(scene.right, true, true)};
}

Guesses flip_integer_sign(const Scene& scene) {
  if (!scene.tensor.neg || info(scene.tensor.dtype).number != Number::Signed) return {};
  std::string values = gather(scene.storage, scene.view);
  for (size_t end = scene.view.itemsize; end <= values.size(); end += scene.view.itemsize) {
    values[end - 1] ^= '\x80';
  }
  return {values};
}

// Few readers that miss the byte order know the conj and neg bits.
Guesses ignore_byteorder(const Scene& scene) {
  if (!scene.big_endian) return {};
  const std::string stored = swap_words(scene.storage, scene.word_size());
  return {scene.read(stored, scene.view), gather(stored, scene.view)};
}

Guesses swap_little_endian(const Scene& scene) {
  if (scene.big_endian) return {};
  return {scene.read(swap_words(scene.storage, scene.word_size()), scene.view),
          scene.read(swap_words(scene.storage, scene.view.itemsize), scene.view)};
}

Guesses swap_in_wrong_units(const Scene& scene) {
  if (!scene.big_endian) return {};
  const std::string stored = swap_words(scene.storage, scene.word_size());
  Guesses guesses;
  for (const size_t size : {2U, 4U, 8U, 16U}) {
    guesses.push_back(scene.read(swap_words(stored, size), scene.view));
    guesses.push_back(swap_words(gather(stored, scene.view), size));
  }
  return guesses;
}

// Numbers

Guesses through_narrow_type(const Scene& scene) {
  const std::string& right = scene.right;
  if (scene.tensor.dtype == DType::Float64 || scene.tensor.dtype == DType::Complex128) {
    return {map_elements<double>(right, [](double x) -> double { return static_cast<float>(x); })};
  }
  if (scene.tensor.dtype != DType::Int64) return {};
  const auto through_double = [](int64_t x) {
    const auto near = static_cast<double>(x);
    return near < 0x1p63 ? static_cast<int64_t>(near) : INT64_MAX;
  };
  return {
      map_elements<int64_t>(right, [](int64_t x) -> int64_t { return static_cast<int32_t>(x); }),
      map_elements<int64_t>(right, through_double)};
}

template <class Real>
Guesses tidy_floats(const std::string& right) {
  return {map_elements<Real>(right, [](Real x) { return std::isnan(x) ? Real(NAN) : x; }),
          map_elements<Real>(right, [](Real x) { return std::isnan(x) ? x + x : x; }),
          map_elements<Real>(right, [](Real x) { return x == 0 ? Real(0) : x; }),
          map_elements<Real>(right, [](Real x) {
            return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(Real(0), x) : x;
          })};
}

Guesses tidy_special_floats(const Scene& scene) {
  if (scene.tensor.dtype == DType::Float32) return tidy_floats<float>(scene.right);
  return scene.tensor.dtype == DType::Float64 ? tidy_floats<double>(scene.right) : Guesses();
}

// Where the data comes from

Guesses leave_zeros(const Scene& scene) { return {std::string(scene.right.size(), '\0')}; }

Guesses map_deflated(const Scene& scene) {
  Guesses guesses;
  for (const uint64_t start : scene.deflated_at) {
    std::string raw = scene.file.substr(start, scene.storage.size());
    if (scene.big_endian) raw = swap_words(std::move(raw), scene.word_size());
    guesses.push_back(scene.read(raw, scene.view));
  }
  return guesses;
}

Guesses take_other_storage(const Scene& scene) {
  Guesses guesses;
  for (const std::string& other : scene.other_storages) {
    if (!other.empty()) guesses.push_back(scene.read(other, scene.view));
  }
  return guesses;
}

// Each storage of a legacy file follows its count, so the nth is found 8n bytes early.
Guesses take_count_for_data(const Scene& scene) {
  const size_t start = scene.legacy ? scene.file.find(scene.storage) : std::string::npos;
  Guesses guesses;
  for (size_t n = 1; start != std::string::npos && n <= scene.other_storages.size() + 1; ++n) {
    const size_t early = std::min(8 * n, start);
    guesses.push_back(scene.read(std::string_view(scene.file).substr(start - early), scene.view));
  }
  return guesses;
}

Guesses take_count_for_bytes(const Scene& scene) {
  const size_t count = scene.storage.size() / scene.view.itemsize;
  return {scene.read(scene.storage.substr(0, count), scene.view)};
}

Guesses size_storage_by_shape(const Scene& scene) {
  return {scene.read(scene.storage.substr(0, scene.right.size()), scene.view)};
}

// Where several give the same answers throughout a run, the first is named.
constexpr auto kKnownMistakes = std::to_array<KnownMistake>({
    {"ignores-strides", "ignoring strides", "tensor.strides", ignore_strides},
    {"ignores-offset", "ignoring the storage offset", "tensor.offset", ignore_offset},
    {"ignores-view", "ignoring both strides and offset", "tensor.strides", ignore_view},
    {"offset-in-bytes", "counting the offset in bytes", "tensor.offset", offset_in_bytes},
    {"scales-offset", "scaling the offset wrongly", "tensor.offset", offset_scaled_wrongly},
    {"truncates-offset", "keeping the low bits of the offset", "pickle.int", offset_truncated},
    {"strides-in-bytes", "counting strides in bytes", "tensor.strides", strides_in_bytes},
    {"reverses-strides", "reversing the strides", "tensor.strides", reverse_strides},
    {"column-major", "listing elements in column-major order", "tensor.strides", column_major},
    {"assumes-column-major", "assuming column-major strides", "tensor.strides",
     assume_column_major},
    {"assumes-dense", "keeping only the order of the strides", "tensor.strides", assume_dense},
    {"ignores-last-stride", "taking the last stride to be 1", "tensor.strides", ignore_last_stride},
    {"replaces-zero-strides", "replacing a stride of 0", "tensor.strides", replace_zero_strides},
    {"ignores-storage-view", "ignoring a storage view", "storage.view", ignore_window},
    {"whole-storage", "taking the whole storage for the tensor", "tensor.offset", whole_storage},
    {"ignores-conj", "ignoring the conj bit", "tensor.math-bits", ignore_bits<true, false>},
    {"ignores-neg", "ignoring the neg bit", "tensor.math-bits", ignore_bits<false, true>},
    {"ignores-math-bits", "ignoring the conj and neg bits", "tensor.math-bits",
     ignore_bits<true, true>},
    {"conjugates-wrongly", "negating the real part for the conj bit", "tensor.math-bits",
     conjugate_wrongly},
    {"flips-integer-sign", "negating an integer by its top bit", "tensor.math-bits",
     flip_integer_sign},
    {"ignores-byteorder", "ignoring the byte order of a big-endian file", "record.byteorder",
     ignore_byteorder},
    {"swaps-bytes", "reversing the byte order of little-endian data", "record.byteorder",
     swap_little_endian},
    {"swaps-wrong-units", "changing the byte order in units of the wrong size", "record.byteorder",
     swap_in_wrong_units},
    {"loses-precision", "passing elements through a narrower type", "tensor.dtype",
     through_narrow_type},
    {"tidies-floats", "changing NaNs, -0 or subnormals", "tensor.dtype", tidy_special_floats},
    {"maps-deflated", "taking a deflated record for raw data", "zip.stored", map_deflated},
    {"count-as-data", "missing the 8-byte count before a storage", "legacy.data",
     take_count_for_data},
    {"leaves-zeros", "leaving the data as zeros", "storage.record", leave_zeros},
    {"count-as-bytes", "taking a storage's count of elements for bytes", "storage.size",
     take_count_for_bytes},
    {"storage-by-shape", "sizing the storage by the tensor's shape", "storage.size",
     size_storage_by_shape},
    {"wrong-storage", "reading another storage's data", "storage.keys", take_other_storage,
     Fit::Loose},
});

// This would also explain several of the others, so it is the last resort.
bool is_read_from_nearby(const Scene& scene, const IsAnswer& is_answer) {
  constexpr size_t kFarthest = 160;
  constexpr size_t kMostBytes = 4096;
  const size_t start = scene.file.find(scene.storage);
  if (start == std::string::npos || scene.right.size() > kMostBytes) return false;
  const std::string_view file = scene.file;
  for (size_t shift = 1; shift <= kFarthest; ++shift) {
    for (const size_t at : {start - shift, start + shift}) {
      if (at < file.size() && is_answer(scene.read(file.substr(at), scene.view))) return true;
    }
  }
  return false;
}

}  // namespace

Mistake mistake(std::string_view name, std::string_view doing, std::string_view rule, Fit fit) {
  return {std::string(name), fmt::format("this is what {} gives", doing), std::string(rule), fit};
}

std::vector<Mistake> find_mistakes(const std::filesystem::path& file, const Expected& expected,
                                   const IsAnswer& is_answer) {
  const std::optional<Witness> witness = witness_of(file, expected);
  if (!witness) return {};
  Scene scene = scene_of(*witness);
  std::vector<Mistake> found;
  for (const KnownMistake& known : kKnownMistakes) {
    for (const Overrun overrun : {Overrun::Cut, Overrun::Zeros}) {
      scene.overrun = overrun;
      if (std::ranges::none_of(known.make(scene), is_answer)) continue;
      found.push_back(mistake(known.name, known.doing, known.rule, known.fit));
      break;
    }
  }
  if (!found.empty() || !is_read_from_nearby(scene, is_answer)) return found;
  if (scene.legacy) {
    return {mistake("misplaces-storage", "reading a storage from the wrong place in a legacy file",
                    "legacy.keys")};
  }
  return {mistake("wrong-data-offset", "starting a record's data at the wrong byte",
                  "zip.data-offset")};
}

}  // namespace ptspec::runner
