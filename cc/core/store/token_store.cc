#include "cc/core/store/token_store.h"

#include <algorithm>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/base/shuffle.h"

namespace bertprep {
namespace {

constexpr size_t kCellIds = size_t{1} << 10;
// Cells (the ranges of ids that groups are made of) shrink until each part that
// `shard=` can select has this many, so that the parts are nearly equal.
constexpr size_t kMinCellsAPart = 16;
// The size of a passage (a section of a long document), and of a group, is the
// larger of a number of ids and a number of rows. The last example of each is
// padded, and these minimums keep that waste small.
constexpr size_t kPassageIds = size_t{1} << 14;
constexpr size_t kPassageRows = 64;
constexpr size_t kGroupIds = size_t{1} << 21;
constexpr size_t kGroupRows = 1024;
// Each part of a store gets at least kStripesAPart stripes (long ranges of ids;
// see StoreCut), unless they would then be shorter than kMinStripeIds.
constexpr size_t kMinStripeIds = size_t{1} << 11;
constexpr size_t kMaxStripeIds = size_t{1} << 18;
constexpr size_t kStripesAPart = 16;
constexpr size_t kMinStripedPartIds = 128;
// A stripe's border may move by an eighth of a stripe to reach a document's
// end.
constexpr size_t kReachesAStripe = 8;
constexpr size_t kMaxParts = size_t{1} << 31;
constexpr size_t kMaxGroupCells = size_t{1} << 20;

size_t DivideUp(size_t count, size_t size) { return (count + size - 1) / size; }

// Divides `total` into `shares` equal ranges, and returns where range `index`
// begins.
size_t ShareStart(size_t total, size_t index, size_t shares) {
  return static_cast<size_t>(__uint128_t{total} * index / shares);
}

// The first number below `count` for which `is_before` is false.
template <typename IsBefore>
size_t Search(size_t count, IsBefore is_before) {
  size_t low = 0;
  while (low < count) {
    const size_t middle = low + (count - low) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

}  // namespace

TokenStore::TokenStore(StoreArrays arrays, std::optional<ValidationSplit> split)
    : ids_(arrays.has_wide_ids ? Ids(std::in_place_index<1>, arrays.ids)
                               : Ids(std::in_place_index<0>, arrays.ids)),
      sentence_splits_(std::move(arrays.sentence_splits), id_count()),
      document_splits_(std::move(arrays.document_splits),
                       sentence_splits_.size() - 1),
      hashes_(std::move(arrays.document_hashes)),
      split_(split) {
  if (hashes_.size() != document_splits_.size() - 1) hashes_.RefuseAt(0);
  for (size_t i = 0; split && i < hashes_.size(); ++i) {
    if (split->IsValidation(hashes_[i])) validation_.push_back(i);
  }
}

size_t TokenStore::document_count() const {
  const bool is_validation = split_ && split_->keeps_validation;
  return is_validation ? validation_.size()
                       : hashes_.size() - validation_.size();
}

size_t TokenStore::GroupCount(StoreCut cut) const {
  if (cut.part_index >= cut.part_count || cut.part_count > kMaxParts ||
      std::cmp_greater(cut.max_seq_length, kMaxRowLength)) {
    Refuse("the part or the length is out of range.");
  }
  if (document_count() == 0) return 0;
  const size_t ids = std::max(kGroupIds, kGroupRows * cut.max_seq_length);
  // If the split keeps only a fraction of the documents, a group needs
  // proportionally more cells.
  const size_t cells = ids / kCellIds * (hashes_.size() / document_count());
  return DivideUp(CellCount(cut), std::min(cells, kMaxGroupCells));
}

void TokenStore::CheckAll() const {
  const auto check = [](const auto& array) { array.Read(0, array.size()); };
  std::visit(check, ids_);
  check(sentence_splits_);
  check(document_splits_);
  check(hashes_);
}

size_t TokenStore::id_count() const {
  return std::visit([](const auto& ids) { return ids.size(); }, ids_);
}

size_t TokenStore::StripeCount(StoreCut cut) const {
  const size_t own = id_count() / cut.part_count;
  if (!cut.in_stripes || cut.part_count == 1 || own < kMinStripedPartIds) {
    return 0;
  }
  return std::max(DivideUp(own, kMaxStripeIds),
                  std::clamp<size_t>(own / kMinStripeIds, 1, kStripesAPart));
}

size_t TokenStore::CellIds(StoreCut cut) const {
  if (cut.part_count == 1) return kCellIds;
  return std::clamp<size_t>(id_count() / cut.part_count / kMinCellsAPart, 1,
                            kCellIds);
}

size_t TokenStore::CellCount(StoreCut cut) const {
  if (const size_t stripes = StripeCount(cut)) {
    return stripes * DivideUp(id_count() / cut.part_count / stripes, kCellIds);
  }
  const size_t all = DivideUp(id_count(), CellIds(cut));
  return DivideUp(all - std::min(all, cut.part_index), cut.part_count);
}

// Returns cell `number` of the part that `cut` selects, counting only that
// part's cells.
TokenStore::Cell TokenStore::CellOf(StoreCut cut, size_t number) const {
  const size_t stripes = StripeCount(cut);
  if (stripes == 0) {
    const auto size = static_cast<int64_t>(CellIds(cut));
    const auto cell =
        static_cast<int64_t>(number * cut.part_count + cut.part_index);
    return {{cell * size, (cell + 1) * size},
            {0, static_cast<int64_t>(id_count())}};
  }
  const size_t count = CellCount(cut);
  const size_t in_stripe = count / stripes;
  const auto start_of = [&](size_t cell) {
    return static_cast<int64_t>(
        ShareStart(id_count(), cell, count * cut.part_count));
  };
  const size_t first =
      (number / in_stripe * cut.part_count + cut.part_index) * in_stripe;
  const size_t cell = first + number % in_stripe;
  const auto reach = static_cast<int64_t>(id_count() / cut.part_count /
                                          stripes / kReachesAStripe);
  const IdRange stripe = {BorderNear(start_of(first), reach),
                          BorderNear(start_of(first + in_stripe), reach)};
  const bool is_last = cell + 1 == first + in_stripe;
  return {{start_of(cell), is_last ? stripe.end : start_of(cell + 1)}, stripe};
}

int64_t TokenStore::BorderNear(int64_t place, int64_t reach) const {
  if (place == 0) return 0;
  const std::span<const int64_t> splits = SplitsOf(DocumentAt(place - 1));
  if (splits.back() - place <= reach) return splits.back();
  return *std::lower_bound(splits.begin(), splits.end() - 1, place);
}

bool TokenStore::Keeps(size_t document) const {
  return !split_ || split_->Keeps(hashes_[document]);
}

size_t TokenStore::KeptDocument(size_t index) const {
  if (split_ && split_->keeps_validation) return validation_[index];
  return index + Search(validation_.size(), [&](size_t skipped) {
           return validation_[skipped] - skipped <= index;
         });
}

size_t TokenStore::DocumentAt(int64_t place) const {
  return DocumentsAt({&place, 1}).front();
}

// The binary searches advance side by side, so that their cache misses overlap.
std::vector<size_t> TokenStore::DocumentsAt(
    std::span<const int64_t> places) const {
  const auto sentences = sentence_splits_.unchecked();
  const auto documents = document_splits_.unchecked();
  std::vector<size_t> found(places.size());
  for (size_t count = hashes_.size(); count > 1; count -= count / 2) {
    const size_t half = count / 2;
    for (size_t i = 0; i < places.size(); ++i) {
      const size_t first =
          std::min<size_t>(documents[found[i] + half], sentences.size() - 1);
      found[i] += half * static_cast<size_t>(sentences[first] <= places[i]);
    }
  }
  // The search read unverified data. Its result depends only on the document's
  // two ends, so verify the checksums of those.
  for (const size_t document : found) {
    for (const int64_t end : document_splits_.Read(document, document + 2)) {
      sentence_splits_.Read(end, end + 1);
    }
  }
  return found;
}

std::span<const int64_t> TokenStore::SplitsOf(size_t document) const {
  const auto range = document_splits_.Read(document, document + 2);
  const int64_t first = range[0];
  return sentence_splits_.Read(first, std::max(first + 1, range[1]) + 1);
}

StoreGroup::StoreGroup(const TokenStore& store, StoreCut cut, size_t number,
                       std::optional<Key> key)
    : store_(store),
      passage_ids_(static_cast<int64_t>(
          std::max(kPassageIds, kPassageRows * cut.max_seq_length))) {
  const size_t groups = store.GroupCount(cut);
  if (number >= groups) Refuse("the store has no group ", number, ".");
  const size_t count = store.CellCount(cut);
  std::vector<uint64_t> numbers =
      Permuted(ShareStart(count, number, groups),
               ShareStart(count, number + 1, groups), count, key);
  std::ranges::sort(numbers);
  std::vector<TokenStore::Cell> cells;
  std::vector<int64_t> starts;
  cells.reserve(numbers.size());
  starts.reserve(numbers.size());
  for (const size_t cell : numbers) {
    starts.push_back(cells.emplace_back(store.CellOf(cut, cell)).starts.begin);
  }
  const std::vector<size_t> documents = store.DocumentsAt(starts);
  for (size_t i = 0; i < cells.size(); ++i) AddCell(cells[i], documents[i]);
}

void StoreGroup::AddCell(TokenStore::Cell cell, size_t first_document) {
  for (size_t document = first_document;
       document < store_.hashes_.size() &&
       store_.sentence_splits_[store_.document_splits_[document]] <
           cell.starts.end;
       ++document) {
    if (store_.Keeps(document)) AddPassages(document, cell);
  }
}

// Adds the passages of `document` that begin in `cell`. A document is divided
// every `passage_ids_` ids, and a passage has the sentences that begin in its
// range. The last range takes the remainder too, so that no passage is short.
void StoreGroup::AddPassages(size_t document, TokenStore::Cell cell) {
  const auto ends = store_.document_splits_.Read(document, document + 2);
  const int64_t first =
      std::max(store_.sentence_splits_[ends[0]], cell.stripe.begin);
  const int64_t last =
      std::min(store_.sentence_splits_[ends[1]], cell.stripe.end);
  const int64_t passed = std::max<int64_t>(0, cell.starts.begin - first);
  for (int64_t start =
           first +
           static_cast<int64_t>(DivideUp(passed, passage_ids_)) * passage_ids_;
       start < std::min(last, cell.starts.end) &&
       (start == first || last - start >= passage_ids_);
       start += passage_ids_) {
    const bool is_last = last - start < 2 * passage_ids_;
    AddPassage(document, {start, is_last ? last : start + passage_ids_});
  }
}

void StoreGroup::AddPassage(size_t document, IdRange starts) {
  const std::span<const int64_t> all = store_.SplitsOf(document);
  if (starts.begin <= all.front() && all.back() <= starts.end) {
    passages_.push_back({document, all});  // Most documents are not cut.
    return;
  }
  const auto from = std::lower_bound(all.begin(), all.end() - 1, starts.begin);
  const auto to = std::lower_bound(from, all.end() - 1, starts.end);
  if (from == to) return;
  if (!passages_.empty() && passages_.back().document == document &&
      passages_.back().splits.back() == *from) {
    auto& splits = passages_.back().splits;
    splits = {splits.data(), splits.size() + (to - from)};
  } else {
    passages_.push_back({document, {from, to + 1}});
  }
}

Sentences StoreGroup::DrawPartner(size_t index, Random& random) const {
  const size_t others = store_.document_count() - 1;
  if (others == 0) Refuse("next_sentence needs a store of two documents.");
  const size_t drawn = store_.KeptDocument(random.Below(others));
  const bool is_own = drawn == passages_[index].document;
  return Sentences(
      store_.SplitsOf(is_own ? store_.KeptDocument(others) : drawn));
}

void StoreGroup::CopyIds(Run run, int32_t* out) const {
  std::visit(
      [&](const auto& ids) {
        std::ranges::copy(ids.Read(run.begin, run.end()), out);
      },
      store_.ids_);
}

std::span<const std::byte> StoreGroup::BytesOf(Run run) const {
  return std::visit(
      [&](const auto& ids) {
        return std::as_bytes(ids.Read(run.begin, run.end()));
      },
      store_.ids_);
}

TokenizedDocuments StoreGroup::Copy() const {
  TokenizedDocuments copy;
  for (const auto& [document, splits] : passages_) {
    const Run run = Sentences(splits).Ids(0, splits.size() - 1);
    const int64_t shift = copy.sentence_splits.back() - run.begin;
    CopyIds(run, copy.pieces.ids.Room(run.size));
    copy.pieces.ids.Commit(run.size);
    for (const int64_t end : splits.subspan(1)) {
      copy.sentence_splits.push_back(end + shift);
    }
    copy.document_splits.push_back(std::ssize(copy.sentence_splits) - 1);
    copy.starts.push_back({0, static_cast<int64_t>(document),
                           run.begin > store_.SplitsOf(document).front()});
  }
  return copy;
}

}  // namespace bertprep
