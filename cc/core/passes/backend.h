#ifndef BERTPREP_CC_CORE_PASSES_BACKEND_H_
#define BERTPREP_CC_CORE_PASSES_BACKEND_H_

#include <string_view>

#include "cc/core/passes/window.h"
#include "cc/core/text/pieces.h"

namespace bertprep {

class Bpe;
class FreshRuns;
class Model;
class SlowPath;
class WordPiece;
struct Symbols;

// The passes, compiled for one set of instructions. cc/core/backends has a file
// for each.
struct Backend {
  std::string_view name;

  // Scans the window, probes its runs and recalls the misses.
  void (*settle_known)(const Model& model, Window& window);
  // Puts the pieces of the fresh runs into the cache.
  void (*remember)(Window& window);
  // Appends the pieces of every excerpt to `out`.
  void (*merge)(const Model& model, Window& window, SlowPath& slow,
                Pieces& out);

  // The models' own passes, for the fresh runs.
  void (*split_wordpiece)(const WordPiece& model, Window& window);
  void (*split_bpe)(const Bpe& model, FreshRuns& runs, Symbols& symbols);
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_BACKEND_H_
