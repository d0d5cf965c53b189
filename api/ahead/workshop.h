#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace braze::api {

/// A temporary folder beside an output, so that a finished file takes its place in one step. Tools
/// run inside it, and so see no path that could get into what they write. The folder goes even if
/// the process is killed.
class Workshop {
 public:
  class File {
   public:
    File(const Workshop& workshop, const std::string& name);
    File(File&& other) noexcept
        : workshop_(other.workshop_), descriptor_(std::exchange(other.descriptor_, -1)) {}
    ~File();

    void write_at(std::size_t offset, std::span<const std::byte> bytes) const;

   private:
    const Workshop& workshop_;
    int descriptor_;
  };

  /// Throws what the constructor would.
  static void require_writable(const std::filesystem::path& output);

  explicit Workshop(std::filesystem::path output);
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop();

  [[nodiscard]] File create(const std::string& name) const { return {*this, name}; }
  void write(const std::string& name, std::string_view bytes) const;
  /// Finds the program on the path. If it fails, throws an `Error` with what it printed.
  void run(const std::vector<std::string>& command) const;
  /// Moves each file to its place, having made sure that none of those is a folder or a device.
  void deliver(std::span<const std::pair<std::string, std::filesystem::path>> files) const;

 private:
  void hire_sweeper();

  std::filesystem::path output_;
  std::filesystem::path folder_;
  pid_t sweeper_ = 0;
  int lifeline_ = -1;
};

}  // namespace braze::api
