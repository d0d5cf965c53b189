#include "api/ahead/workshop.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iterator>

#include "runtime/cancel.h"
#include "runtime/fail.h"

namespace braze::api {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLog = "log";
constexpr mode_t kFileMode = 0666;

[[noreturn]] void fail_to_write(const fs::path& output, int error) {
  fail("OSError", "cannot write {}: {}", output.string(), std::strerror(error));
}

struct Process {
  Process() {
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }

  /// Gives the error number.
  int start(std::vector<std::string> command) {
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    return posix_spawnp(&id, words[0], &actions, &attributes, words.data(), environ);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
  pid_t id = 0;
};

}  // namespace

Workshop::File::File(const Workshop& workshop, const std::string& name)
    : workshop_(workshop),
      descriptor_(open((workshop.folder_ / name).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                       kFileMode)) {
  if (descriptor_ < 0) fail_to_write(workshop.output_, errno);
}

Workshop::File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Workshop::File::write_at(std::size_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_to_write(workshop_.output_, errno);
    bytes = bytes.subspan(written);
    offset += written;
  }
}

void Workshop::require_writable(const fs::path& output) {
  if (access((output.parent_path() / ".").c_str(), W_OK | X_OK) != 0) fail_to_write(output, errno);
}

Workshop::Workshop(fs::path output) : output_(std::move(output)) {
  std::string folder = output_.parent_path() / ".braze-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) fail_to_write(output_, errno);
  folder_ = folder;
  hire_sweeper();
}

Workshop::~Workshop() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  if (sweeper_ > 0) {
    kill(sweeper_, SIGKILL);
    while (waitpid(sweeper_, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  if (lifeline_ >= 0) close(lifeline_);
}

/// A shell waits for the end of a pipe that this process and its tools hold open, and then removes
/// the folder. It has a session of its own, so what kills them spares it. Compiling goes on if
/// there can be none.
void Workshop::hire_sweeper() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  lifeline_ = ends[1];
  Process shell;
  posix_spawnattr_setflags(&shell.attributes, POSIX_SPAWN_SETSID);
  posix_spawn_file_actions_adddup2(&shell.actions, ends[0], STDIN_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&shell.actions, STDOUT_FILENO);
  shell.start({"/bin/sh", "-c", R"(read line; command -p rm -rf -- "$0")", folder_});
  sweeper_ = shell.id;
  close(ends[0]);
}

void Workshop::write(const std::string& name, std::string_view bytes) const {
  create(name).write_at(0, std::as_bytes(std::span(bytes)));
}

void Workshop::run(const std::vector<std::string>& command) const {
  Process tool;
  posix_spawn_file_actions_addchdir_np(&tool.actions, folder_.c_str());
  posix_spawn_file_actions_addopen(&tool.actions, STDOUT_FILENO, kLog, O_WRONLY | O_CREAT | O_TRUNC,
                                   kFileMode);
  posix_spawn_file_actions_adddup2(&tool.actions, STDOUT_FILENO, STDERR_FILENO);
  if (lifeline_ >= 0) posix_spawn_file_actions_adddup2(&tool.actions, lifeline_, lifeline_);
  if (const int error = tool.start(command)) {
    fail("OSError", "cannot run '{}', which links the library: {}", command[0],
         std::strerror(error));
  }
  int status = 0;
  while (waitpid(tool.id, &status, 0) < 0) {
    if (errno == EINTR) continue;
    fail("OSError", "cannot wait for '{}': {}", command[0], std::strerror(errno));
  }
  runtime::check_cancelled();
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

}  // namespace braze::api
