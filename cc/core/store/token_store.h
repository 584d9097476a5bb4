#ifndef BERTPREP_CC_CORE_STORE_TOKEN_STORE_H_
#define BERTPREP_CC_CORE_STORE_TOKEN_STORE_H_

// A corpus that has been tokenized, read at random. docs/formats.md defines it.
//
//   const TokenStore store(arrays, split);
//   const StoreGroup group(store, {max_seq_length}, number, key);
//   const PackedGroup packed(group, options, shuffle, other_key);
//
// The ids are divided into cells of one size. A document belongs to the cell
// that it begins in, and a group takes its cells from all over the store. So no
// index is built, and any group of any pass can be had at once. The sizes fix
// every seeded result, so they may not change.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/packing/documents.h"
#include "cc/core/reading/document_reader.h"
#include "cc/core/reading/validation_split.h"
#include "cc/core/store/checked_array.h"

namespace bertprep {

struct StoreArrays {
  bool has_wide_ids;  // Of four bytes, and not of two.
  StoredArray ids;
  StoredArray sentence_splits;
  StoredArray document_splits;
  StoredArray document_hashes;
};

// How a store is cut into groups.
//
// With `in_stripes`, the ids are divided into stripes of one size, which the
// parts take in turn, equally many each. A border between stripes moves to the
// next document if that is near, and otherwise to the next sentence. So parts
// are of like size whatever the lengths of the documents.
//
// Without it, as in the states and jobs of format 2, a part has every
// `part_count`-th cell. So it is in a store too small to cut a document of.
struct StoreCut {
  size_t max_seq_length;
  size_t part_index = 0;
  size_t part_count = 1;
  bool in_stripes = false;
};

// The places from `begin` up to `end` among a store's ids.
struct IdRange {
  int64_t begin;
  int64_t end;
};

// Whatever reads it refuses damage. Any number of threads may.
class TokenStore {
 public:
  TokenStore(StoreArrays arrays, std::optional<ValidationSplit> split);

  // Of the split, if there is one.
  size_t document_count() const;
  size_t GroupCount(StoreCut cut) const;

  // The document that holds the id at `place`.
  size_t DocumentAt(int64_t place) const;

  void CheckAll() const;

 private:
  friend class StoreGroup;
  using Ids = std::variant<CheckedArray<uint16_t>, CheckedArray<int32_t>>;

  struct Cell {
    IdRange starts;  // It has the passages that begin here,
    IdRange stripe;  // of documents that are clipped to this.
  };

  size_t id_count() const;
  size_t StripeCount(StoreCut cut) const;  // Of a part, or 0 without stripes.
  size_t CellIds(StoreCut cut) const;      // Without stripes.
  size_t CellCount(StoreCut cut) const;    // Of the part.
  Cell CellOf(StoreCut cut, size_t number) const;
  int64_t BorderNear(int64_t place, int64_t reach) const;
  bool Keeps(size_t document) const;
  size_t KeptDocument(size_t index) const;
  std::span<const int64_t> SplitsOf(size_t document) const;

  Ids ids_;
  CheckedArray<int64_t> sentence_splits_;
  CheckedArray<int64_t> document_splits_;
  CheckedArray<uint32_t> hashes_;
  std::optional<ValidationSplit> split_;
  std::vector<size_t> validation_;  // Its documents, if there is a split.
};

// A long document is cut between sentences into passages, which belong to cells
// as documents do. Those that fall in one group side by side stay joined.
class StoreGroup final : public Group {
 public:
  // `key` names the pass. Without one, the cells are in order.
  StoreGroup(const TokenStore& store, StoreCut cut, size_t number,
             std::optional<Key> key);

  size_t size() const override { return passages_.size(); }
  Sentences operator[](size_t index) const override {
    return Sentences(passages_[index].splits);
  }
  Sentences DrawPartner(size_t index, Random& random) const override;
  void CopyIds(Run run, int32_t* out) const override;
  std::span<const std::byte> BytesOf(Run run) const override;

  // For counting. A start's offset is the number of its document.
  TokenizedDocuments Copy() const;

 private:
  struct Passage {
    size_t document;
    std::span<const int64_t> splits;
  };

  void AddCell(TokenStore::Cell cell);
  void AddPassages(size_t document, TokenStore::Cell cell);
  void AddPassage(size_t document, IdRange starts);

  const TokenStore& store_;
  int64_t passage_ids_;
  std::vector<Passage> passages_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_STORE_TOKEN_STORE_H_
