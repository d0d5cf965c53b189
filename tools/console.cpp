#include "tools/console.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>

namespace braze::tools {
namespace {

[[noreturn]] void fail_to_write() {
  const std::string cause = std::strerror(errno);
  throw Error(Error::Kind::Program, "", "cannot write to standard output: " + cause);
}

bool wants_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  return isatty(STDERR_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0');
}

/// The last line of the terminal.
class StatusLine {
 public:
  void show(std::string_view text) {
    const std::lock_guard lock(mutex_);
    // A job in the background would write over the shell's prompt.
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (!is_mid_line_ && (foreground <= 0 || foreground == getpgrp())) draw(text);
  }

  /// Keeps the status away until the lock is released, so that `text` can be written.
  [[nodiscard]] std::unique_lock<std::mutex> make_way_for(std::string_view text) {
    std::unique_lock lock(mutex_);
    draw("");
    if (!text.empty()) is_mid_line_ = !text.ends_with('\n');
    return lock;
  }

 private:
  void draw(std::string_view text) {
    if (text == shown_) return;
    shown_ = text;
    std::fprintf(stderr, "\r\x1b[K%s", shown_.c_str());
  }

  std::mutex mutex_;
  std::string shown_;
  bool is_mid_line_ = false;
};

StatusLine status_line;

}  // namespace

void print(std::string_view text) {
  const auto turn = status_line.make_way_for(text);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_write();
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail_to_write();
}

void report(std::string_view text) {
  const auto turn = status_line.make_way_for(text);
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void report(const Error& error) { report(error.render(wants_colour())); }

bool can_show_status() {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || terminal == nullptr || std::strcmp(terminal, "dumb") == 0) {
    return false;
  }
  // What reads a pipe may write to the same terminal at any time.
  struct stat output{};
  return fstat(STDOUT_FILENO, &output) == 0 && !S_ISFIFO(output.st_mode) &&
         !S_ISSOCK(output.st_mode);
}

void show_status(std::string_view text) { status_line.show(text); }

}  // namespace braze::tools
