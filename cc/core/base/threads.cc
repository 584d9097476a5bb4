#include "cc/core/base/threads.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace bertprep {
namespace {

constexpr size_t kUsualPortionSize = 64;

// One call of Division::Run, which pool threads may join.
struct Job {
  // Processes portions of the batch, and returns when none is left to start.
  const std::function<void()>& work;
  // How many more pool threads are allowed to join this job.
  size_t vacancies;
  // How many pool threads are working on this job now.
  size_t helpers = 0;
};

class Pool {
 public:
  // Returns the current process's pool. A forked child inherits the parent's
  // pool without its threads, and perhaps locked, so it makes a new one. Pools
  // are never freed, since their threads never exit.
  static Pool& OfThisProcess() {
    static std::atomic<Pool*> current = nullptr;
    Pool* pool = current;
    if (pool != nullptr && pool->process_ == getpid()) return *pool;
    auto fresh = std::make_unique<Pool>();
    return current.compare_exchange_strong(pool, fresh.get()) ? *fresh.release()
                                                              : *pool;
  }

  // Runs `job` on the calling thread and on up to `job.vacancies` pool threads.
  // The caller waits only for threads that have already joined the job.
  void Run(Job& job) {
    std::unique_lock lock(mutex_);
    for (; size_ < job.vacancies; ++size_)
      std::thread(&Pool::Help, this).detach();
    open_.push_back(&job);
    lock.unlock();
    has_job_.notify_all();
    job.work();
    lock.lock();
    std::erase(open_, &job);
    has_left_.wait(lock, [&] { return job.helpers == 0; });
  }

 private:
  [[noreturn]] void Help() {
    std::unique_lock lock(mutex_);
    while (true) {
      has_job_.wait(lock, [&] { return !open_.empty(); });
      Job& job = *open_.front();
      ++job.helpers;
      if (--job.vacancies == 0) std::erase(open_, &job);
      lock.unlock();
      job.work();
      lock.lock();
      --job.helpers;
      has_left_.notify_all();
    }
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable has_job_;
  std::condition_variable has_left_;
  std::vector<Job*> open_;
  size_t size_ = 0;
};

}  // namespace

Division::Division(size_t count, size_t threads, size_t max_portions_a_thread)
    : count_(count), threads_(std::min(threads, count)) {
  if (threads_ <= 1) return;
  size_ = std::clamp(count / kUsualPortionSize, threads_,
                     threads_ * max_portions_a_thread);
}

void Division::Run(const std::function<void(Portion)>& body) const {
  if (size_ == 1) {
    body({0, 0, count_});
    return;
  }
  std::vector<std::exception_ptr> errors(size_);
  std::atomic<size_t> next = 0;
  const std::function<void()> work = [&] {
    for (size_t i = next++; i < size_; i = next++) {
      try {
        body({i, count_ * i / size_, count_ * (i + 1) / size_});
      } catch (...) {
        errors[i] = std::current_exception();
        // Start no more portions. Every portion with a lower index has started
        // already, and will finish.
        next = size_;
      }
    }
  };
  Job job = {work, threads_ - 1};
  Pool::OfThisProcess().Run(job);
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace bertprep
