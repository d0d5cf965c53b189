#include "tests/cuda/emulator/shared_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <vector>

namespace emulator {
namespace {

constexpr std::size_t kSpace = 1024 * 1024;
/// Between variables, so that an access a little past one does not land in the next.
constexpr std::size_t kGap = 1024;

/// Threads take turns, so if any two have read since the last barrier, the first and the last have.
struct History {
  Moment write, atomic, first_read, last_read;
};

struct Variable {
  const void* place;
  Range range;
};

const Range space = reserve(kSpace, PROT_READ | PROT_WRITE);
History* const histories =
    reinterpret_cast<History*>(reserve(kSpace * sizeof(History), PROT_READ | PROT_WRITE).data());

/// The dynamic memory comes first.
std::vector<Variable>& variables = *new std::vector<Variable>;
std::size_t static_bytes = 0, static_limit = 0;

void require_order(Moment earlier, const char* deed, Use use) {
  if (is_ordered(earlier)) return;
  fault(kLaunchFailed,
        fmt::format("a race: it {} shared memory that thread {} {}, with no barrier between",
                    use == Use::Read ? "reads" : "writes", static_cast<int>(earlier.thread), deed));
}

}  // namespace

void reset_shared_memory(std::size_t dynamic_bytes, std::size_t limit) {
  variables = {{nullptr, {space.start + kGap + 16, dynamic_bytes}}};
  poison(variables.front().range);
  static_bytes = 0;
  static_limit = std::min(kPlainSharedBytes, limit - dynamic_bytes);
}

void* dynamic_shared(unsigned long alignment) {
  if (alignment > 16) trap("the emulator aligns dynamic shared memory to 16 bytes only");
  return variables.front().range.data();
}

void* static_shared(const void* place, unsigned long bytes, unsigned long alignment) {
  const auto known = std::ranges::find(variables, place, &Variable::place);
  if (known != variables.end()) return known->range.data();
  if ((static_bytes += bytes) > static_limit) {
    fault(kLaunchOutOfResources, fmt::format("{} bytes of static shared memory, where {} are left",
                                             static_bytes, static_limit));
  }
  const Range& last = variables.back().range;
  // It gets no better alignment than it asked for.
  const Range range{((last.start + last.bytes) / kGap + 2) * kGap + alignment, bytes};
  poison(range);
  variables.push_back({place, range});
  return range.data();
}

bool is_shared(Address address) { return space.holds({address, 1}); }

void check_shared(const Range& access, Use use) {
  if (std::ranges::none_of(variables, [&](const Variable& v) { return v.range.holds(access); })) {
    fault(kIllegalAddress, "an access out of the bounds of shared memory");
  }
  const Moment moment = now();
  History* first = histories + (access.start - space.start);
  for (History* byte = first; byte < first + access.bytes; ++byte) {
    require_order(byte->write, "wrote", use);
    if (use != Use::Atomic) require_order(byte->atomic, "updated", use);
    if (use == Use::Read) {
      if (is_before_barrier(byte->first_read)) byte->first_read = moment;
      byte->last_read = moment;
    } else {
      require_order(byte->first_read, "read", use);
      require_order(byte->last_read, "read", use);
      (use == Use::Write ? byte->write : byte->atomic) = moment;
    }
  }
}

}  // namespace emulator
