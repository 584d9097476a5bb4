#ifndef BERTPREP_CC_CORE_PACKING_DOCUMENTS_H_
#define BERTPREP_CC_CORE_PACKING_DOCUMENTS_H_

#include <cstddef>
#include <cstdint>
#include <span>

namespace bertprep {

// A view of documents of sentences of ids. The splits must be valid.
struct Documents {
  std::span<const int32_t> ids;
  std::span<const int64_t> sentence_splits;  // Of the ids.
  std::span<const int64_t> document_splits;  // Of the sentences.

  // One document.
  class Sentences {
   public:
    Sentences(std::span<const int32_t> ids, std::span<const int64_t> splits)
        : ids_(ids), splits_(splits) {}

    size_t size() const { return splits_.size() - 1; }

    // The ids of the sentences from `begin` up to `end`.
    std::span<const int32_t> Ids(size_t begin, size_t end) const {
      return ids_.first(splits_[end]).subspan(splits_[begin]);
    }

   private:
    std::span<const int32_t> ids_;
    std::span<const int64_t> splits_;
  };

  size_t size() const { return document_splits.size() - 1; }

  Sentences operator[](size_t i) const {
    return {ids, sentence_splits.first(document_splits[i + 1] + 1)
                     .subspan(document_splits[i])};
  }
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_DOCUMENTS_H_
