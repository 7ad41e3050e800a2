#include "reference/torch/values.h"

#include <gmock/gmock.h>

#include <random>
#include <utility>

#include "reference/support/testing.h"
#include "reference/support/text.h"
#include "reference/torch/byte_order.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"

namespace ptspec {
namespace {

class Values : public testing::Test {
 protected:
  Tensor view(const std::string& data, int64_t offset, Dims size, Dims stride,
              DType dtype = DType::UInt8) {
    return {graph.add(Storage{memory_blob(data)}), dtype, offset, std::move(size),
            std::move(stride)};
  }

  std::string letters(int64_t offset, Dims size, Dims stride) {
    return read_values(graph, view("abcdef", offset, std::move(size), std::move(stride)));
  }

  std::string with_bits(const char* hex, DType dtype, bool conj, bool neg) {
    Tensor tensor = view(*from_hex(hex), 0, {}, {}, dtype);
    tensor.conj = conj;
    tensor.neg = neg;
    return to_hex(read_values(graph, tensor));
  }

  Graph graph;
};

TEST_F(Values, FollowOffsetAndStrides) {
  EXPECT_EQ(letters(0, {2, 3}, {3, 1}), "abcdef");
  EXPECT_EQ(letters(0, {3, 2}, {1, 3}), "adbecf");
  EXPECT_EQ(letters(1, {2, 2}, {3, 1}), "bcef");
  EXPECT_EQ(letters(1, {2, 2}, {0, 2}), "bdbd");
  EXPECT_EQ(letters(0, {3, 2}, {1, 1}), "abbccd");
  EXPECT_EQ(letters(4, {1, 2}, {INT64_MAX, 1}), "ef");
  EXPECT_EQ(letters(5, {}, {}), "f");
  EXPECT_EQ(letters(99, {3, 0}, {7, 7}), "");
}

TEST_F(Values, LongAndFarApartRunsAreReadInPieces) {
  std::string data(3 * Blob::kChunk, 'x');
  data[1] = 'a';
  data.back() = 'z';
  const auto last = std::ssize(data) - 1;
  EXPECT_EQ(read_values(graph, view(data, 1, {2}, {last - 1})), "az");
  EXPECT_TRUE(read_values(graph, view(data, 1, {last}, {1})) == data.substr(1));
}

// Element by element, as SPEC.md defines it.
std::string plain_gather(const std::string& data, const Tensor& tensor) {
  const size_t width = info(tensor.dtype).itemsize;
  std::string out;
  for (auto flat = int64_t{0}; std::cmp_less(flat, element_count(tensor.size)); ++flat) {
    int64_t at = tensor.offset;
    for (int64_t rest = flat, i = std::ssize(tensor.size); i-- > 0; rest /= tensor.size[i])
      at += rest % tensor.size[i] * tensor.stride[i];
    out.append(data, at * width, width);
  }
  return out;
}

std::string noise(size_t size) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> words(size / 8);
  for (uint64_t& word : words) word = random();
  return {reinterpret_cast<const char*>(words.data()), size};
}

TEST_F(Values, AnyViewIsReadRightWithAndWithoutACache) {
  const std::string data = noise(size_t{4} << 20U);
  const Ref storage = graph.add(Storage{memory_blob(data)});
  std::mt19937 random(2);
  const auto pick = [&](std::initializer_list<int64_t> all) {
    return all.begin()[random() % all.size()];
  };
  const DType widths[] = {DType::UInt8, DType::Int16, DType::Float32, DType::Int64,
                          DType::Complex128};
  StorageCache cache;
  for (int done = 0; done < 300;) {
    Tensor tensor{storage, widths[random() % 5], pick({0, 1, 77})};
    for (size_t rank = random() % 5; rank-- > 0;) {
      tensor.size.push_back(pick({1, 2, 3, 16, 129, 256, 300}));
      tensor.stride.push_back(pick({0, 1, 1, 2, 3, 16, 129, 256, 300, 5000}));
    }
    const uint64_t end = (tensor.offset + extent(tensor)) * info(tensor.dtype).itemsize;
    if (end > data.size() || element_count(tensor.size) > 100'000) continue;
    ++done;
    std::string cached;
    stream_values(graph, tensor, [&](std::string_view piece) { cached += piece; }, &cache);
    const std::string expected = plain_gather(data, tensor);
    ASSERT_TRUE(read_values(graph, tensor) == expected && cached == expected)
        << testing::PrintToString(tensor.size) << testing::PrintToString(tensor.stride);
  }
}

class MeteredBlob final : public Blob {
 public:
  explicit MeteredBlob(std::string_view bytes) : bytes_(bytes) {}
  uint64_t size() const override { return bytes_.size(); }
  void read(uint64_t offset, std::span<char> out) const override {
    total += out.size();
    largest = std::max(largest, out.size());
    bytes_.copy(out.data(), out.size(), offset);
  }
  mutable uint64_t total = 0;
  mutable size_t largest = 0;

 private:
  std::string_view bytes_;
};

TEST_F(Values, ALargeTransposedMatrixIsReadInBands) {
  const std::string data = noise(size_t{1500} * 1500 * 16);
  const auto blob = std::make_shared<MeteredBlob>(data);
  const Tensor tensor{graph.add(Storage{blob}), DType::Complex128, 0, {1500, 1500}, {1, 1500}};
  EXPECT_TRUE(read_values(graph, tensor) == plain_gather(data, tensor));
  EXPECT_EQ(blob->total, data.size());
  EXPECT_LE(blob->largest, Blob::kChunk);
}

TEST_F(Values, TheColumnsOfAMatrixDoNotEachReadIt) {
  const std::string data = noise(size_t{1} << 20U);
  const auto blob = std::make_shared<MeteredBlob>(data);
  const Ref storage = graph.add(Storage{blob});
  StorageCache cache;
  for (int64_t column = 0; column < 256; ++column)
    stream_values(graph, {storage, DType::UInt8, column, {4096}, {256}}, [](auto) {}, &cache);
  EXPECT_LT(blob->total, 5 * data.size());
}

TEST_F(Values, MathBitsAreApplied) {
  EXPECT_EQ(with_bits("0000803f", DType::Float32, false, true), "000080bf");
  EXPECT_EQ(with_bits("0001", DType::Int16, false, true), "00ff");
  EXPECT_EQ(with_bits("003c0040", DType::Complex32, true, false), "003c00c0");
  EXPECT_EQ(with_bits("003c0040", DType::Complex32, false, true), "00bc00c0");
  EXPECT_EQ(with_bits("003c0040", DType::Complex32, true, true), "00bc0040");
}

TEST_F(Values, AViewOutsideItsStorageIsRefusedWithoutOverflow) {
  const auto fault = [&](int64_t offset, const Dims& size, const Dims& stride) {
    return message_of([&] { letters(offset, size, stride); });
  };
  EXPECT_THAT(fault(1, {6}, {1}), testing::HasSubstr("needs 7 elements of a storage that has 6"));
  EXPECT_THAT(fault(0, {5}, {int64_t{1} << 62}), testing::HasSubstr("[tensor.bounds]"));
  EXPECT_THAT(fault(0, {int64_t{1} << 32, int64_t{1} << 32}, {0, 0}),
              testing::HasSubstr("overflows"));
  EXPECT_THAT(fault(5, {2}, {-1}), testing::HasSubstr("[tensor.strides]"));
  EXPECT_THAT(fault(-1, {0}, {1}), testing::HasSubstr("[tensor.offset]"));
}

TEST_F(Values, ExpansionIsLimited) {
  const Tensor huge = view("a", 0, {int64_t{1} << 40}, {0});
  const Tensor* const all[] = {&huge};
  EXPECT_THAT(message_of([&] { check_expansion(graph, all); }), testing::HasSubstr("limit"));
}

TEST_F(Values, MakeTensorWantsExactlyItsBytes) {
  EXPECT_EQ(graph.get<Tensor>(make_tensor(graph, DType::Int8, {2, 0, 3}, "")).stride,
            (Dims{3, 3, 1}));
  EXPECT_THAT(message_of([&] { make_tensor(graph, DType::Int16, {2}, "abc"); }),
              testing::HasSubstr("takes 4 bytes, not 3"));
}

TEST(ByteOrder, EachNumberIsReversedWhereverAReadStarts) {
  const BlobPtr swapped = swap_byte_order(memory_blob("abcdefgh"), DType::Complex64);
  EXPECT_EQ(swapped->read_all(), "dcbahgfe");
  EXPECT_EQ(swapped->read(3, 3), "ahg");
}

}  // namespace
}  // namespace ptspec
