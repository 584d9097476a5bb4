#include "cc/core/tokenizer/vocab_cache.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "cc/core/tokenizer/tokenizer.h"

namespace bertprep {
namespace {

std::string WithToken(const std::string& token) {
  return "bertprep-vocab 1\n\n" + token + "\n";
}

auto Get(VocabCache& cache, const std::string& token) {
  const auto bytes = std::make_shared<std::string>(WithToken(token));
  return cache.Get(Digest(*bytes), {*bytes, bytes});
}

TEST(VocabCacheTest, EvictsTheLeastRecentlyUsed) {
  VocabCache cache(CompiledVocab(WithToken("a")).MemoryBytes() * 5 / 2);
  const auto a = Get(cache, "a");
  const auto b = Get(cache, "b");
  EXPECT_EQ(Get(cache, "a"), a);
  Get(cache, "c");
  EXPECT_EQ(Get(cache, "a"), a);
  EXPECT_NE(Get(cache, "b"), b);
  EXPECT_EQ(b->vocab.token(0), "b");
}

TEST(VocabCacheTest, RefusesOtherBytesUnderACachedDigest) {
  VocabCache cache(1 << 30);
  Get(cache, "a");
  const auto other = std::make_shared<std::string>(WithToken("b"));
  EXPECT_THROW(cache.Get(Digest(WithToken("a")), {*other, other}),
               std::invalid_argument);
}

TEST(VocabCacheTest, ThreadsThatMissTogetherShareOneVocabulary) {
  VocabCache cache(1 << 30);
  std::array<std::shared_ptr<const CompiledVocab>, 8> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (auto& result : results) {
      threads.emplace_back([&] { result = Get(cache, "a"); });
    }
  }
  for (const auto& result : results) EXPECT_EQ(result, results.front());
}

// Each thread tokenizes with vocabularies that other threads are evicting.
// ThreadSanitizer would report any race.
TEST(VocabCacheTest, EvictionLeavesVocabulariesInUseWhole) {
  VocabCache cache(CompiledVocab(WithToken("a")).MemoryBytes() * 5 / 2);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&cache, thread] {
      for (int i = 0; i < 12; ++i) {
        const std::string token(1 + (i + thread) % 5, 'a');
        const auto compiled = Get(cache, token);
        Pieces pieces;
        Tokenizer(*compiled).Tokenize(token + " ab é", pieces);
        EXPECT_TRUE(
            std::ranges::equal(pieces.ids.span(), std::array{0, kNoId, kNoId}));
      }
    });
  }
}

}  // namespace
}  // namespace bertprep
