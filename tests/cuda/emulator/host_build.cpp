#include "tests/cuda/emulator/host_build.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <set>
#include <vector>

#include "tests/cuda/emulator/settings.h"
#include "tests/cuda/emulator/translate.h"

namespace emulator {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// A name of this thread's own, and the removal of the file.
struct Scratch {
  fs::path path;

  Scratch(const fs::path& near, std::string_view extension)
      : path(fmt::format("{}.{}{}", near.string(), gettid(), extension)) {}
  ~Scratch() { unlink(path.c_str()); }
};

void run(Words command, const fs::path& messages) {
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, messages.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0644);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw BuildError("the emulator cannot start " + command[0]);
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status != 0) throw BuildError(read_file(messages));
}

std::string all_headers() {
  std::string text;
  for (const fs::path& header : std::set<fs::path>(fs::directory_iterator(DEVICE_HEADERS), {})) {
    text += read_file(header);
  }
  return text;
}

fs::path build(const std::string& source, const Words& options) {
  // -fwhole-program drops what no entry calls.
  Words command{"g++", "-c", "-pipe", "-w", "-std=c++17", "-fPIC", "-nostdinc", "-march=native"};
  command.insert(command.end(), {"-fwhole-program", "-ftoplevel-reorder", "-fno-exceptions",
                                 "-fno-asynchronous-unwind-tables", "-fno-strict-aliasing",
                                 "-fno-math-errno", "-ffp-contract=off", "-fmax-errors=5"});
  command.insert(command.end(), options.begin(), options.end());

  static const std::string headers = all_headers();
  std::string recipe = headers + source;
  for (const std::string& word : command) recipe += word;
  const fs::path library = cache_path(recipe, ".so");
  if (fs::exists(library)) return library;

  const Scratch input(library, ".cpp"), object(library, ".o"), output(library, ".out");
  const Scratch messages(library, ".txt");
  std::ofstream(input.path) << source;
  command.insert(command.end(), {"-I" DEVICE_HEADERS, input.path, "-o", object.path});
  run(std::move(command), messages.path);
  // The library finds libm and the emulator among the process's global symbols.
  run({"ld", "-shared", "-Bsymbolic", object.path, "-o", output.path}, messages.path);
  fs::rename(output.path, library);
  return library;
}

}  // namespace

fs::path build_checked(std::string_view cuda) {
  // ThreadSanitizer's instrumentation, without its library, is a call before each access.
  return build(translate(cuda, ""),
               {"-O0", "-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0"});
}

fs::path build_fast(std::string_view cuda, std::string_view kernel) {
  return build(translate(cuda, kernel), {"-O2", "-fpeel-loops"});
}

fs::path cache_path(std::string_view recipe, std::string_view extension) {
  const fs::path folder = setting("CACHE").value_or(DEFAULT_CACHE);
  fs::create_directories(folder);
  return folder / fmt::format("{:016x}{}", std::hash<std::string_view>{}(recipe), extension);
}

std::string read_file(const fs::path& path) {
  std::string text;
  std::ifstream file(path);
  std::getline(file, text, '\0');
  return text;
}

void write_file(const fs::path& path, std::string_view text) {
  const Scratch partial(path, ".part");
  std::ofstream(partial.path) << text;
  fs::rename(partial.path, path);
}

}  // namespace emulator
