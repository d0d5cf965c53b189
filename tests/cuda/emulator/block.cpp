#include "tests/cuda/emulator/block.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/context/detail/fcontext.hpp>
#include <cstring>
#include <set>
#include <utility>

#include "tests/cuda/emulator/settings.h"

namespace emulator {

Registers registers;

namespace {

using boost::context::detail::fcontext_t;
using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;
using boost::context::detail::transfer_t;

/// Not a multiple of the page size, or the tops of all stacks would share a few cache sets.
constexpr std::size_t kStackBytes = 512 * 1024 + 320;

struct Thread {
  Dim3 index{};
  /// Null until it first waits.
  fcontext_t fiber = nullptr;
  /// Of the barrier that it waits at.
  int line = 0;
  /// Of the exchange that it waits at.
  unsigned mask = 0;
  const void* value = nullptr;
  int bytes = 0;
};

/// Each set of lanes has a bit for each.
struct Warp {
  unsigned alive = 0, ready = 0, at_barrier = 0, exchanging = 0;
  std::uint64_t met_at = 0;
};

struct Block {
  const Entry* entry = nullptr;
  void* const* arguments = nullptr;
  std::array<Thread, kMostThreads> threads;
  std::array<Warp, kMostThreads / kWarpSize> warps;
  int running = 0;
  std::uint64_t time = 0, started_at = 0, met_at = 0;
  int votes = 0, counted_votes = 0;
  int stacks_in_use = 0;
  /// Where the last fiber whose thread has exited waits for another.
  fcontext_t idle = nullptr;
  fcontext_t scheduler = nullptr;
  Failure failure;
};

Block block;
thread_local bool in_kernel = false;

Warp& running_warp() { return block.warps[block.running / kWarpSize]; }
unsigned running_lane() { return 1u << block.running % kWarpSize; }
int last_of(unsigned lanes) { return std::bit_width(lanes) - 1; }

void select(int thread) {
  block.running = thread;
  running_warp().ready &= ~running_lane();
  registers.thread = block.threads[thread].index;
}

void yield() { block.scheduler = jump_fcontext(block.scheduler, nullptr).fctx; }

/// A fiber runs thread after thread, so a kernel that never waits needs only one.
void run_threads(transfer_t from) {
  block.scheduler = from.fctx;
  while (true) {
    block.entry->run(block.arguments);
    Warp& warp = running_warp();
    warp.alive &= ~running_lane();
    const int next = block.running / kWarpSize * kWarpSize + last_of(warp.ready);
    warp.ready && !block.threads[next].fiber ? select(next) : yield();
  }
}

fcontext_t spare_fiber() {
  if (block.idle) return std::exchange(block.idle, nullptr);
  char* top = stacks().data() + ++block.stacks_in_use * kStackBytes;
  return make_fcontext(top, kStackBytes, run_threads);
}

void resume(int thread) {
  select(thread);
  const fcontext_t waiting = block.threads[thread].fiber;
  const fcontext_t left = jump_fcontext(waiting ? waiting : spare_fiber(), nullptr).fctx;
  if (block.failure.status != kSuccess) throw std::exchange(block.failure, {});
  const bool has_exited = !(running_warp().alive & running_lane());
  (has_exited ? block.idle : block.threads[block.running].fiber) = left;
}

/// Lets one group of lanes go on, if all that its mask names have come to the same exchange.
void complete_an_exchange(Warp& warp, const Thread* lanes) {
  const unsigned waiting = warp.alive & ~warp.at_barrier;
  for (unsigned candidates = waiting; candidates;) {
    const Thread& leader = lanes[last_of(candidates)];
    unsigned come = 0;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const bool agrees = lanes[lane].mask == leader.mask && lanes[lane].bytes == leader.bytes;
      come |= waiting & unsigned{agrees} << lane;
    }
    candidates &= ~come;
    if (come != (leader.mask & warp.alive)) continue;
    for (int lane = 0; lane < kWarpSize && leader.bytes > 0; ++lane) {
      if (come >> lane & 1) std::memcpy(registers.exchanged[lane], lanes[lane].value, leader.bytes);
    }
    warp.ready = warp.exchanging = come;
    warp.met_at = ++block.time;
    return;
  }
  throw Failure{kIllegalInstruction,
                fmt::format("lanes {:#x} wait for the mask {:#x}, and the others never come",
                            waiting, lanes[last_of(waiting)].mask)};
}

void run_to_barrier(int number) {
  Warp& warp = block.warps[number];
  const int first = number * kWarpSize;
  while (warp.alive & ~warp.at_barrier) {
    if (!warp.ready) complete_an_exchange(warp, &block.threads[first]);
    resume(first + last_of(warp.ready));
  }
}

/// Threads that have exited are not waited for, as on a GPU. Gives false if all have.
bool open_barrier(int warps) {
  int line = 0;
  for (int number = 0; number < warps; ++number) {
    Warp& warp = block.warps[number];
    warp.ready = std::exchange(warp.at_barrier, 0);
    for (unsigned lanes = warp.ready; lanes; lanes &= lanes - 1) {
      const int own = block.threads[number * kWarpSize + std::countr_zero(lanes)].line;
      require(line == 0 || own == line, kIllegalInstruction,
              "threads wait at different barriers, in lines {} and {}", line, own);
      line = own;
    }
  }
  block.counted_votes = std::exchange(block.votes, 0);
  block.met_at = ++block.time;
  return line != 0;
}

/// Gives the number of warps.
int start_threads() {
  const auto [width, height, depth] = registers.block_size;
  int count = 0;
  for (unsigned z = 0; z < depth; ++z) {
    for (unsigned y = 0; y < height; ++y) {
      for (unsigned x = 0; x < width; ++x) block.threads[count++] = {.index = {x, y, z}};
    }
  }
  int warps = 0;
  for (; count > 0; count -= kWarpSize) {
    const unsigned lanes = ~0u >> std::max(kWarpSize - count, 0);
    block.warps[warps++] = {.alive = lanes, .ready = lanes};
  }
  block.stacks_in_use = block.votes = 0;
  block.idle = nullptr;
  block.started_at = block.met_at = ++block.time;
  return warps;
}

}  // namespace

