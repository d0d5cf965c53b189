#include "tools/interrupts.h"

#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>

namespace braze::tools {
namespace {

/// The compiler recurses as deeply as the program does. Only pages that it touches take memory.
constexpr std::size_t kStackBytes = std::size_t{1} << 30;

constinit Cancellation cancellation;
constinit std::atomic<int> received = 0;
/// Posted when the work ends, and by a signal.
sem_t news;

void on_signal(int signal) {
  received = signal;
  cancellation.request();
  sem_post(&news);
}

void handle_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    // As under `nohup`.
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART | SA_RESETHAND;
    sigaction(signal, &action, nullptr);
  }
}

void* start(void* work) {
  const Cancellation::Scope watching(cancellation);
  (*static_cast<std::function<void()>*>(work))();
  sem_post(&news);
  return nullptr;
}

void end_by(int signal, pthread_t worker) {
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  ++deadline.tv_sec;
  pthread_timedjoin_np(worker, nullptr, &deadline);
  // The worker holds the lock if it is stuck in a write.
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  std::raise(signal);
}

}  // namespace

const Cancellation& interruption() { return cancellation; }

int run_interruptibly(std::function<void()> work) {
  sem_init(&news, 0, 0);
  handle_signals();
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t worker{};
  const int error = pthread_create(&worker, &attributes, start, &work);
  pthread_attr_destroy(&attributes);
  if (error != 0) return error;
  while (sem_wait(&news) != 0) continue;
  if (received != 0) end_by(received, worker);
  return pthread_join(worker, nullptr);
}

}  // namespace braze::tools
