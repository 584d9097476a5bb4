#ifndef BERTPREP_CC_CORE_TOKENIZER_WORD_BLOCK_H_
#define BERTPREP_CC_CORE_TOKENIZER_WORD_BLOCK_H_

#include <cstddef>

#include "cc/core/scan/text_job.h"

namespace bertprep {

struct BlockEnd {
  size_t pos;
  bool is_stuck;  // The word there is too long, or needs the Normalizer.
};

// Appends the words of any script from `pos` on, which lies between words: some
// hundred characters, or fewer if ASCII resumes.
//
// One word's walk down the trie is a chain of cache misses and of branches that
// cannot be foreseen. So all the words of the block take a step in turn, with
// no branch, while the nodes for their next steps are on their way.
BlockEnd TakeBlock(const TextJob& job, size_t pos);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_WORD_BLOCK_H_
