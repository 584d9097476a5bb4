#ifndef BERTPREP_CC_CORE_PASSES_FRESH_RUNS_H_
#define BERTPREP_CC_CORE_PASSES_FRESH_RUNS_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include "cc/core/passes/backend.h"
#include "cc/core/passes/window.h"

namespace bertprep {

// The fresh runs of a window, for a model to split. It writes a run's pieces at
// `ids()` and `places()`, and then calls `Settle`.
class FreshRuns {
 public:
  FreshRuns(const Backend& backend, Window& window)
      : backend_(backend), window_(window) {}

  int32_t size() const { return window_.fresh_count; }
  bool with_origins() const { return window_.with_origins; }

  // All the runs, each followed by a NUL. Window::kSlack more bytes can be
  // read.
  std::string_view text() const {
    return {window_.fresh_text.data(), static_cast<size_t>(window_.fresh_size)};
  }

  // Where run i begins in that text.
  int32_t Begin(int32_t i) const {
    return window_.starts[window_.missed_runs[window_.fresh_misses[i]]] -
           MissOf(i).shift;
  }
  // The run that a place in that text lies in.
  int32_t RunAt(int32_t place) const {
    int32_t run = 0;
    for (auto step = static_cast<int32_t>(std::bit_floor<uint32_t>(size()));
         step > 0; step /= 2) {
      if (run + step < size() && Begin(run + step) <= place) run += step;
    }
    return run;
  }
  std::string_view operator[](int32_t i) const {
    return {&window_.fresh_text[Begin(i)], static_cast<size_t>(MissOf(i).size)};
  }

  // The window's text from the start of run i on, as the scan left it.
  std::string_view TextFrom(int32_t i) const {
    return {&window_.text[Begin(i) + MissOf(i).shift],
            &window_.text[window_.size]};
  }

  // Room for `room()` pieces, and Window::kSlack more that do not count. Places
  // are a Window::Place in `text()`, and are read only `with_origins`.
  int32_t* ids() { return &window_.piece_ids[window_.piece_count]; }
  int32_t* places() { return &window_.piece_places[window_.piece_count]; }
  int32_t room() const {
    return int32_t{Window::kMaxPieces} - window_.piece_count;
  }

  // Gives run i the next `count` pieces.
  void Settle(int32_t i, int32_t count) {
    Window::Miss& miss = MissOf(i);
    miss.first = window_.piece_count;
    miss.count = static_cast<int16_t>(count);
    miss.is_hard = false;
    window_.piece_count += count;
  }
  // The same with the pieces of the run as a text of its own, if there is room.
  void Settle(int32_t i, const Pieces& pieces) {
    if (pieces.size() > static_cast<size_t>(room())) return;
    std::ranges::copy(pieces.ids.span(), ids());
    const int32_t first = Begin(i);
    std::ranges::transform(pieces.origins.span(), places(), [&](Origin origin) {
      const auto [begin, end] = origin.extent;
      return Window::Place::Of(first + static_cast<int32_t>(begin),
                               first + static_cast<int32_t>(end)) |
             (origin.starts_word ? Window::Place::kStartsWord : 0);
    });
    Settle(i, static_cast<int32_t>(pieces.size()));
  }
  // Passes over pieces that belong to no run.
  void Skip(int32_t count) { window_.piece_count += count; }
  void Unsettle(int32_t i) { MissOf(i).is_hard = true; }
  void DoNotRemember(int32_t i) { MissOf(i).is_fleeting = true; }
  bool IsSettled(int32_t i) const { return !MissOf(i).is_hard; }

  // For a model whose passes need lanes.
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
