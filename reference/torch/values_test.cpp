#include "reference/torch/values.h"

#include <gmock/gmock.h>

#include "reference/support/testing.h"
#include "reference/support/text.h"
#include "reference/torch/byte_order.h"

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
