#ifndef BERTPREP_CC_CORE_PASSES_MERGE_H_
#define BERTPREP_CC_CORE_PASSES_MERGE_H_

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// The last pass. Appends the pieces of every excerpt: the ids that the probe
// found, with the pieces of the misses between them. It hands the hard runs to
// the slow path as it meets them.
template <typename Lanes, bool kOrigins>
class Merger {
 public:
  Merger(const Model& model, Window& window, SlowPath& slow, Pieces& out)
      : trims_space_(model.rules().trims_space),
        window_(window),
        slow_(slow),
        out_(out) {}

  [[gnu::noinline]] void Run() {
    if (kOrigins) PlaceRuns();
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
  using Place = Window::Place;

  // Makes each run's end its whole place, as a piece of its own has it.
  void PlaceRuns() {
    Window& window = window_;
    for (int32_t i = 0; i < window.run_count; i += Lanes::kCount) {
      auto begins = Load<Lanes>(&window.starts[i]);
      if (trims_space_)
        begins -= (Lanes::Gather(window.text.data(), &window.starts[i]) &
                   0xFF) == ' ';
      Store<Lanes>(Load<Lanes>(&window.ends[i]) << Place::kEndShift |
                       Place::kStartsWord | begins,
                   &window.ends[i]);
    }
  }

  // Stops at a hard run. Returns whether the excerpt has ended.
  bool AppendUntilHard(const Excerpt& excerpt) {
    Window& window = window_;
    int32_t* const first =
        out_.ids.Room(window.run_count + window.piece_count + Window::kSlack);
    int32_t* ids = first;
    int32_t* places = window.merged_places.data();
    const int32_t end_run = excerpt.end_run;
    auto [run, next] = cursor_;
    while (true) {
      const int32_t stop = std::min(window.missed_runs[next], end_run);
      ids = CopyBlocks<Lanes, 128>(&window.ids[run], stop - run, ids);
      if (kOrigins)
        places = CopyBlocks<Lanes, 128>(&window.ends[run], stop - run, places);
      run = stop;
      const Window::Miss& miss = window.misses[next];
      if (run == end_run || miss.is_hard) break;
      ids =
          CopyBlocks<Lanes, 64>(&window.piece_ids[miss.first], miss.count, ids);
      if (kOrigins) places = CopyPlaces(miss, places);
      ++run;
      ++next;
    }
    out_.ids.Commit(ids - first);
    if (kOrigins) AppendOrigins(ids - first, excerpt.shift());
    cursor_ = {run, next};
    return run == end_run;
  }

  int32_t* CopyPlaces(const Window::Miss miss, int32_t* to) const {
    const uint32_t shift = miss.shift * Place::Of(1, 1);
    int32_t done = 0;
    do {
      Store<Lanes>(Load<Lanes, typename Lanes::Unsigned>(
                       &window_.piece_places[miss.first + done]) +
                       shift,
                   to + done);
      done += Lanes::kCount;
    } while (done < miss.count);
    return to + miss.count;
  }

  void AppendOrigins(size_t count, uint32_t shift) {
    constexpr size_t kBlock = 16;
    const int32_t* const places = window_.merged_places.data();
    Origin* const origins = out_.origins.Room(count + kBlock);
    for (size_t first = 0; first < count; first += kBlock) {
#pragma GCC unroll 16
      for (size_t i = first; i < first + kBlock; ++i)
        origins[i] = Place::OriginOf(places[i], shift);
    }
    out_.origins.Commit(count);
  }

  // The space that was put before an excerpt counts as its first character.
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
