#include "cc/core/base/threads.h"

#include <gtest/gtest.h>

#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

#include "cc/core/base/error.h"

namespace bertprep {
namespace {

TEST(Division, GivesEachItemOnceToCallersThatShareThePool) {
  const auto call = [] {
    for (size_t count = 0; count < 3000; count += 1 + count / 8) {
      std::vector<int> seen(count);
      Division(count, 1 + count % 5).Run([&](Portion portion) {
        for (size_t i = portion.begin; i < portion.end; ++i) ++seen[i];
      });
      EXPECT_EQ(seen, std::vector(count, 1));
    }
  };
  std::thread other(call);
  call();
  other.join();
}

TEST(Division, RunsPortionsAtOnceAndThrowsWhatTheLowestDid) {
  std::latch together(4);
  try {
    Division(4, 4).Run([&](Portion portion) {
      together.arrive_and_wait();
      if (portion.index > 0) Refuse(portion.index);
    });
    FAIL();
  } catch (const std::invalid_argument& error) {
    EXPECT_STREQ(error.what(), "1");
  }
}

}  // namespace
}  // namespace bertprep
