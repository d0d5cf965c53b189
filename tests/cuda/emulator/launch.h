#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/cuda/emulator/device/machine.h"
#include "tests/cuda/emulator/memory.h"

/// Modules, their functions, and launches of them.
namespace emulator {

/// What a block can have if it asks, on the emulated architecture.
int most_shared_bytes();

struct Module {
  explicit Module(const char* cubin);

  std::string source;
  void* library;
  Range image;
  bool is_loaded = true;
};

struct Function {
  Function(std::shared_ptr<const Module> module, std::string name);

  int most_threads() const;

  std::shared_ptr<const Module> module;
  std::string name;
  const Entry* checked;
  /// Built once the function has done enough work to be worth it.
  const Entry* fast = nullptr;
  std::uint64_t accesses = 0;
  /// Negative until the program sets it.
  int most_dynamic_bytes = -1;
};

class Launch {
 public:
  /// Checks CUDA's limits, and copies the arguments.
  Launch(std::shared_ptr<Function> function, Dim3 grid, Dim3 block, unsigned dynamic_bytes,
         void* const* arguments);

  void operator()();

 private:
  struct alignas(16) Chunk {
    char bytes[16];
  };

  void run_one_block(void* const* arguments);
  void check_pointers(void* const* arguments) const;

  std::shared_ptr<Function> function_;
  Dim3 grid_, block_;
  std::size_t dynamic_bytes_, shared_limit_;
  std::vector<std::vector<Chunk>> arguments_;
};

}  // namespace emulator
