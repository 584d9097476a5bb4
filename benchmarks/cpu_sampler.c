// Notes what a Python process is doing, at even steps of its CPU time. For
// Linux. cpu_samples.py compiles and loads it.

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

int PyGILState_Check(void);

struct Sample {
  int holds_gil;
  int is_main_thread;
  int runnable_threads;
};

static struct Sample* samples;
static int capacity;
static atomic_int count;

static int IsRunnable(int tasks, const char* thread) {
  char path[300] = {0};
  char status[64] = {0};
  strcat(strcpy(path, thread), "/stat");
  const int file = openat(tasks, path, O_RDONLY);
  if (file < 0) return 0;
  const ssize_t size = read(file, status, sizeof(status) - 1);
  close(file);
  return size > 0 && strstr(status, ") R ") != NULL;
}

// A signal handler may not allocate, which rules out opendir.
static int RunnableThreads(void) {
  _Alignas(struct dirent64) char entries[8192];
  const int tasks = open("/proc/self/task", O_RDONLY | O_DIRECTORY);
  const ssize_t size = getdents64(tasks, entries, sizeof(entries));
  int runnable = 0;
  for (ssize_t at = 0; at < size;) {
    const struct dirent64* entry = (const struct dirent64*)(entries + at);
    if (entry->d_name[0] != '.') runnable += IsRunnable(tasks, entry->d_name);
    at += entry->d_reclen;
  }
  close(tasks);
  return runnable;
}

// Linux calls this on the thread that was using the CPU.
static void TakeSample(int signal) {
  (void)signal;
  const int error = errno;
  const int index = count++;
  if (index < capacity) {
    samples[index] = (struct Sample){PyGILState_Check(), gettid() == getpid(),
                                     RunnableThreads()};
  }
  errno = error;
}

static void SetInterval(int microseconds) {
  const struct timeval interval = {0, microseconds};
  setitimer(ITIMER_PROF, &(struct itimerval){interval, interval}, NULL);
}

void Start(struct Sample* out, int room) {
  samples = out;
  capacity = room;
  count = 0;
  sigaction(
      SIGPROF,
      &(struct sigaction){.sa_handler = TakeSample, .sa_flags = SA_RESTART},
      NULL);
  SetInterval(1000);  // In effect, each tick of the kernel.
}

// Returns how many samples there are.
int Stop(void) {
  SetInterval(0);
  return count < capacity ? count : capacity;
}
