#ifndef BERTPREP_CC_CORE_PASSES_BACKEND_H_
#define BERTPREP_CC_CORE_PASSES_BACKEND_H_

#include <string_view>

#include "cc/core/passes/row_backend.h"
#include "cc/core/passes/window.h"
#include "cc/core/text/pieces.h"

namespace bertprep {

class Bpe;
class FreshRuns;
class Model;
class SlowPath;
class WordPiece;
struct Symbols;

// The SIMD passes of the tokenizer and the rows, compiled for one instruction
// set such as AVX2. cc/core/backends has a file for each instruction set.
struct Backend {
  std::string_view name;

  // Cuts the window's text into runs (roughly words), and looks each up in the
  // word table and then in the cache.
  void (*settle_known)(const Model& model, Window& window);
  // Stores in the cache the pieces of the runs (roughly words) that the model
  // has just split.
  void (*remember)(Window& window);
  // Appends the pieces of all the window's text to `out`, in order. It calls
  // `slow` on each run (roughly a word) that the SIMD passes could not
  // tokenize.
  void (*merge)(const Model& model, Window& window, SlowPath& slow,
                Pieces& out);

  // The models' own passes, which split the fresh runs: the words found neither
  // in the word table nor in the cache.
  void (*split_wordpiece)(const WordPiece& model, Window& window);
  void (*split_bpe)(const Bpe& model, FreshRuns& runs, Symbols& symbols);

  RowBackend rows;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_BACKEND_H_
