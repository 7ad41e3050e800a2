#include "conformance/runner/judge/mistakes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <tuple>

#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

using Guesses = std::vector<std::string>;

struct KnownMistake {
  std::string_view name;
  std::string_view doing;
  std::string_view rule;
  Guesses (*make)(const StoredTensor&);
  Fit fit = Fit::Close;
  // The same mistake as a change to the tensor, whose values can then be streamed.
  void (*change)(Tensor&) = nullptr;
};

// Views

int64_t itemsize_of(const StoredTensor& stored) {
  return static_cast<int64_t>(stored.view.itemsize);
}

ByteView row_major(ByteView view) {
  view.stride = view_of(view.itemsize, 0, view.size, contiguous_strides(view.size)).stride;
  return view;
}

ByteView starting_at(int64_t offset, ByteView view) {
  view.offset = offset;
  return view;
}

template <class Change>
Guesses with_view(const StoredTensor& stored, Change change) {
  ByteView view = stored.view;
  change(view);
  return {stored.read(view)};
}

Guesses ignore_strides(const StoredTensor& stored) { return {stored.read(row_major(stored.view))}; }

// Where the offset counts from: 0, but for a storage view.
int64_t window_of(const StoredTensor& stored) {
  return stored.view.offset - stored.tensor.offset * itemsize_of(stored);
}

Guesses ignore_offset(const StoredTensor& stored) {
  return {stored.read(starting_at(window_of(stored), stored.view))};
}

Guesses ignore_view(const StoredTensor& stored) {
  return {stored.read(row_major(starting_at(window_of(stored), stored.view)))};
}

Guesses offset_in_bytes(const StoredTensor& stored) {
  const int64_t offset = window_of(stored) + stored.tensor.offset;
  return {stored.read(starting_at(offset, stored.view)),
          stored.read(starting_at(offset - offset % itemsize_of(stored), stored.view))};
}

Guesses offset_scaled_wrongly(const StoredTensor& stored) {
  const int64_t elements = stored.view.offset / itemsize_of(stored);
  return {stored.read(starting_at(elements * 4, stored.view)),
          stored.read(starting_at(stored.view.offset * 2, stored.view)),
          stored.read(starting_at(stored.view.offset * itemsize_of(stored), stored.view))};
}

Guesses offset_truncated(const StoredTensor& stored) {
  const auto keeping = [&](int64_t range) {
    return stored.read(
        starting_at(stored.tensor.offset % range * itemsize_of(stored), stored.view));
  };
  return {keeping(0x100), keeping(0x10000)};
}

Guesses strides_in_bytes(const StoredTensor& stored) {
  return with_view(stored, [&](ByteView& view) { view.stride = stored.tensor.stride; });
}

Guesses reverse_strides(const StoredTensor& stored) {
  return with_view(stored, [](ByteView& view) { std::ranges::reverse(view.stride); });
}

Guesses column_major(const StoredTensor& stored) {
  return with_view(stored, [](ByteView& view) {
    std::ranges::reverse(view.size);
    std::ranges::reverse(view.stride);
  });
}

Guesses assume_column_major(const StoredTensor& stored) {
  return with_view(stored, [](ByteView& view) {
    const Dims backwards(view.size.rbegin(), view.size.rend());
    view.stride = view_of(view.itemsize, 0, backwards, contiguous_strides(backwards)).stride;
    std::ranges::reverse(view.stride);
  });
}

Guesses assume_dense(const StoredTensor& stored) {
  return with_view(stored, [&](ByteView& view) {
    std::vector<size_t> fastest_first(view.size.size());
    std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
    std::ranges::stable_sort(fastest_first, {}, [&](size_t axis) { return view.stride[axis]; });
    int64_t step = itemsize_of(stored);
    for (const size_t axis : fastest_first) {
      view.stride[axis] = step;
      step *= view.size[axis];
    }
  });
}

