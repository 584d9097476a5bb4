#ifndef BERTPREP_CC_CORE_PASSES_FRESH_RUNS_H_
#define BERTPREP_CC_CORE_PASSES_FRESH_RUNS_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include "cc/core/passes/backend.h"
#include "cc/core/passes/window.h"

namespace bertprep {

// A model's view of the fresh runs of a window: the words that neither the word
// table nor the cache holds. The model writes a run's pieces at `ids()` and
// `extents()`, and then calls `Settle`.
class FreshRuns {
 public:
  FreshRuns(const Backend& backend, Window& window)
      : backend_(backend), window_(window) {}

  int32_t size() const { return window_.fresh_count; }
  bool with_origins() const { return window_.with_origins; }

  // Returns all the uncached words end to end, each followed by a NUL. It is
  // safe to read Window::kSlack bytes past the end.
  std::string_view text() const {
    return {window_.fresh_text.data(), static_cast<size_t>(window_.fresh_size)};
  }

  // Returns the offset of the i-th uncached word in `text()`.
  int32_t Begin(int32_t i) const {
    return window_.starts[window_.missed_runs[window_.fresh_misses[i]]] -
           MissOf(i).shift;
  }
  // Returns the index of the uncached word that contains offset `pos` of
  // `text()`.
  int32_t RunAt(int32_t pos) const {
    int32_t run = 0;
    for (auto step = static_cast<int32_t>(std::bit_floor<uint32_t>(size()));
         step > 0; step /= 2) {
      if (run + step < size() && Begin(run + step) <= pos) run += step;
    }
    return run;
  }
  std::string_view operator[](int32_t i) const {
    return {&window_.fresh_text[Begin(i)], static_cast<size_t>(MissOf(i).size)};
  }

  // Returns the window's text from the start of the i-th uncached word to the
  // end of the window, as the scan left it (ASCII may be lower-cased).
  std::string_view TextFrom(int32_t i) const {
    return {&window_.text[Begin(i) + MissOf(i).shift],
            &window_.text[window_.size]};
  }

  // Where to write the next pieces: there is space for `room()` of them, plus
  // Window::kSlack for vector stores that overshoot. Each extent is a
  // Window::PackedExtent within `text()`, and is read only if `with_origins()`.
  int32_t* ids() { return &window_.piece_ids[window_.piece_count]; }
  int32_t* extents() { return &window_.piece_extents[window_.piece_count]; }
  int32_t room() const {
    return int32_t{Window::kMaxPieces} - window_.piece_count;
  }

  // Assigns to the i-th uncached word the `count` pieces just written at
  // `ids()`.
  void Settle(int32_t i, int32_t count) {
    Window::Miss& miss = MissOf(i);
    miss.first = window_.piece_count;
    miss.count = static_cast<int16_t>(count);
    miss.is_hard = false;
    window_.piece_count += count;
  }
  // Assigns `pieces` to the i-th uncached word. Their extents count from the
  // start of the word. If they do not fit in the window, nothing is assigned.
  void Settle(int32_t i, const Pieces& pieces) {
    if (pieces.size() > static_cast<size_t>(room())) return;
    std::ranges::copy(pieces.ids.span(), ids());
    const int32_t first = Begin(i);
    std::ranges::transform(
        pieces.origins.span(), extents(), [&](Origin origin) {
          const auto [begin, end] = origin.extent;
          return Window::PackedExtent::Of(first + static_cast<int32_t>(begin),
                                          first + static_cast<int32_t>(end)) |
                 (origin.starts_word ? Window::PackedExtent::kStartsWord : 0);
        });
    Settle(i, static_cast<int32_t>(pieces.size()));
  }
  // Discards the next `count` elements of `ids()`, which are the pieces of no
  // word.
  void Skip(int32_t count) { window_.piece_count += count; }
  // Leaves the i-th uncached word to the slow path, which also reads the text
  // around that word.
  void Unsettle(int32_t i) { MissOf(i).is_hard = true; }
  // Keeps the i-th uncached word out of the cache, since its pieces are correct
  // only in this context.
  void DoNotCache(int32_t i) { MissOf(i).is_uncacheable = true; }
  bool IsSettled(int32_t i) const { return !MissOf(i).is_hard; }

  // A model that has SIMD passes of its own calls them through `backend()`, and
  // passes them `window()`.
  const Backend& backend() const { return backend_; }
  Window& window() { return window_; }

 private:
  Window::Miss& MissOf(int32_t i) const {
    return window_.misses[window_.fresh_misses[i]];
  }

  const Backend& backend_;
  Window& window_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_FRESH_RUNS_H_
