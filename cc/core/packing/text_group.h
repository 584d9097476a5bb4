#ifndef BERTPREP_CC_CORE_PACKING_TEXT_GROUP_H_
#define BERTPREP_CC_CORE_PACKING_TEXT_GROUP_H_

// A group of documents that has just been tokenized from text. Next-sentence
// prediction draws its random segments from the same group, since the rest of
// the corpus is not in memory.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "cc/core/packing/documents.h"
#include "cc/core/reading/document_reader.h"

namespace bertprep {

// A view of ids grouped into sentences, and sentences into documents. Both
// arrays of splits must be increasing.
struct DocumentsView {
  std::span<const int32_t> ids;
  // The index in `ids` at which each sentence begins, and then the last one's
  // end.
  std::span<const int64_t> sentence_splits;
  // The index of each document's first sentence, and then the last document's
  // end.
  std::span<const int64_t> document_splits;
};

// Tells which documents of a group are certain to be unrelated, so that a
// "random" second segment never comes from the first segment's own document.
struct Kinship {
  // `second_spare` is the file and offset of the corpus's second document.
  static Kinship Of(std::span<const TokenizedDocuments::Start> starts,
                    std::pair<int64_t, int64_t> second_spare);

  // For each document, a family number, in rising order. Documents of a family
  // may be parts of a single longer document, so they are never paired.
  std::vector<int64_t> families;
  // Used if the whole group is one family: document i is then paired with one
  // of the corpus's first two documents (the spares), and `spare_choices[i]`, 0
  // or 1, says which.
  std::vector<int64_t> spare_choices;
};

class TextGroup final : public TokenizedGroup {
 public:
  // `spares` holds the corpus's first two documents. It and `kinship` are
  // needed only by DrawPartner, for next-sentence prediction.
  explicit TextGroup(DocumentsView documents, DocumentsView spares = {},
                     Kinship kinship = {})
      : documents_(documents), spares_(spares), kinship_(std::move(kinship)) {}

  size_t size() const override { return documents_.document_splits.size() - 1; }
  Sentences operator[](size_t index) const override;
  Sentences DrawPartner(size_t index, Random& random) const override;
  void CopyIds(Run run, int32_t* out) const override;
  std::span<const std::byte> BytesOf(Run run) const override;

 private:
  std::span<const int32_t> IdsOf(Run run) const;

  DocumentsView documents_;
  DocumentsView spares_;
  Kinship kinship_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_TEXT_GROUP_H_