Guesses ignore_last_stride(const StoredTensor& stored) {
  if (stored.view.stride.empty()) return {};
  return with_view(stored, [&](ByteView& view) { view.stride.back() = itemsize_of(stored); });
}

Guesses replace_zero_strides(const StoredTensor& stored) {
  ByteView by_one = stored.view;
  ByteView by_default = row_major(stored.view);
  for (size_t axis = 0; axis < by_one.stride.size(); ++axis) {
    if (stored.view.stride[axis] != 0) by_default.stride[axis] = stored.view.stride[axis];
    if (stored.view.stride[axis] == 0) by_one.stride[axis] = itemsize_of(stored);
  }
  return {stored.read(by_one), stored.read(by_default)};
}

Guesses ignore_window(const StoredTensor& stored) {
  return {stored.read(starting_at(stored.tensor.offset * itemsize_of(stored), stored.view))};
}

Guesses whole_storage(const StoredTensor& stored) {
  const std::string whole =
      stored.with_signs(stored.storage, stored.tensor.conj, stored.tensor.neg);
  // The other guesses would then also fit a reader that only ignores the conj or the neg bit.
  if (stored.storage.size() == stored.right.size()) return {whole};
  const auto part = [&](int64_t start, size_t length) {
    return stored.storage.substr(std::min<size_t>(start, stored.storage.size()), length);
  };
  Guesses guesses = {stored.storage, whole, part(stored.view.offset, std::string::npos)};
  if (const auto& window = stored.tensor.view)
    guesses.push_back(part(window_of(stored), window->size * stored.view.itemsize));
  return guesses;
}

// Signs and byte order

template <bool kConj, bool kNeg>
Guesses ignore_bits(const StoredTensor& stored) {
  return {stored.with_signs(stored.right, kConj && stored.tensor.conj, kNeg && stored.tensor.neg)};
}

Guesses conjugate_wrongly(const StoredTensor& stored) {
  if (!stored.tensor.conj) return {};
  return {stored.with_signs(stored.right, false, true),
          stored.with_signs(stored.right, true, true)};
}

Guesses flip_integer_sign(const StoredTensor& stored) {
  if (!stored.tensor.neg || info(stored.tensor.dtype).number != Number::Signed) return {};
  std::string values = gather(stored.storage, stored.view);
  for (size_t end = stored.view.itemsize; end <= values.size(); end += stored.view.itemsize) {
    values[end - 1] ^= '\x80';
  }
  return {values};
}

// Few readers that miss the byte order know the conj and neg bits.
Guesses ignore_byteorder(const StoredTensor& stored) {
  if (!stored.big_endian) return {};
  const std::string raw = swap_words(stored.storage, stored.word_size());
  return {stored.read(raw, stored.view), gather(raw, stored.view)};
}

Guesses swap_little_endian(const StoredTensor& stored) {
  if (stored.big_endian) return {};
  return {stored.read(swap_words(stored.storage, stored.word_size()), stored.view),
          stored.read(swap_words(stored.storage, stored.view.itemsize), stored.view)};
}

Guesses swap_in_wrong_units(const StoredTensor& stored) {
  if (!stored.big_endian) return {};
  const std::string raw = swap_words(stored.storage, stored.word_size());
  Guesses guesses;
  for (const size_t size : {2U, 4U, 8U, 16U}) {
    guesses.push_back(stored.read(swap_words(raw, size), stored.view));
    guesses.push_back(swap_words(gather(raw, stored.view), size));
  }
  return guesses;
}

// Numbers

