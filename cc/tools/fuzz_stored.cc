// Fuzzes the reader of token stores. A damaged store with valid checksums must
// be refused or packed.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/packing/strategies.h"
#include "cc/core/store/token_store.h"

namespace bertprep {
namespace {

constexpr size_t kSettingBytes = 8;
using Bytes = std::span<const uint8_t>;

void Require(bool holds) {
  if (!holds) std::abort();
}

// Builds a store with a sentence for each byte of `steps`, and packs it.
// `settings` may repeat the steps so that the arrays span several checksum
// chunks, and may corrupt one sentence or document offset.
void FuzzStore(Bytes settings, Bytes steps) {
  std::vector<int64_t> sentences = {0};
  std::vector<int64_t> documents = {0};
  for (size_t i = 0; i < steps.size() + size_t{settings[1]} * 12; ++i) {
    const uint8_t step = steps[i % steps.size()];
    sentences.push_back(sentences.back() + 1 + step % 16);
    if (step > 200) documents.push_back(std::ssize(sentences) - 1);
  }
  if (steps.back() % 2 == 0) documents.push_back(std::ssize(sentences) - 1);
  const std::vector<uint16_t> ids(sentences.back(), 7);
  std::vector<uint32_t> hashes(documents.size() - 1);
  for (size_t i = 0; i < hashes.size(); ++i) hashes[i] = i * 0x9E3779B9;
  auto& spoiled = settings[2] % 2 == 0 ? sentences : documents;
  spoiled[(size_t{settings[3]} * 256 + settings[4]) % spoiled.size()] ^=
      static_cast<int64_t>(uint64_t{settings[5]} << settings[2] / 4);

  std::optional<ValidationSplit> split;
  if (settings[6] >= 128) split = {settings[6] >= 192, 0.3};
  std::deque<std::vector<uint32_t>> checksums;
  const auto stored = [&](const auto& values) {
    const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                                 std::span(values).size_bytes());
    return StoredArray{"array", bytes,
                       checksums.emplace_back(ChunkChecksums(bytes))};
  };
  const TokenStore store({false, stored(ids), stored(sentences),
                          stored(documents), stored(hashes)},
                         split);
  constexpr std::string_view kStrategies[] = {"next_sentence", "full_sentences",
                                              "sentence_order", "packed"};
  const int64_t length = 5 + settings[7];
  const PackOptions options(kStrategies[settings[6] % 4], length, 0.1);
  const size_t parts = 1 + settings[0] / 64;
  size_t count = 0;
  for (StoreCut cut = {static_cast<size_t>(length), 0, parts,
                       settings[0] % 2 == 0};
       cut.part_index < parts; ++cut.part_index) {
    for (size_t number = 0; number < store.GroupCount(cut); ++number) {
      const StoreGroup group(store, cut, number, Key().With(settings[7]));
      count += group.Copy().pieces.size();
      const PackedGroup packed(group, options, /*shuffle=*/true, Key());
      std::vector<int32_t> written;
      std::vector<int64_t> splits;
      for (size_t i = 0; i < packed.examples().size(); ++i) {
        packed.Append(i, {2, 1}, written, splits);
      }
    }
  }
  Require(split || settings[5] != 0 || count == ids.size());
}

void Fuzz(Bytes input) {
  if (input.size() <= kSettingBytes) return;
  try {
    FuzzStore(input, input.subspan(kSettingBytes));
  } catch (const std::invalid_argument&) {
    return;
  }
}

}  // namespace
}  // namespace bertprep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bertprep::Fuzz({data, size});
  return 0;
}
