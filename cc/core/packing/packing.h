#ifndef BERTPREP_CC_CORE_PACKING_PACKING_H_
#define BERTPREP_CC_CORE_PACKING_PACKING_H_

// Packs documents into examples of one segment. Each function takes the
// documents in the given `order`, and makes no example of more than `budget`
// ids, which is at least one.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "cc/core/packing/documents.h"
#include "cc/core/packing/examples.h"

namespace bertprep {

enum class Strategy : uint8_t {
  kNextSentence,  // BERT's sentence pairs; see sentence_pairs.h.
  kFullSentences,
  kDocSentences,
  kContiguous,
  kLines,
  kSentenceOrder,
  kBestFit,  // Bin packing of whole documents; see best_fit.h.
};

struct PackOptions {
  // Refuses an unknown strategy, and a length that leaves no room for text.
  PackOptions(std::string_view strategy_name, int64_t max_seq_length,
              double short_seq_rate, bool separates_blocks = false);

  Strategy strategy;
  size_t segment_count;
  // How many ids of text fit in a row beside its special tokens.
  size_t budget = 0;
  double short_seq_rate;
  // For the strategy "blocks" (kContiguous): whether to put a [SEP] between
  // documents, whose boundaries would otherwise be invisible.
  bool separates_blocks;
};

// Packs whole sentences. A sentence that is longer than an example continues in
// the next example. With `goes_on`, an example can continue into the next
// document, with a [SEP] between the two.
ExampleRuns PackSentences(const TokenizedGroup& group,
                          std::span<const size_t> order, size_t budget,
                          bool goes_on);

// Concatenates the documents and cuts them into full examples; only the last
// may be short. With `separates`, a [SEP] stands between two documents in an
// example.
ExampleRuns PackContiguous(const TokenizedGroup& group,
                           std::span<const size_t> order, size_t budget,
                           bool separates);

// One example for each sentence, which is truncated if it is too long.
ExampleRuns PackLines(const TokenizedGroup& group,
                      std::span<const size_t> order, size_t budget);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_PACKING_H_