Guesses through_narrow_type(const StoredTensor& stored) {
  const std::string& right = stored.right;
  if (stored.tensor.dtype == DType::Float64 || stored.tensor.dtype == DType::Complex128) {
    return {map_elements<double>(right, [](double x) -> double { return static_cast<float>(x); })};
  }
  if (stored.tensor.dtype != DType::Int64) return {};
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

Guesses tidy_special_floats(const StoredTensor& stored) {
  if (stored.tensor.dtype == DType::Float32) return tidy_floats<float>(stored.right);
  return stored.tensor.dtype == DType::Float64 ? tidy_floats<double>(stored.right) : Guesses();
}

// Where the data comes from

Guesses map_deflated(const StoredTensor& stored) {
  Guesses guesses;
  for (const uint64_t start : stored.deflated_at) {
    std::string raw = stored.file.substr(start, stored.storage.size());
    if (stored.big_endian) raw = swap_words(std::move(raw), stored.word_size());
    guesses.push_back(stored.read(raw, stored.view));
  }
  return guesses;
}

Guesses take_other_storage(const StoredTensor& stored) {
  Guesses guesses;
  for (const std::string& other : stored.other_storages) {
    if (!other.empty()) guesses.push_back(stored.read(other, stored.view));
  }
  return guesses;
}

// Each storage of a legacy file follows its count, so the nth is found 8n bytes early.
Guesses take_count_for_data(const StoredTensor& stored) {
  const size_t start = stored.legacy ? stored.file.find(stored.storage) : std::string::npos;
  Guesses guesses;
  for (size_t n = 1; start != std::string::npos && n <= stored.other_storages.size() + 1; ++n) {
    const size_t early = std::min(8 * n, start);
    guesses.push_back(
        stored.read(std::string_view(stored.file).substr(start - early), stored.view));
  }
  return guesses;
}

Guesses take_count_for_bytes(const StoredTensor& stored) {
  const size_t count = stored.storage.size() / stored.view.itemsize;
  return {stored.read(stored.storage.substr(0, count), stored.view)};
}

Guesses size_storage_by_shape(const StoredTensor& stored) {
  return {stored.read(stored.storage.substr(0, stored.right.size()), stored.view)};
}

// Where several give the same answers throughout a run, the first is named.
constexpr auto kKnownMistakes = std::to_array<KnownMistake>({
    {"ignores-strides", "ignoring strides", "tensor.strides", ignore_strides, Fit::Close,
     [](Tensor& t) { t.stride = contiguous_strides(t.size); }},
    {"ignores-offset", "ignoring the storage offset", "tensor.offset", ignore_offset, Fit::Close,
     [](Tensor& t) { t.offset = 0; }},
    {"ignores-view", "ignoring both strides and offset", "tensor.strides", ignore_view, Fit::Close,
     [](Tensor& t) {
       t.offset = 0;
       t.stride = contiguous_strides(t.size);
     }},
    {"offset-in-bytes", "counting the offset in bytes", "tensor.offset", offset_in_bytes,
     Fit::Close, [](Tensor& t) { t.offset /= static_cast<int64_t>(info(t.dtype).itemsize); }},
    {"scales-offset", "scaling the offset wrongly", "tensor.offset", offset_scaled_wrongly},
    {"truncates-offset", "keeping the low bits of the offset", "pickle.int", offset_truncated,
     Fit::Close, [](Tensor& t) { t.offset %= 0x10000; }},
    {"strides-in-bytes", "counting strides in bytes", "tensor.strides", strides_in_bytes},
    {"reverses-strides", "reversing the strides", "tensor.strides", reverse_strides, Fit::Close,
     [](Tensor& t) { std::ranges::reverse(t.stride); }},
    {"column-major", "listing elements in column-major order", "tensor.strides", column_major,
     Fit::Close,
     [](Tensor& t) {
       std::ranges::reverse(t.size);
       std::ranges::reverse(t.stride);
     }},
    {"assumes-column-major", "assuming column-major strides", "tensor.strides",
     assume_column_major},
    {"assumes-dense", "keeping only the order of the strides", "tensor.strides", assume_dense},
    {"ignores-last-stride", "taking the last stride to be 1", "tensor.strides", ignore_last_stride},
    {"replaces-zero-strides", "replacing a stride of 0", "tensor.strides", replace_zero_strides},
    {"ignores-storage-view", "ignoring a storage view", "storage.view", ignore_window},
    {"whole-storage", "taking the whole storage for the tensor", "tensor.offset", whole_storage},
    {"ignores-conj", "ignoring the conj bit", "tensor.math-bits", ignore_bits<true, false>,
     Fit::Close, [](Tensor& t) { t.conj = false; }},
    {"ignores-neg", "ignoring the neg bit", "tensor.math-bits", ignore_bits<false, true>,
     Fit::Close, [](Tensor& t) { t.neg = false; }},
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
    {"count-as-bytes", "taking a storage's count of elements for bytes", "storage.size",
     take_count_for_bytes},
    {"storage-by-shape", "sizing the storage by the tensor's shape", "storage.size",
     size_storage_by_shape},
    {"wrong-storage", "reading another storage's data", "storage.keys", take_other_storage,
     Fit::Loose},
});

// This would also explain several of the others, so it is the last resort.
bool is_read_from_nearby(const StoredTensor& stored, const IsAnswer& is_answer) {
  constexpr size_t kFarthest = 160;
  constexpr size_t kMostBytes = 4096;
  const size_t start = stored.file.find(stored.storage);
  if (start == std::string::npos || stored.right.size() > kMostBytes) return false;
  const std::string_view file = stored.file;
  for (size_t shift = 1; shift <= kFarthest; ++shift) {
    for (const size_t at : {start - shift, start + shift}) {
      if (at < file.size() && is_answer(memory_blob(stored.read(file.substr(at), stored.view))))
        return true;
    }
  }
  return false;
}

bool gives_answer(const KnownMistake& known, StoredTensor& stored, const IsAnswer& is_answer) {
  for (const Overrun overrun : {Overrun::Cut, Overrun::Zeros}) {
    stored.overrun = overrun;
    for (std::string& guess : known.make(stored)) {
      if (is_answer(memory_blob(std::move(guess)))) return true;
    }
  }
  return false;
}

bool gives_answer(const KnownMistake& known, const Graph& graph, const Tensor& tensor,
                  const IsAnswer& is_answer) {
  if (known.change == nullptr) return false;
  Tensor changed = tensor;
  known.change(changed);
  const auto fields = [](const Tensor& t) { return std::tie(t.offset, t.stride, t.conj, t.neg); };
  return fields(changed) != fields(tensor) &&
         is_answer(gather(graph.get<Storage>(tensor.storage).data, changed));
}

}  // namespace

