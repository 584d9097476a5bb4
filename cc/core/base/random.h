#ifndef BERTPREP_CC_CORE_BASE_RANDOM_H_
#define BERTPREP_CC_CORE_BASE_RANDOM_H_

// Seeded masks and vocabulary digests are the same on every machine and in
// every release, so nothing that this file computes may change.

#include <cstdint>
#include <span>

namespace bertprep {

// The SplitMix64 generator. Its n-th number is a pure function of the key and
// n.
class Random {
 public:
  explicit Random(uint64_t key) : counter_(key) {}

  uint64_t Next() {
    uint64_t x = counter_ += 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
  }

  // Returns a uniform integer in [0, bound). The bias is at most bound / 2^64,
  // which is negligible.
  uint64_t Below(uint64_t bound) {
    return static_cast<uint64_t>(__uint128_t{Next()} * bound >> 64);
  }

  // Returns a uniform double in [0, 1).
  double Fraction() { return static_cast<double>(Next() >> 11) * 0x1p-53; }

 private:
  uint64_t counter_;
};

// A seed for Random, made by hashing a sequence of numbers. Their order
// matters: (1, 0) and (0, 1) give unrelated keys.
class Key {
 public:
  static Key Of(std::span<const int64_t> numbers) {
    Key key;
    for (const int64_t number : numbers) key = key.With(number);
    return key;
  }

  // Returns the key of this key's sequence with `number` appended.
  Key With(uint64_t number) const {
    Key next;
    next.value_ = Random(value_ ^ number).Next();
    return next;
  }

  uint64_t value() const { return value_; }

 private:
  uint64_t value_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_RANDOM_H_
