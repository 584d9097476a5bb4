#ifndef BERTPREP_CC_CORE_STORE_TOKEN_STORE_H_
#define BERTPREP_CC_CORE_STORE_TOKEN_STORE_H_

// A corpus that has been tokenized, read at random. docs/formats.md defines it.
//
//   const TokenStore store(arrays, split);
//   const StoreGroup group(store, {max_seq_length}, number, key);
//   const PackedGroup packed(group, options, shuffle, other_key);
//
// The ids are divided into ranges of one size, called cells. A document belongs
// to the cell that it begins in, and a group (the documents that are packed
// together) takes its cells from all over the store. So no index is built, and
// any group of any pass can be read directly. Seeded results depend on the
// sizes of cells and groups, so those must not change.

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
  bool has_wide_ids;  // Whether an id has four bytes instead of two.
  StoredArray ids;
  StoredArray sentence_splits;
  StoredArray document_splits;
  StoredArray document_hashes;
};

// How a store is cut into groups, and which part of it `shard=` selects.
//
// With `in_stripes`, the ids are divided into long ranges of one size
// (stripes), which go to the parts round-robin, equally many each. A border
// between stripes moves to the next document if that is near, and otherwise to
// the next sentence. So parts are of like size whatever the lengths of the
// documents.
//
// Without `in_stripes`, as in the states and jobs of format 2, a part has every
// `part_count`-th cell. The same holds if the store is too small for stripes.
struct StoreCut {
  size_t max_seq_length;
  size_t part_index = 0;
  size_t part_count = 1;
  bool in_stripes = false;
};

// The positions from `begin` up to `end` among a store's ids.
struct IdRange {
  int64_t begin;
  int64_t end;
};

// Every read refuses damaged data. Any number of threads may read at once.
class TokenStore {
 public:
  TokenStore(StoreArrays arrays, std::optional<ValidationSplit> split);

  // Counts only the documents that the split keeps, if there is a split.
  size_t document_count() const;
  size_t GroupCount(StoreCut cut) const;

  // Returns the index of the document that contains position `place` of the
  // ids.
  size_t DocumentAt(int64_t place) const;

  void CheckAll() const;

 private:
  friend class StoreGroup;
  using Ids = std::variant<CheckedArray<uint16_t>, CheckedArray<int32_t>>;

  struct Cell {
    // The cell has the passages (documents, or sections of long ones) that
    // begin in this range.
    IdRange starts;
    // The cell's documents are clipped to this range of the store's ids.
    IdRange stripe;
  };

  size_t id_count() const;
  // How many stripes (see StoreCut) each part has, or 0 if they are not used.
  size_t StripeCount(StoreCut cut) const;
  // How many ids a cell has when stripes are not used.
  size_t CellIds(StoreCut cut) const;
  // How many cells (ranges of ids) are in the part that `shard=` selects.
  size_t CellCount(StoreCut cut) const;
  Cell CellOf(StoreCut cut, size_t number) const;
  std::vector<size_t> DocumentsAt(std::span<const int64_t> places) const;
  int64_t BorderNear(int64_t place, int64_t reach) const;
  bool Keeps(size_t document) const;
  size_t KeptDocument(size_t index) const;
  std::span<const int64_t> SplitsOf(size_t document) const;

  Ids ids_;
  CheckedArray<int64_t> sentence_splits_;
  CheckedArray<int64_t> document_splits_;
  CheckedArray<uint32_t> hashes_;
  std::optional<ValidationSplit> split_;
  // The indexes of the validation documents, if there is a validation split.
  std::vector<size_t> validation_;
};

// One group of a token store, ready to pack. A long document is cut between
// sentences into passages, and each belongs to the cell (range of the store's
// ids) in which it begins. Adjacent passages that fall in the same group stay
// joined.
class StoreGroup final : public TokenizedGroup {
 public:
  // Selects group `number`. `key` seeds the permutation of cells for this pass;
  // without one, the cells are taken in order.
  StoreGroup(const TokenStore& store, StoreCut cut, size_t number,
             std::optional<Key> key);

  size_t size() const override { return passages_.size(); }
  Sentences operator[](size_t index) const override {
    return Sentences(passages_[index].splits);
  }
  Sentences DrawPartner(size_t index, Random& random) const override;
  void CopyIds(Run run, int32_t* out) const override;
  std::span<const std::byte> BytesOf(Run run) const override;

  // Copies the group's ids, for statistics. In the result's `starts`, `offset`
  // holds the index of the document in the store.
  TokenizedDocuments Copy() const;

 private:
  struct Passage {
    size_t document;
    std::span<const int64_t> splits;
  };

  void AddCell(TokenStore::Cell cell, size_t first_document);
  void AddPassages(size_t document, TokenStore::Cell cell);
  void AddPassage(size_t document, IdRange starts);

  const TokenStore& store_;
  int64_t passage_ids_;
  std::vector<Passage> passages_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_STORE_TOKEN_STORE_H_
