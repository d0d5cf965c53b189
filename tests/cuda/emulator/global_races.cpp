#include "tests/cuda/emulator/global_races.h"

#include <algorithm>

namespace emulator {
namespace {

constexpr std::size_t kWordBytes = 4;
constexpr std::size_t kRemembered = 1 << 16;

struct Touch {
  Moment moment;
  /// A bit for each byte of the word.
  unsigned bytes = 0;
};

struct History {
  Address word = 0;
  Touch write, first_read;
};

History histories[kRemembered];
std::uint64_t trusted_before = 0;

bool is_settled(const Touch& touch) { return touch.moment.time < trusted_before; }

void require_order(const Touch& earlier, unsigned bytes, const char* what) {
  if (!(earlier.bytes & bytes) || is_settled(earlier)) return;
  const bool is_other_block = is_before_block(earlier.moment);
  if (!is_other_block && is_ordered(earlier.moment)) return;
  fault(kLaunchFailed,
        fmt::format("a race: it {} by thread {} of {} block", what,
                    static_cast<int>(earlier.moment.thread), is_other_block ? "another" : "its"));
}

}  // namespace

void fence() { trusted_before = tick(); }

void check_order(const Range& access, Use use) {
  if (use == Use::Atomic) return;
  const Touch touch{now(), ((1u << std::min(access.bytes, kWordBytes)) - 1)
                               << access.start % kWordBytes};
  const Address last = (access.start + access.bytes - 1) / kWordBytes;
  for (Address word = access.start / kWordBytes; word <= last; ++word) {
    History& history = histories[word % kRemembered];
    if (history.word != word) history = {word};
    if (use == Use::Write) {
      require_order(history.first_read, touch.bytes, "writes global memory that is read");
      history.write = touch;
    } else {
      require_order(history.write, touch.bytes, "reads global memory that is written");
      if (is_settled(history.first_read)) history.first_read = touch;
    }
  }
}

}  // namespace emulator