void run_block(const Entry& entry, void* const* arguments) {
  struct InKernel {
    InKernel() { in_kernel = true; }
    ~InKernel() { in_kernel = false; }
  } const scope;
  block.entry = &entry;
  block.arguments = arguments;
  const int warps = start_threads();
  do {
    for (int warp = warps; warp-- > 0;) run_to_barrier(warp);
  } while (open_barrier(warps));
}

int meet_block(int line, bool vote) {
  block.threads[block.running].line = line;
  block.votes += vote;
  running_warp().at_barrier |= running_lane();
  yield();
  return block.counted_votes;
}

void barrier(int line) {
  static const std::int64_t dropped = setting("DROP_BARRIER", 0);
  static std::set<int>& logged = *new std::set<int>;
  if (block.running == 0 && logged.insert(line).second) log("  a barrier in line {}", line);
  if (line != dropped) meet_block(line, false);
}

unsigned meet_warp(unsigned mask, const void* value, int bytes) {
  if (!(mask & running_lane())) trap("a lane is not in its own mask");
  Thread& thread = block.threads[block.running];
  thread.mask = mask;
  thread.value = value;
  thread.bytes = bytes;
  yield();
  return running_warp().exchanging;
}

bool is_in_kernel() { return in_kernel; }

void fault(Status status, std::string reason) {
  block.failure = {status, fmt::format("thread {}: {}", block.running, std::move(reason))};
  yield();
  std::abort();
}

void trap(const char* reason) { fault(kLaunchFailed, reason); }

const Range& stacks() {
  static const Range all = reserve(kMostThreads * kStackBytes, PROT_READ | PROT_WRITE);
  return all;
}

Moment now() { return {block.time, static_cast<std::uint64_t>(block.running)}; }

std::uint64_t tick() { return ++block.time; }

bool is_before_block(Moment earlier) { return earlier.time < block.started_at; }

bool is_before_barrier(Moment earlier) { return earlier.time < block.met_at; }

bool is_ordered(Moment earlier) {
  const int thread = static_cast<int>(earlier.thread);
  return is_before_barrier(earlier) || thread == block.running ||
         (thread / kWarpSize == block.running / kWarpSize && earlier.time < running_warp().met_at);
}

}  // namespace emulator
