#ifndef BERTPREP_CC_CORE_BACKENDS_PASSES_H_
#define BERTPREP_CC_CORE_BACKENDS_PASSES_H_

// Assembles the passes into a Backend. Only a back end's source file may
// include this header; passes/lanes.h says why.

#include "cc/core/bpe/byte_symbols.h"
#include "cc/core/bpe/rounds.h"
#include "cc/core/passes/merge.h"
#include "cc/core/passes/probe.h"
#include "cc/core/passes/recall.h"
#include "cc/core/passes/row_passes.h"
#include "cc/core/passes/scan.h"
#include "cc/core/wordpiece/collect.h"
#include "cc/core/wordpiece/decode.h"
#include "cc/core/wordpiece/walk.h"

namespace bertprep::passes {

// Cuts the window's text into runs (roughly words), and looks them up in the
// word table and then the cache. Each pass loops over the whole window with
// almost no branches, and leaves the next pass only the runs that it could not
// resolve.
template <typename Lanes>
void SettleKnown(const Model& model, Window& window) {
  Scan<Lanes>(model.rules(), window);
  Probe<Lanes>(model.words(), window).Run();
  Recall<Lanes>(window);
}

template <typename Lanes>
void SplitWordPiece(const WordPiece& model, Window& window) {
  Tiles& tiles = Tiles::OfThisThread();
  Decode<Lanes>(model, window, tiles);
  if (model.heads.short_size() > 0) MarkHeads<Lanes>(model.heads, tiles);
  Walk<Lanes>(model, window.with_origins, tiles).Run();
  Collect<Lanes>(tiles, window);
}

// Applies BPE to the uncached words (`runs`). For byte-level BPE it creates the
// initial symbols too. For BPE on characters the caller has filled `symbols`,
// with complete extents.
template <typename Lanes>
void SplitBpe(const Bpe& model, FreshRuns& runs, Symbols& symbols) {
  const ByteTables* const bytes = model.byte_tables();
  if (bytes != nullptr)
    ByteSymbols<Lanes>(*bytes, runs.window(), symbols).Run();
  Rounds<Lanes>(model.merges(), symbols).Run(bytes != nullptr);
  if (bytes == nullptr && runs.with_origins())
    CoverMergedSymbols<Lanes>(symbols);
  const int32_t count = CollectSymbols<Lanes>(symbols, runs);
  if (bytes != nullptr && runs.with_origins())
    CompleteByteExtents<Lanes>(*bytes, runs, count, symbols);
}

template <typename Lanes>
constexpr Backend BackendOf(std::string_view name) {
  return {name,
          SettleKnown<Lanes>,
          Remember<Lanes>,
          Merge<Lanes>,
          SplitWordPiece<Lanes>,
          SplitBpe<Lanes>,
          RowBackendOf<Lanes>()};
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_BACKENDS_PASSES_H_
