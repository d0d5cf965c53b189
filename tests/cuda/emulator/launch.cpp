#include "tests/cuda/emulator/launch.h"

#include <dlfcn.h>
#include <link.h>

#include <cstring>

#include "tests/cuda/emulator/accesses.h"
#include "tests/cuda/emulator/block.h"
#include "tests/cuda/emulator/host_build.h"
#include "tests/cuda/emulator/settings.h"
#include "tests/cuda/emulator/shared_memory.h"

namespace emulator {
namespace {

constexpr int kMostParameterBytes = 32764;
/// Checking this many takes about as long as an optimised build.
constexpr std::int64_t kCheckedAccesses = 20'000'000;

/// Libraries stay loaded, as many modules share each.
void* load(const std::filesystem::path& path) {
  // Kernels link to nothing, and find the driver and its libm among the global symbols.
  [[maybe_unused]] static void* const self =
      dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (!library) throw Failure{kInvalidImage, dlerror()};
  return library;
}

const Entry* entry_of(void* library, const std::string& name) {
  const auto* entry = static_cast<const Entry*>(dlsym(library, (name + "_entry").c_str()));
  require(entry, kNotFound, "the module has no kernel '{}'", name);
  return entry;
}

std::string source_of(std::string_view cubin) {
  const bool is_ptx = cubin.starts_with(kPtxMark);
  require(is_ptx || cubin.starts_with(kCubinMark), kInvalidImage,
          "not a cubin of the stand-in NVRTC");
  const int target = std::atoi(cubin.data() + (is_ptx ? kPtxMark : kCubinMark).size());
  require((is_ptx || target / 10 == architecture() / 10) && target <= architecture(),
          kNoBinaryForGpu, "a cubin for sm_{} does not run on sm_{}", target, architecture());
  return std::string(cubin.substr(cubin.find('\n') + 1));
}

bool is_within(Dim3 sizes, Dim3 most) {
  return sizes.x - 1 < most.x && sizes.y - 1 < most.y && sizes.z - 1 < most.z;
}

}  // namespace

int most_shared_bytes() {
  switch (architecture()) {
    case 75: return 64 * 1024;
    case 80:
    case 87: return 163 * 1024;
    case 90:
    case 100:
    case 103:
    case 110: return 227 * 1024;
    default: return 99 * 1024;
  }
}

Module::Module(const char* cubin) : source(source_of(cubin)), library(load(build_checked(source))) {
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &map);
  dl_find_object found{};
  _dl_find_object(map->l_ld, &found);
  image = Range::of(found.dlfo_map_start, static_cast<char*>(found.dlfo_map_end) -
                                              static_cast<char*>(found.dlfo_map_start));
}

Function::Function(std::shared_ptr<const Module> module, std::string name)
    : module(std::move(module)),
      name(std::move(name)),
      checked(entry_of(this->module->library, this->name)) {}

int Function::most_threads() const {
  // Without bounds a thread may take 255 registers, and a block has 65536.
  return std::min(checked->most_threads ? checked->most_threads : 256, kMostThreads);
}

Launch::Launch(std::shared_ptr<Function> function, Dim3 grid, Dim3 block, unsigned dynamic_bytes,
               void* const* arguments)
    : function_(std::move(function)), grid_(grid), block_(block), dynamic_bytes_(dynamic_bytes) {
  const Function& kernel = *function_;
  require(is_within(grid, {0x7fffffff, 65535, 65535}), kInvalidValue,
          "{}: a grid of {} x {} x {} blocks", kernel.name, grid.x, grid.y, grid.z);
  const int threads = static_cast<int>(block.x * block.y * block.z);
  require(is_within(block, {1024, 1024, 64}) && threads <= kMostThreads, kInvalidValue,
          "{}: a block of {} x {} x {} threads", kernel.name, block.x, block.y, block.z);
  require(threads <= kernel.most_threads(), kLaunchOutOfResources,
          "{}: {} threads, where its launch bounds allow {}", kernel.name, threads,
          kernel.most_threads());

  const bool has_asked = kernel.most_dynamic_bytes >= 0;
  shared_limit_ = has_asked ? most_shared_bytes() : kPlainSharedBytes;
  const std::size_t allowed = has_asked ? kernel.most_dynamic_bytes : kPlainSharedBytes;
  require(dynamic_bytes <= allowed, kInvalidValue,
          "{}: {} bytes of dynamic shared memory, where it may have {}", kernel.name, dynamic_bytes,
          allowed);

  int total = 0;
  for (const Parameter* parameter = kernel.checked->parameters; parameter->bytes; ++parameter) {
    require(arguments, kInvalidValue, "{}: no arguments", kernel.name);
    auto& copy = arguments_.emplace_back((parameter->bytes - 1) / sizeof(Chunk) + 1);
    std::memcpy(copy.data(), *arguments++, parameter->bytes);
    total += parameter->bytes;
  }
  require(total <= kMostParameterBytes, kInvalidValue, "{}: {} bytes of parameters", kernel.name,
          total);
}

void Launch::operator()() {
  require(function_->module->is_loaded, kLaunchFailed, "{}: its module has been unloaded",
          function_->name);
  std::vector<void*> arguments;
  for (std::vector<Chunk>& argument : arguments_) arguments.push_back(argument.data());
  registers.grid_size = grid_;
  registers.block_size = block_;
  start_checking(function_->module->image);
  Dim3& at = registers.block;
  try {
    // The last block goes first, as it is the likeliest to overstep.
    for (at.z = grid_.z; at.z-- > 0;) {
      for (at.y = grid_.y; at.y-- > 0;) {
        for (at.x = grid_.x; at.x-- > 0;) run_one_block(arguments.data());
      }
    }
  } catch (Failure& failure) {
    failure.reason = fmt::format("{}, block {}: {}", function_->name, at.x, failure.reason);
    throw;
  }
  if (function_->fast) check_pointers(arguments.data());
}

void Launch::run_one_block(void* const* arguments) {
  static const std::uint64_t budget = setting("CHECKED_ACCESSES", kCheckedAccesses);
  Function& kernel = *function_;
  if (!kernel.fast && kernel.accesses >= budget) {
    kernel.fast = entry_of(load(build_fast(kernel.module->source, kernel.name)), kernel.name);
  }
  reset_shared_memory(dynamic_bytes_, shared_limit_);
  const std::uint64_t before = checked_accesses();
  run_block(kernel.fast ? *kernel.fast : *kernel.checked, arguments);
  kernel.accesses += checked_accesses() - before;
}

/// What can still be checked when accesses are not.
void Launch::check_pointers(void* const* arguments) const {
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    if (!function_->checked->parameters[i].is_pointer) continue;
    const Address pointer = *static_cast<Address*>(arguments[i]);
    if (pointer == 0 || pinned_heap().find({pointer, 0})) continue;
    const Range* allocation = device_heap().find({pointer, 0});
    require(allocation, kIllegalAddress, "{}: argument {} points to no device memory",
            function_->name, i);
    require(device_heap().has_clean_margins(*allocation), kIllegalAddress,
            "{}: a write out of the allocation of argument {}", function_->name, i);
  }
}

}  // namespace emulator
