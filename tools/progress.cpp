#include "tools/progress.h"

#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "tools/console.h"

namespace braze::tools {

Progress::Progress() {
  if (can_show_status()) thread_ = std::thread([this] { watch(); });
}

Progress::~Progress() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_over_ = true;
  }
  wake_.notify_one();
  thread_.join();
  show_status("");
}

void Progress::follow(std::function<bool()> is_compiling) {
  const std::lock_guard lock(mutex_);
  is_compiling_ = std::move(is_compiling);
}

void Progress::watch() {
  constexpr std::chrono::milliseconds kTick{100};
  std::chrono::milliseconds spent{0};
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, kTick, [this] { return is_over_; })) {
    const bool is_compiling = !is_compiling_ || is_compiling_();
    if (is_compiling) spent += kTick;
    const auto seconds = spent / std::chrono::seconds(1);
    show_status(is_compiling && seconds > 0 ? fmt::format("compiling, {} s", seconds) : "");
  }
}

}  // namespace braze::tools
