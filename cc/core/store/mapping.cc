#include "cc/core/store/mapping.h"

#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <cstdint>

namespace bertprep {

// The signal handler may walk the list of records at any time, so a record is
// reused and never freed.
struct Mapping::Record {
  std::atomic<bool> is_taken = true;
  std::atomic<void*> start = nullptr;
  std::atomic<size_t> size = 0;
  std::atomic<bool> is_lost = false;
  Record* next = nullptr;
};

namespace {

std::atomic<Mapping::Record*> first_record = nullptr;
struct sigaction earlier_action = {};

Mapping::Record* TakeRecord() {
  for (Mapping::Record* each = first_record; each != nullptr;
       each = each->next) {
    if (!each->is_taken.exchange(true)) return each;
  }
  auto* const added = new Mapping::Record;
  while (!first_record.compare_exchange_weak(added->next, added)) {
  }
  return added;
}

void OnBusError(int number, siginfo_t* info, void* /*context*/) {
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  for (Mapping::Record* each = first_record; each != nullptr;
       each = each->next) {
    void* const start = each->start;
    if (start == nullptr ||
        address - reinterpret_cast<uintptr_t>(start) >= each->size) {
      continue;
    }
    each->is_lost = true;
    constexpr int kZeros = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    if (mmap(start, each->size, PROT_READ, kZeros, -1, 0) == start) return;
  }
  // The earlier handler is called only once, since it may chain back to this.
  sigaction(number, &earlier_action, nullptr);
  earlier_action = {};
  // A fault recurs when the handler returns, but a signal that was sent must be
  // raised again.
  if (info->si_code <= 0) std::raise(number);
}

}  // namespace

Mapping::Mapping(void* start, size_t size) : record_(TakeRecord()) {
  record_->is_lost = false;
  record_->size = size;
  record_->start = start;
  Guard();
}

Mapping::~Mapping() {
  munmap(record_->start.exchange(nullptr), record_->size);
  record_->is_taken = false;
}

std::string_view Mapping::bytes() const {
  return {static_cast<const char*>(record_->start.load()), record_->size};
}

bool Mapping::IsLost() const { return record_->is_lost; }

void Mapping::Guard() {
  struct sigaction own = {};
  own.sa_sigaction = OnBusError;
  own.sa_flags = SA_SIGINFO | SA_ONSTACK;
  struct sigaction replaced = {};
  sigaction(SIGBUS, &own, &replaced);
  if (replaced.sa_sigaction != OnBusError) earlier_action = replaced;
}

}  // namespace bertprep
