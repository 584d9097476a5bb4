#ifndef BERTPREP_CC_CORE_PASSES_MERGE_H_
#define BERTPREP_CC_CORE_PASSES_MERGE_H_

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// The tokenizer's last pass, which writes a window's pieces in text order. It
// interleaves the ids found in the word table with the pieces of all other runs
// (roughly words), and calls the slow path on each run that has no pieces yet
// (a hard run).
template <typename Lanes, bool kOrigins>
class Merger {
 public:
  Merger(const Model& model, Window& window, SlowPath& slow, Pieces& out)
      : trims_space_(model.rules().trims_space),
        window_(window),
        slow_(slow),
        out_(out) {}

  [[gnu::noinline]] void Run() {
    if (kOrigins) PackRunExtents();
    for (size_t i = 0; i < window_.excerpt_count; ++i) {
      const Excerpt& excerpt = window_.excerpts[i];
      const size_t first = out_.size();
      if (excerpt.is_start_hard && cursor_.run < excerpt.end_run) [[unlikely]] {
        slow_.AppendHardRun(excerpt, cursor_, out_);
      }
      while (!AppendUntilHard(excerpt))
        slow_.AppendHardRun(excerpt, cursor_, out_);
      if (kOrigins && excerpt.has_prefix)
        LeaveOutPrefix(excerpt, out_.origins.span()[first].extent);
      if (excerpt.typed.id != kNoId)
        out_.Append(excerpt.typed.id, {excerpt.typed.extent, true});
      *excerpt.row_end = static_cast<int64_t>(out_.size());
    }
  }

 private:
  using Excerpt = Window::Excerpt;
  using PackedExtent = Window::PackedExtent;

  // Replaces the end offset of each run (roughly a word) in `window.ends` with
  // its PackedExtent, which is the extent of the piece if the run is a single
  // piece.
  void PackRunExtents() {
    Window& window = window_;
    for (int32_t i = 0; i < window.run_count; i += Lanes::kCount) {
      auto begins = Load<Lanes>(&window.starts[i]);
      if (trims_space_)
        begins -= (Lanes::Gather(window.text.data(), &window.starts[i]) &
                   0xFF) == ' ';
      Store<Lanes>(Load<Lanes>(&window.ends[i]) << PackedExtent::kEndShift |
                       PackedExtent::kStartsWord | begins,
                   &window.ends[i]);
    }
  }

  // Appends pieces from `cursor_` up to the next run (roughly a word) that
  // needs the slow path. Returns true if it reached the end of the excerpt
  // instead.
  bool AppendUntilHard(const Excerpt& excerpt) {
    Window& window = window_;
    int32_t* const first =
        out_.ids.Room(window.run_count + window.piece_count + Window::kSlack);
    int32_t* ids = first;
    int32_t* extents = window.merged_extents.data();
    const int32_t end_run = excerpt.end_run;
    auto [run, next] = cursor_;
    while (true) {
      const int32_t stop = std::min(window.missed_runs[next], end_run);
      ids = CopyBlocks<Lanes, 128>(&window.ids[run], stop - run, ids);
      if (kOrigins)
        extents =
            CopyBlocks<Lanes, 128>(&window.ends[run], stop - run, extents);
      run = stop;
      const Window::Miss& miss = window.misses[next];
      if (run == end_run || miss.is_hard) break;
      ids =
          CopyBlocks<Lanes, 64>(&window.piece_ids[miss.first], miss.count, ids);
      if (kOrigins) extents = CopyExtents(miss, extents);
      ++run;
      ++next;
    }
    out_.ids.Commit(ids - first);
    if (kOrigins) AppendOrigins(ids - first, excerpt.shift());
    cursor_ = {run, next};
    return run == end_run;
  }

  // Copies the extents of the pieces of `miss`, a word that the word table
  // lacks, to `to`. Converts them to offsets in the window's text, and returns
  // the end of the copy.
  int32_t* CopyExtents(const Window::Miss miss, int32_t* to) const {
    const uint32_t shift = miss.shift * PackedExtent::Of(1, 1);
    int32_t done = 0;
    do {
      Store<Lanes>(Load<Lanes, typename Lanes::Unsigned>(
                       &window_.piece_extents[miss.first + done]) +
                       shift,
                   to + done);
      done += Lanes::kCount;
    } while (done < miss.count);
    return to + miss.count;
  }

  // Unpacks `count` merged extents into the output. `shift` converts their
  // offsets from the window to the original text.
  void AppendOrigins(size_t count, uint32_t shift) {
    constexpr size_t kBlock = 16;
    const int32_t* const extents = window_.merged_extents.data();
    Origin* const origins = out_.origins.Room(count + kBlock);
    for (size_t first = 0; first < count; first += kBlock) {
#pragma GCC unroll 16
      for (size_t i = first; i < first + kBlock; ++i)
        origins[i] = PackedExtent::OriginOf(extents[i], shift);
    }
    out_.origins.Commit(count);
  }

  // A prefix space is not in the original text, so an extent that begins with
  // it is changed to begin with, and cover, the excerpt's first character.
  static void LeaveOutPrefix(const Excerpt& excerpt, Extent& first) {
    const uint32_t begin = excerpt.range.begin;
    if (first.begin + 1 != begin) return;
    first = {begin, std::max(first.end,
                             begin + utf8::Decode(excerpt.text, begin).size)};
  }

  const bool trims_space_;
  Window& window_;
  SlowPath& slow_;
  Pieces& out_;
  Window::Cursor cursor_;
};

template <typename Lanes>
void Merge(const Model& model, Window& window, SlowPath& slow, Pieces& out) {
  if (out.with_origins) {
    Merger<Lanes, true>(model, window, slow, out).Run();
  } else {
    Merger<Lanes, false>(model, window, slow, out).Run();
  }
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_MERGE_H_