Mistake mistake(std::string_view name, std::string_view doing, std::string_view rule, Fit fit) {
  return {std::string(name), fmt::format("this is what {} gives", doing), std::string(rule), fit};
}

std::vector<Mistake> find_mistakes(const OwnReading& reading, const Tensor& tensor,
                                   const IsAnswer& is_answer, const std::vector<Mistake>* among) {
  if (among != nullptr && among->empty()) return {};
  std::optional<StoredTensor> stored;
  if (reading.is_small(tensor)) stored = reading.stored(tensor);
  std::vector<Mistake> found;
  for (const KnownMistake& known : kKnownMistakes) {
    if (among != nullptr && std::ranges::count(*among, known.name, &Mistake::name) == 0) continue;
    if (stored ? gives_answer(known, *stored, is_answer)
               : gives_answer(known, reading.graph(), tensor, is_answer)) {
      found.push_back(mistake(known.name, known.doing, known.rule, known.fit));
    }
  }
  if (!found.empty() || among != nullptr || !stored || !is_read_from_nearby(*stored, is_answer))
    return found;
  if (stored->legacy) {
    return {mistake("misplaces-storage", "reading a storage from the wrong place in a legacy file",
                    "legacy.keys")};
  }
  return {mistake("wrong-data-offset", "starting a record's data at the wrong byte",
                  "zip.data-offset")};
}

}  // namespace ptspec::runner
