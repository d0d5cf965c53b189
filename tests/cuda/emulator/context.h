#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string_view>

#include "tests/cuda/emulator/launch.h"
#include "tests/cuda/emulator/status.h"

/// The device's primary context, and what every call of the driver does first and last.
namespace emulator {

/// Work waits here until something waits for it, as late as CUDA allows.
struct Stream {
  std::deque<std::function<void()>> work;
  /// Whether it keeps in step with the null stream.
  bool is_blocking = true;
  bool is_destroyed = false;
};

struct Graph {
  struct Node {
    const void* handle;
    std::shared_ptr<Launch> launch;
    std::vector<std::size_t> dependencies;
    std::shared_ptr<bool> is_alive = std::make_shared<bool>(true);
  };
  std::vector<Node> nodes;
};

/// Objects by their handles, of which no two are ever the same.
template <class T>
class Handles {
 public:
  void* add(std::shared_ptr<T> object);
  const std::shared_ptr<T>& at(const void* handle) const {
    const auto found = all.find(handle);
    require(found != all.end(), kInvalidHandle, "{} is not a live handle", handle);
    return found->second;
  }
  void remove(const void* handle) {
    at(handle);
    all.erase(handle);
  }

  std::map<const void*, std::shared_ptr<T>> all;
};

void* new_handle();

template <class T>
void* Handles<T>::add(std::shared_ptr<T> object) {
  void* handle = new_handle();
  all[handle] = std::move(object);
  return handle;
}

struct Context {
  /// The null handle stands for `null_stream`.
  Stream& stream(const void* handle);
  void enqueue(const void* stream_handle, std::function<void()> work);
  void finish(Stream& stream);
  void finish_all();

  Stream null_stream;
  Handles<Stream> streams;
  Handles<Module> modules;
  Handles<Function> functions;
  Handles<Graph> graphs, executables;
  /// After a kernel's fault, every call fails with it.
  Status fault = kSuccess;
};

/// What a function of the driver must be preceded by.
enum class Needs { Nothing, Initialisation, Context };

/// Logs the call, checks what it needs, runs `body` under the lock and gives its `Failure`.
int call(std::string_view name, Needs needs, const std::function<void()>& body);

/// Inside a call that needs it.
Context& context();

}  // namespace emulator
