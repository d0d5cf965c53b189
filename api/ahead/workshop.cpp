#include "api/ahead/workshop.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>

#include "runtime/fail.h"
#include "runtime/on_exit.h"

namespace braze::api {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLog = "log";
constexpr mode_t kFileMode = 0666;

}  // namespace

Workshop::File::File(const Workshop& workshop, const std::string& name)
    : workshop_(workshop),
      descriptor_(open((workshop.folder_ / name).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                       kFileMode)) {
  if (descriptor_ < 0) workshop.fail_to_write(errno);
}

Workshop::File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Workshop::File::write_at(std::size_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) workshop_.fail_to_write(errno);
    bytes = bytes.subspan(written);
    offset += written;
  }
}

Workshop::Workshop(fs::path output) : output_(std::move(output)) {
  std::string folder = output_.parent_path() / ".braze-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) fail_to_write(errno);
  folder_ = folder;
}

Workshop::~Workshop() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void Workshop::write(const std::string& name, std::string_view bytes) const {
  create(name).write_at(0, std::as_bytes(std::span(bytes)));
}

void Workshop::run(std::vector<std::string> command) const {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const OnExit release([&] { posix_spawn_file_actions_destroy(&actions); });
  posix_spawn_file_actions_addchdir_np(&actions, folder_.c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, kLog, O_WRONLY | O_CREAT | O_TRUNC,
                                   kFileMode);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ)) {
    fail("OSError", "cannot run '{}', which links the library: {}", command[0],
         std::strerror(error));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno == EINTR) continue;
    fail("OSError", "cannot wait for '{}': {}", command[0], std::strerror(errno));
  }
  if (status == 0) return;
  std::ifstream log(folder_ / kLog);
  std::string text(std::istreambuf_iterator<char>(log), {});
  text.erase(text.find_last_not_of('\n') + 1);
  fail("OSError", "cannot write {}, as '{}' failed{}{}", output_.string(), command[0],
       text.empty() ? "" : ":\n", text);
}

void Workshop::deliver(std::span<const std::pair<std::string, fs::path>> files) const {
  std::error_code error;
  for (const auto& [name, place] : files) {
    if (fs::exists(place, error) && !fs::is_regular_file(place, error)) {
      fail("OSError", "cannot write {}: it is not a regular file", place.string());
    }
  }
  for (const auto& [name, place] : files) {
    fs::rename(folder_ / name, place, error);
    if (error) fail("OSError", "cannot write {}: {}", place.string(), error.message());
  }
}

void Workshop::fail_to_write(int error) const {
  fail("OSError", "cannot write {}: {}", output_.string(), std::strerror(error));
}

}  // namespace braze::api
