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

  // Stops at a hard run. Returns whether the excerpt has ended.
  bool AppendUntilHard(const Excerpt& excerpt) {
    const Window& window = window_;
    const size_t room = window.run_count + window.piece_count + Window::kSlack;
    int32_t* const first = out_.ids.Room(room);
    int32_t* ids = first;
    Origin* origins = kOrigins ? out_.origins.Room(room) : nullptr;
    const uint32_t shift = excerpt.shift();
    const int32_t end_run = excerpt.end_run;
    auto [run, next] = cursor_;
    while (true) {
      const int32_t stop = std::min(window.missed_runs[next], end_run);
      ids = CopyBlocks<Lanes, 128>(&window.ids[run], stop - run, ids);
      for (; kOrigins && run < stop; ++run) {
        const int32_t start = window.starts[run];
        const auto trimmed =
            static_cast<int32_t>(trims_space_ && window.text[start] == ' ');
        *origins++ = {{start + trimmed + shift, window.ends[run] + shift},
                      true};
      }
      run = stop;
      const Window::Miss& miss = window.misses[next];
      if (run == end_run || miss.is_hard) break;
      ids =
          CopyBlocks<Lanes, 64>(&window.piece_ids[miss.first], miss.count, ids);
      for (int32_t i = 0; kOrigins && i < miss.count; ++i) {
        *origins++ = Window::Place::OriginOf(
            window.piece_places[miss.first + i], shift + miss.shift);
      }
      ++run;
      ++next;
    }
    out_.ids.Commit(ids - first);
    if (kOrigins) out_.origins.Commit(ids - first);
    cursor_ = {run, next};
    return run == end_run;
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
