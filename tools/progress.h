#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace braze::tools {

/// On a terminal, shows a status line while compiling, once that has taken a second in all.
class Progress {
 public:
  /// Until `follow` says otherwise, all the time counts as compiling.
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Another thread asks `is_compiling` now and then.
  void follow(std::function<bool()> is_compiling);

 private:
  void watch();

  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_over_ = false;
  std::function<bool()> is_compiling_;
  std::thread thread_;
};

}  // namespace braze::tools
