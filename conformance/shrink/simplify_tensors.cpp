// Towards float32 with two elements, contiguous on a storage of its own.

#include <algorithm>

#include "conformance/random/geometry.h"
#include "conformance/shrink/arrays.h"
#include "conformance/shrink/data.h"
#include "conformance/shrink/neutral.h"
#include "conformance/shrink/passes.h"
#include "conformance/shrink/slots.h"
#include "conformance/shrink/storages.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"
#include "reference/torch/values.h"

namespace ptspec::shrink {
namespace {

// Only this many tensors get tries of their own for each size and offset.
constexpr size_t kFewTensors = 3;

struct View {
  Ref tensor;
  std::shared_ptr<const StorageUsers> users;
};

std::vector<View> views_of(const Checkpoint& checkpoint) {
  std::vector<View> views;
  for (StorageUsers& each : storage_users(checkpoint)) {
    const auto users = std::make_shared<const StorageUsers>(std::move(each));
    for (const Ref tensor : users->tensors) views.push_back({tensor, users});
  }
  return views;
}

uint64_t bytes_shown(const Graph& graph, const StorageUsers& users) {
  uint64_t end = 0;
  for (const Ref ref : users.tensors) end = std::max(end, end_in_bytes(graph.get<Tensor>(ref)));
  return end;
}

// The storage grows or shrinks with its tensors, and keeps what it has beyond them.
void change_view(Sample& sample, const View& view, const std::function<void(Tensor&)>& change) {
  Graph& graph = sample.checkpoint.graph;
  BlobPtr& data = graph.edit<Storage>(view.users->storage).data;
  const uint64_t beyond = data->size() - std::min(data->size(), bytes_shown(graph, *view.users));
  auto& tensor = graph.edit<Tensor>(view.tensor);
  const int64_t old_offset = tensor.offset;
  change(tensor);
  if (!view.users->bare.empty()) return;
  if (data->size() == 0) data = counting_data(tensor.dtype, 0);
  if (!is_neutral_data(*data) && view.users->tensors.size() == 1 && tensor.offset < old_offset) {
    const uint64_t moved = std::min(
        data->size(), saturating_product(old_offset - tensor.offset, info(tensor.dtype).itemsize));
    data = slice_blob(data, moved, data->size() - moved);
  }
  // Left too short, the storage makes the sample one that is not tried.
  const uint64_t bytes = saturating_sum(bytes_shown(graph, *view.users), beyond);
  if (bytes <= data->size() + limits::kMiB) data = resized_data(data, bytes);
}

// Makes the change to all the tensors that it would alter, or to as many as it can.
void change_views(Search& search, const Step& step, void (*change)(Tensor&)) {
  const std::shared_ptr<const Sample> base = search.best();
  std::vector<View> views = views_of(base->checkpoint);
  std::erase_if(views, [&](const View& view) {
    const auto& old = base->checkpoint.graph.get<Tensor>(view.tensor);
    Tensor changed = old;
    change(changed);
    const auto fields = [](const Tensor& t) {
      return std::tuple(t.offset, t.size, t.stride, t.requires_grad, t.conj, t.neg, !t.view,
                        t.constructor);
    };
    return fields(changed) == fields(old);
  });
  search.take_each(step, views,
                   [&](Sample& sample, const View& view) { change_view(sample, view, change); });
}

// The same order of dimensions, with no gaps.
void pack_strides(Tensor& tensor) {
  int64_t next = 1;
  for (const size_t dim : random::innermost_first(tensor)) {
    tensor.stride[dim] = std::exchange(next, next * std::max<int64_t>(tensor.size[dim], 1));
  }
}

// A tensor without gaps gets none from a change of its size.
void resize(Tensor& tensor, const std::function<void(Tensor&)>& change) {
  Tensor packed = tensor;
  pack_strides(packed);
  const bool row_major = is_row_major(tensor);
  const bool was_packed = packed.stride == tensor.stride;
  change(tensor);
  if (was_packed) pack_strides(tensor);
  if (row_major) tensor.stride = contiguous_strides(tensor.size);
}

// Strides and sizes of a tensor without elements may be huge.
bool is_modest(const Tensor& tensor) {
  constexpr int64_t kLargest = 4096;
  const auto is_small = [](int64_t number) { return number <= kLargest; };
  return element_count(tensor.size) != 0 ||
         (std::ranges::all_of(tensor.size, is_small) && is_small(tensor.offset) &&
          std::ranges::all_of(tensor.stride, is_small));
}

void use_plain_layouts(Search& search) {
  change_views(search, {Trait::Release, "save the tensor as torch has since 2017"},
               [](Tensor& tensor) { tensor.constructor = {}; });
  change_views(search, {Trait::Offset, "use no view of a storage"}, [](Tensor& tensor) {
    if (tensor.view) tensor.offset += tensor.view->offset;
    tensor.view.reset();
  });
  change_views(search, {Trait::RequiresGrad, "clear requires_grad"},
               [](Tensor& tensor) { tensor.requires_grad = false; });
  change_views(search, {Trait::MathBits, "clear the conj bit"}, [](Tensor& t) { t.conj = false; });
  change_views(search, {Trait::MathBits, "clear the neg bit"}, [](Tensor& t) { t.neg = false; });
  change_views(search, {Trait::Offset, "start the tensor at offset 0"},
               [](Tensor& tensor) { tensor.offset = 0; });
  change_views(search, {Trait::Strides, "make the tensor contiguous"},
               [](Tensor& tensor) { tensor.stride = contiguous_strides(tensor.size); });
  change_views(search, {Trait::Strides, "close the gaps between the elements"}, [](Tensor& tensor) {
    if (!is_row_major(tensor) && !random::may_overlap(tensor)) pack_strides(tensor);
  });
  change_views(search, {Trait::Shape, "give the tensor the shape (2,)"}, [](Tensor& tensor) {
    if (!is_row_major(tensor) || !is_modest(tensor)) return;
    tensor.size = {2};
    tensor.stride = {1};
  });
  change_views(search, {Trait::Shape, "make each size 2"}, [](Tensor& tensor) {
    if (is_modest(tensor)) resize(tensor, [](Tensor& t) { std::ranges::fill(t.size, 2); });
  });
}

template <class Applies, class Edit>
void change_storages(Search& search, const Step& step, const Applies& applies, const Edit& edit) {
  const std::shared_ptr<const Sample> base = search.best();
  const Graph& graph = base->checkpoint.graph;
  std::vector<std::pair<StorageUsers, uint64_t>> sites;
  uint64_t series = 0;
  for (const StorageUsers& users : storage_users(base->checkpoint)) {
    if (applies(graph, users)) sites.emplace_back(users, series);
    ++series;
  }
  search.take_each(step, sites, [&](Sample& sample, const auto& site) {
    Graph& edited = sample.checkpoint.graph;
    edit(edited, site.first, edited.edit<Storage>(site.first.storage).data, site.second);
  });
}

uint64_t elements_in(const Blob& data, const StorageUsers& users) {
  return data.size() / info(users.dtype).itemsize;
}

void use_plain_data(Search& search) {
  change_storages(
      search, {Trait::Offset, "end the storage where its tensors end"},
      [](const Graph& graph, const StorageUsers& users) {
        return users.bare.empty() &&
               bytes_shown(graph, users) < graph.get<Storage>(users.storage).data->size();
      },
      [](Graph& graph, const StorageUsers& users, BlobPtr& data, uint64_t) {
        data = resized_data(data, bytes_shown(graph, users));
      });
  change_storages(
      search, {Trait::Data, "fill the storage with 1, 2, 3"},
      [](const Graph&, const StorageUsers&) { return true; },
      [](Graph&, const StorageUsers& users, BlobPtr& data, uint64_t series) {
        data = counting_data(users.dtype, elements_in(*data, users), series);
      });
  change_storages(
      search, {Trait::Data, "fill the storage with random numbers"},
      [](const Graph& graph, const StorageUsers& users) {
        return !is_neutral_data(*graph.get<Storage>(users.storage).data);
      },
      [](Graph&, const StorageUsers& users, BlobPtr& data, uint64_t series) {
        data = scrambled_data(users.dtype, elements_in(*data, users), series);
      });
}

void use_plain_storages(Search& search) {
  change_storages(
      search, {Trait::Dtype, "make the tensor float32"},
      [](const Graph& graph, const StorageUsers& users) {
        return users.bare.empty() && users.dtype != DType::Float32 &&
               is_neutral_data(*graph.get<Storage>(users.storage).data);
      },
      [](Graph& graph, const StorageUsers& users, BlobPtr& data, uint64_t series) {
        for (const Ref ref : users.tensors) graph.edit<Tensor>(ref).dtype = DType::Float32;
        data = counting_data(DType::Float32, elements_in(*data, users), series);
      });
  change_storages(
      search, {Trait::Sharing, "give each tensor a storage of its own"},
      [](const Graph&, const StorageUsers& users) {
        return users.tensors.size() + users.bare.size() > 1 && users.tensors.size() <= kFewTensors;
      },
      [](Graph& graph, const StorageUsers& users, BlobPtr&, uint64_t) {
        Storage copy = graph.get<Storage>(users.storage);
        copy.key.clear();
        for (const Ref ref : users.tensors) graph.edit<Tensor>(ref).storage = graph.add(copy);
      });
}

// `number` picks one of a tensor's, and `set` gives it a smaller value.
void lower(Search& search, const Step& step, const View& view, int64_t number, int64_t least,
           const std::function<void(Tensor&, int64_t)>& set) {
  std::vector<int64_t> smaller = neutral_numbers_below(number, least);
  const auto take_smallest = [&] {
    return search.take_boldest(step, smaller.size(), [&](Sample& sample, size_t i) {
      change_view(sample, view, [&](Tensor& tensor) { set(tensor, smaller[i]); });
    });
  };
  if (take_smallest() < smaller.size() || is_neutral_number(number)) return;
  // A power of two has only one bit set, which hides some mistakes with bytes.
  for (int64_t& each : smaller) each += std::max<int64_t>(each / 2 - 1, 0);
  std::erase_if(smaller, [&](int64_t each) { return each >= number; });
  take_smallest();
}

void lower_numbers(Search& search, const View& view) {
  const auto now = [&] { return search.best()->checkpoint.graph.get<Tensor>(view.tensor); };
  const auto attempt = [&](const Step& step, const std::function<void(Tensor&)>& change) {
    return search.attempt(step, [&](Sample& sample) { change_view(sample, view, change); });
  };
  if (is_row_major(now()) && now().size.size() > 1 && element_count(now().size) != 0) {
    attempt({Trait::Shape, "flatten the tensor"}, [](Tensor& tensor) {
      tensor.size = {static_cast<int64_t>(element_count(tensor.size))};
      tensor.stride = {1};
    });
  }
  for (size_t dim = now().size.size(); dim-- > 0 && now().size.size() > 1;) {
    if (now().size[dim] == 0 && !is_modest(now())) continue;
    attempt({Trait::Shape, "remove a dimension"}, [&](Tensor& tensor) {
      resize(tensor, [&](Tensor& t) {
        t.size.erase(t.size.begin() + static_cast<ptrdiff_t>(dim));
        t.stride.erase(t.stride.begin() + static_cast<ptrdiff_t>(dim));
      });
    });
  }
  for (size_t dim = 0; dim < now().size.size(); ++dim) {
    lower(search, {Trait::Shape, "shorten a dimension"}, view, now().size[dim], 2,
          [&](Tensor& tensor, int64_t size) {
            resize(tensor, [&](Tensor& t) { t.size[dim] = size; });
          });
  }
  lower(search, {Trait::Offset, "lower the offset"}, view, now().offset, 1,
        [](Tensor& tensor, int64_t offset) { tensor.offset = offset; });
  // Sizes have shrunk, so strides that leave gaps can: the smallest gap is one element.
  attempt({Trait::Strides, "narrow the gaps between the elements"}, [](Tensor& tensor) {
    int64_t packed = 1;
    for (const size_t dim : random::innermost_first(tensor)) {
      tensor.stride[dim] = std::min(tensor.stride[dim], packed + 1);
      packed = std::max(packed, tensor.stride[dim] * tensor.size[dim]);
    }
  });
}

// The data is the user's and must stay, so as little of it as possible should.
void narrow_private_data(Search& search, const View& view) {
  std::shared_ptr<const Sample> base = search.best();
  const auto data = [&] { return base->checkpoint.graph.get<Storage>(view.users->storage).data; };
  if (is_neutral_data(*data()) || view.users->tensors.size() > 1 || !view.users->bare.empty()) {
    return;
  }
  const uint64_t itemsize = info(view.users->dtype).itemsize;
  const auto count = [&] { return data()->size() / itemsize; };
  const auto keep = [&](Sample& sample, uint64_t first, uint64_t length) {
    Graph& graph = sample.checkpoint.graph;
    auto& tensor = graph.edit<Tensor>(view.tensor);
    tensor.offset = 0;
    tensor.size = {static_cast<int64_t>(length)};
    tensor.stride = {1};
    graph.edit<Storage>(tensor.storage).data =
        slice_blob(data(), first * itemsize, length * itemsize);
  };
  const Step step{Trait::Data, "keep less of the data"};
  const auto odd = first_odd_float(*data(), view.users->dtype, 0, count());
  if (count() < 2 || (odd && search.attempt(step, [&](Sample& s) { keep(s, *odd, 1); }))) return;
  search.take_boldest(step, count(), [&](Sample& sample, size_t i) { keep(sample, 0, i + 1); });
  base = search.best();
  search.take_boldest(step, count() - 1,
                      [&](Sample& sample, size_t i) { keep(sample, count() - i - 1, i + 1); });
}

void simplify_arrays(Search& search) {
  const std::shared_ptr<const Sample> base = search.best();
  size_t arrays = 0;
  for (const Slot& slot : slots_of(base->checkpoint)) {
    const auto array = array_parts(base->checkpoint.graph, slot.value);
    if (!array || ++arrays > kFewTensors) continue;
    const std::vector<int64_t> lengths = neutral_numbers_below(
        static_cast<int64_t>(element_count(array->shape)) + (array->shape.size() > 1 ? 1 : 0), 2);
    search.take_boldest({Trait::Shape, "make the array smaller"}, lengths.size(),
                        [&](Sample& sample, size_t i) {
                          reshape_array(sample.checkpoint.graph, slot.value, {lengths[i]});
                        });
  }
}

}  // namespace

void simplify_tensors(Search& search) {
  const auto for_a_few = [&](void (*simplify)(Search&, const View&)) {
    const std::vector<View> views = views_of(search.best()->checkpoint);
    if (views.size() > kFewTensors && !search.options().exhaustive) return;
    for (const View& view : views) simplify(search, view);
  };
  use_plain_data(search);
  for_a_few(narrow_private_data);
  use_plain_layouts(search);
  use_plain_storages(search);
  for_a_few(lower_numbers);
  simplify_arrays(search);
}

}  // namespace ptspec::shrink
