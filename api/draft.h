#pragma once

#include <filesystem>
#include <string_view>

namespace braze::api {

/// A file that is being written, and that takes its place in one step. Until then it has no name,
/// where the file system allows that, so not even a killed process leaves anything behind. A pipe
/// or a device is written to as it is. A fault is an `Error` that names the path.
class Draft {
 public:
  explicit Draft(std::filesystem::path path);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  void append(std::string_view bytes);
  /// A file that it replaces hands down its permissions.
  void publish();

 private:
  void check(bool is_done) const;

  std::filesystem::path path_;
  std::filesystem::path target_;  ///< Behind any links. Empty for a pipe or a device.
  std::filesystem::path name_;    ///< Its own, while it has one.
  int descriptor_ = -1;
};

}  // namespace braze::api
