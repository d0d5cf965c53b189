#include "api/draft.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <random>
#include <utility>

#include "braze/io.h"
#include "runtime/cancel.h"
#include "runtime/fail.h"

namespace braze {
namespace api {
namespace {

namespace fs = std::filesystem;

/// The only way to give a name to a file that has none.
constexpr const char* kDescriptors = "/proc/self/fd";
constexpr std::size_t kMostAtOnce = 64 << 20;

fs::path name_beside(const fs::path& target) {
  return target.parent_path() / fmt::format(".braze-{:x}", std::random_device()());
}

}  // namespace

Draft::Draft(fs::path path) : path_(std::move(path)) {
  constexpr int kFlags = O_WRONLY | O_CLOEXEC;
  struct stat old{};
  const bool replaces = stat(path_.c_str(), &old) == 0;
  if (replaces && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path_.c_str(), kFlags);
    check(descriptor_ >= 0);
    return;
  }
  std::error_code error;
  target_ = fs::weakly_canonical(fs::absolute(path_, error), error);
  errno = error.value();
  check(!error);
  const mode_t mode = replaces ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
  if (access(kDescriptors, X_OK) == 0) {
    descriptor_ = open(target_.parent_path().c_str(), kFlags | O_TMPFILE, mode);
  }
  if (descriptor_ < 0) {
    name_ = name_beside(target_);
    descriptor_ = open(name_.c_str(), kFlags | O_CREAT | O_EXCL, mode);
  }
  check(descriptor_ >= 0);
  // The umask may have taken some away.
  if (replaces) fchmod(descriptor_, mode);
}

Draft::~Draft() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!name_.empty()) unlink(name_.c_str());
}

void Draft::append(std::string_view bytes) {
  while (!bytes.empty()) {
    runtime::check_cancelled();
    const ssize_t written = write(descriptor_, bytes.data(), std::min(bytes.size(), kMostAtOnce));
    if (written < 0 && errno == EINTR) continue;
    check(written >= 0);
    bytes.remove_prefix(written);
  }
}

void Draft::publish() {
  if (!target_.empty() && name_.empty()) {
    // A link cannot replace a file, as a rename does.
    const fs::path name = name_beside(target_);
    const std::string own = fmt::format("{}/{}", kDescriptors, descriptor_);
    check(linkat(AT_FDCWD, own.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0);
    name_ = name;
  }
  // A network's file system may report a failed write only now.
  check(close(std::exchange(descriptor_, -1)) == 0);
  if (!target_.empty()) check(rename(name_.c_str(), target_.c_str()) == 0);
  name_.clear();
}

void Draft::check(bool is_done) const {
  if (is_done) return;
  const std::string cause = std::strerror(errno);
  fail("", "cannot write {}: {}", path_.string(), cause);
}

}  // namespace api

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  api::Draft draft(path);
  draft.append(bytes);
  draft.publish();
}

}  // namespace braze
