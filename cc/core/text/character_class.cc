#include "cc/core/text/character_class.h"

namespace bertprep::unicode {
namespace {
namespace classes {

using enum CharacterClass;
#include "cc/core/text/class_tables.inc"

}  // namespace classes
}  // namespace

CharacterClass ClassOf(char32_t code) {
  constexpr int kBits = classes::kPageBits;
  const uint32_t page = classes::kPageOf[code >> kBits];
  return classes::kRecords[classes::kRecordOf[page << kBits |
                                              (code & ((1 << kBits) - 1))]];
}

}  // namespace bertprep::unicode
