#include "cc/core/tokenizer/merge.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "cc/core/base/bytes.h"

namespace bertprep {
namespace {

using Excerpt = Window::Excerpt;
using Place = Window::Place;

// Copies whole blocks, so that the usual count needs no branch.
template <int32_t kBlock>
int32_t* CopyIds(const int32_t* from, int32_t count, int32_t* to) {
  static_assert(size_t{kBlock} <= Window::kSlack);
  int32_t done = 0;
  do {
    std::memcpy(to + done, from + done, kBlock * sizeof *from);
    done += kBlock;
  } while (done < count);
  return to + count;
}

Origin OriginOf(int32_t place, uint32_t shift) {
  return {{Place::Begin(place) + shift, Place::End(place) + shift},
          (place & Place::kStartsWord) != 0};
}

template <bool kOrigins>
class Merger {
 public:
  Merger(const CompiledVocab& compiled, Window& window, GeneralPath& general,
         Pieces& out)
      : compiled_(compiled), window_(window), general_(general), out_(out) {}

  void Run() {
    for (size_t i = 0; i < window_.excerpt_count; ++i) {
      const Excerpt& excerpt = window_.excerpts[i];
      while (!AppendUntilHard(excerpt)) AppendHardRun(excerpt);
      if (excerpt.typed.id != kNoId) {
        out_.Append(excerpt.typed.id, {excerpt.typed.extent, true});
      }
      *excerpt.row_end = static_cast<int64_t>(out_.size());
    }
  }

 private:
  // Stops at a run with a hard word. Returns whether the excerpt has ended.
  bool AppendUntilHard(const Excerpt& excerpt) {
    const Window& window = window_;
    // No byte gives more than one piece.
    const size_t room = excerpt.size() + Window::kSlack;
    int32_t* const first = out_.ids.Room(room);
    int32_t* ids = first;
    Origin* origins = kOrigins ? out_.origins.Room(room) : nullptr;
    const uint32_t shift = excerpt.shift();
    const int32_t end_run = excerpt.end_run;
    int32_t run = run_;
    int32_t next = miss_;
    while (true) {
      const int32_t stop = std::min(window.missed_runs[next], end_run);
      ids = CopyIds<32>(&window.ids[run], stop - run, ids);
      for (; kOrigins && run < stop; ++run) {
        *origins++ = {{window.starts[run] + shift, window.ends[run] + shift},
                      true};
      }
      run = stop;
      const Window::Miss& miss = window.misses[next];
      if (run == end_run || miss.has_hard_word) break;
      ids = CopyIds<8>(&window.piece_ids[miss.first], miss.count, ids);
      for (int32_t i = 0; kOrigins && i < miss.count; ++i) {
        *origins++ =
            OriginOf(window.piece_places[miss.first + i], shift + miss.shift);
      }
      ++run;
      ++next;
    }
    out_.ids.Commit(ids - first);
    if (kOrigins) out_.origins.Commit(ids - first);
    run_ = run;
    miss_ = next;
    return run == end_run;
  }

  [[gnu::noinline]] void AppendHardRun(const Excerpt& excerpt) {
    const Window::Miss& miss = window_.misses[miss_];
    const char* const bytes = &window_.text[window_.starts[run_]];
    ++run_;
    ++miss_;
    if (!kOrigins && AppendAsciiWord(bytes, miss)) return;

    uint32_t read = 0;  // By the general path.
    for (int32_t i = miss.first; i < miss.first + miss.count; ++i) {
      const Origin origin =
          OriginOf(window_.piece_places[i], excerpt.shift() + miss.shift);
      const bool is_hard = window_.piece_ids[i] == Window::kHardId;
      if (!is_hard && origin.extent.begin >= read) {
        out_.Append(window_.piece_ids[i], origin);
      } else if (compiled_.added.normalized.empty()) {
        general_.AppendRange(excerpt.text, origin.extent, out_);
      } else {
        read = AppendStretches(excerpt, std::max(read, origin.extent.begin),
                               origin.extent.end);
      }
    }
    SkipRuns(excerpt, read);
  }

  // Added tokens make their first letters complex, and so most words hard. One
  // that no token leaves needs no context, and can be remembered.
  bool AppendAsciiWord(const char* bytes, const Window::Miss& miss) {
    const std::string_view word(bytes, miss.size);
    if (word.size() > compiled_.max_short_word ||
        !std::ranges::all_of(word, IsAsciiLetterOrDigit) ||
        compiled_.added.ReachIn(word) == TokenFinder::Reach::kBeyond) {
      return false;
    }
    const size_t first = out_.size();
    general_.AppendAsciiWord(word, out_.ids);
    const auto count = static_cast<int32_t>(out_.size() - first);
    window_.cache.Remember(compiled_.serial, bytes, miss.size, miss.home,
                           out_.ids.Room(SplitCache::kMaxPieces) - count,
                           count);
    return true;
  }

  // Reads from `pos` to `end` at least, and on while an added token may cross.
  // Returns how far.
  uint32_t AppendStretches(const Excerpt& excerpt, uint32_t pos, uint32_t end) {
    while (pos < end) {
      pos =
          general_.AppendStretch(excerpt.text, {pos, excerpt.range.end}, out_);
    }
    return pos;
  }

  // An added token may have led the general path into later runs, up to `read`.
  // It takes the rest of each of those too.
  void SkipRuns(const Excerpt& excerpt, uint32_t read) {
    for (; run_ < excerpt.end_run; ++run_) {
      const uint32_t begin = window_.starts[run_] + excerpt.shift();
      if (begin >= read) break;
      read = AppendStretches(excerpt, read, begin + window_.SizeOf(run_));
      if (window_.missed_runs[miss_] == run_) ++miss_;
    }
  }

  const CompiledVocab& compiled_;
  Window& window_;
  GeneralPath& general_;
  Pieces& out_;
  int32_t run_ = 0;   // The next one.
  int32_t miss_ = 0;  // The first from that run on.
};

}  // namespace

void Merge(const CompiledVocab& compiled, Window& window, GeneralPath& general,
           Pieces& out) {
  if (out.with_origins) {
    Merger<true>(compiled, window, general, out).Run();
  } else {
    Merger<false>(compiled, window, general, out).Run();
  }
}

}  // namespace bertprep
