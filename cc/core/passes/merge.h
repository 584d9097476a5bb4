#ifndef BERTPREP_CC_CORE_TOKENIZER_MERGE_H_
#define BERTPREP_CC_CORE_TOKENIZER_MERGE_H_

#include "cc/core/lookup/compiled_vocab.h"
#include "cc/core/passes/window.h"
#include "cc/core/tokenizer/general_path.h"
#include "cc/core/words/pieces.h"

namespace bertprep {

// The last pass, which needs no lanes. Appends the pieces of every excerpt in
// `window` to `out`: the ids that the probe found, with the pieces of the
// misses between them. It hands the hard words to `general` as it meets them.
void Merge(const CompiledVocab& compiled, Window& window, GeneralPath& general,
           Pieces& out);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_MERGE_H_
