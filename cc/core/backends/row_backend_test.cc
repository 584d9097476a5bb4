#include "cc/core/passes/row_backend.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "cc/core/backends/backend_choice.h"
#include "cc/core/base/random.h"

namespace bertprep {
namespace {

// Past two words of bits, and so past every size of vector.
constexpr size_t kWidestRow = 150;

template <typename T>
void ExpectFills(const RowBackend& backend, size_t width, Random& random) {
  const size_t end = random.Below(width + 1);
  const size_t begin = random.Below(end + 1);
  std::vector<T> row(width, 9);
  std::vector<T> expected(width);
  std::fill_n(expected.data() + begin, end - begin, 7);
  backend.FillRange<T>(begin, end, 7, row);
  EXPECT_EQ(row, expected);
}

template <typename T>
void ExpectPartitions(const RowBackend& backend, size_t width, Random& random) {
  const size_t length = random.Below(width + 1);
  std::vector<T> row(width);
  std::vector<int32_t> expected_inside;
  std::vector<int32_t> expected_outside;
  for (size_t i = 0; i < width; ++i) {
    row[i] = static_cast<T>(random.Below(9));
    if (i >= length) continue;
    (row[i] >= 2 && row[i] < 7 ? expected_inside : expected_outside)
        .push_back(static_cast<int32_t>(i));
  }
  std::vector<int32_t> inside(length + RowBackend::kSlack);
  std::vector<int32_t> outside(inside.size());
  inside.resize(backend.PartitionPositions<T>(row, length, {2, 5},
                                              inside.data(), outside.data()));
  outside.resize(length - inside.size());
  EXPECT_EQ(inside, expected_inside);
  EXPECT_EQ(outside, expected_outside);
}

void ExpectTakesBits(const RowBackend& backend, size_t width, Random& random) {
  std::vector<uint64_t> words((width + 63) / 64);
  std::vector<int32_t> expected;
  for (size_t i = 0, odds = random.Below(4) + 1; i < width; ++i) {
    if (random.Below(odds) > 0) continue;
    words[i / 64] |= uint64_t{1} << i % 64;
    expected.push_back(static_cast<int32_t>(i));
  }
  std::vector<int32_t> positions(width + RowBackend::kSlack);
  positions.resize(backend.take_bits(words, positions.data()));
  EXPECT_EQ(positions, expected);
  EXPECT_EQ(words, std::vector<uint64_t>(words.size()));
}

TEST(RowBackendTest, AgreesWithPlainLoopsAtEveryWidth) {
  Random random(3);
  for (const Backend& backend : AvailableBackends()) {
    for (size_t width = 0; width <= kWidestRow; ++width) {
      SCOPED_TRACE(testing::Message() << backend.name << ", width " << width);
      ExpectFills<int32_t>(backend.rows, width, random);
      ExpectFills<int64_t>(backend.rows, width, random);
      ExpectFills<float>(backend.rows, width, random);
      ExpectPartitions<int32_t>(backend.rows, width, random);
      ExpectPartitions<int64_t>(backend.rows, width, random);
      ExpectTakesBits(backend.rows, width, random);
    }
  }
}

}  // namespace
}  // namespace bertprep
