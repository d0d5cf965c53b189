#include "runtime/guard_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "runtime/pool.h"

namespace braze::runtime {
namespace {

constexpr char kPoison = '\xFF';
/// Of a large buffer, only this much at each end is poisoned.
constexpr std::size_t kMostPoisoned = std::size_t{16} << 20;

std::string_view mode() {
  static const std::string_view setting = [] {
    const char* text = std::getenv("BRAZE_GUARD_PAGES");
    return text == nullptr || *text == '\0'     ? ""
           : text == std::string_view("before") ? "before"
                                                : "after";
  }();
  return setting;
}

/// Where a buffer lies in its mapping.
struct Plot {
  explicit Plot(std::size_t bytes)
      : open((bytes + page - 1) / page * page), lead(mode() == "before" ? 0 : open - bytes) {}

  const std::size_t page = getpagesize();
  const std::size_t open;  ///< Between the guards.
  const std::size_t lead;  ///< Of those, before the buffer.
};

}  // namespace

bool has_guard_pages() { return !mode().empty(); }

void* take_guarded(std::size_t bytes) {
  require_memory(bytes);
  const Plot plot(bytes);
  const std::size_t whole = plot.open + 2 * plot.page;
  void* map = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (map == MAP_FAILED) fail_to_allocate(bytes);
  char* first = static_cast<char*>(map) + plot.page;
  // QEMU refuses to protect no bytes.
  if (plot.open > 0 && mprotect(first, plot.open, PROT_READ | PROT_WRITE) != 0) {
    munmap(map, whole);
    fail_to_allocate(bytes);
  }
  const std::size_t poisoned = std::min(plot.open, kMostPoisoned);
  std::memset(first, kPoison, poisoned);
  std::memset(first + plot.open - poisoned, kPoison, poisoned);
  return first + plot.lead;
}

void give_back_guarded(void* buffer, std::size_t bytes) noexcept {
  const Plot plot(bytes);
  char* first = static_cast<char*>(buffer) - plot.lead;
  const std::string_view rest(plot.lead > 0 ? first : first + bytes, plot.open - bytes);
  if (rest.find_first_not_of(kPoison) != std::string_view::npos) {
    std::fprintf(stderr, "BRAZE_GUARD_PAGES: a write went outside a buffer of %zu bytes\n", bytes);
    std::abort();
  }
  munmap(first - plot.page, plot.open + 2 * plot.page);
}

}  // namespace braze::runtime
