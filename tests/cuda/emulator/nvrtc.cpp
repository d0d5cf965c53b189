// The stand-in for libnvrtc.so.13.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "tests/cuda/emulator/host_build.h"
#include "tests/cuda/emulator/settings.h"

namespace emulator {
namespace {

enum Status { kSuccess, kInvalidInput = 3, kInvalidProgram, kInvalidOption, kCompilation };

constexpr std::array kArchitectures{75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};

struct Program {
  std::string source, log, cubin, ptx;
};

template <class... Args>
int call(void* library, const char* name, Args... args) {
  return reinterpret_cast<int (*)(Args...)>(dlsym(library, name))(args...);
}

/// Gives the report of NVIDIA's NVRTC, which tells of each kernel's registers and spills.
std::string compile_for_real(const std::string& path, const std::string& source,
                             const std::vector<std::string>& options) {
  std::string recipe = path + source;
  for (const std::string& option : options) recipe += option;
  const auto kept = cache_path(recipe, ".report");
  if (exists(kept)) return read_file(kept);

  static void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_DEEPBIND);
  if (!library) throw BuildError("the emulator cannot load " + path);
  // NVRTC looks for this one by name.
  int major = 0, minor = 0;
  call(library, "nvrtcVersion", &major, &minor);
  const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
  dlopen(std::filesystem::path(path).replace_filename(builtins).c_str(), RTLD_LAZY);

  // NVRTC's own cache would ask the stand-in driver for what it lacks.
  std::vector<const char*> words{"--no-cache", "--ptxas-options=-v", "--diag-suppress=177"};
  for (const std::string& option : options) words.push_back(option.c_str());
  void* program = nullptr;
  call(library, "nvrtcCreateProgram", &program, source.c_str(), "program.cu", 0, nullptr, nullptr);
  const int status =
      call(library, "nvrtcCompileProgram", program, static_cast<int>(words.size()), words.data());
  std::size_t size = 1;
  call(library, "nvrtcGetProgramLogSize", program, &size);
  std::string report(size - 1, '\0');
  call(library, "nvrtcGetProgramLog", program, report.data());
  std::erase(report, '\0');
  call(library, "nvrtcDestroyProgram", &program);
  if (status != kSuccess) throw BuildError(options.back() + ": " + report);
  write_file(kept, report);
  return report;
}

Status compile(Program& program, const std::vector<std::string>& options) {
  int target = 0;
  std::vector<std::string> others;
  bool wants_ptx = false;
  for (const std::string& option : options) {
    if (std::sscanf(option.c_str(), "--gpu-architecture=compute_%d", &target) == 1) {
      wants_ptx = true;
    } else if (std::sscanf(option.c_str(), "--gpu-architecture=sm_%d", &target) != 1 &&
               std::sscanf(option.c_str(), "-arch=sm_%d", &target) != 1) {
      others.push_back(option);
    }
  }
  if (std::ranges::count(kArchitectures, target) == 0) {
    program.log = "nvrtc: error: invalid value for --gpu-architecture (-arch)";
    return kInvalidOption;
  }
  program.ptx = fmt::format("{}{}\n{}", kPtxMark, target, program.source);
  if (wants_ptx) return kSuccess;
  log("nvrtcCompileProgram sm_{}", target);
  if (setting("FAIL") == "nvrtcCompileProgram") throw BuildError("a failure that was asked for");
  if (const auto real = setting("NVRTC")) {
    for (const int each : {std::min(target, 80), std::max(target, 90)}) {
      others.push_back(fmt::format("--gpu-architecture=sm_{}", each));
      log("{}", compile_for_real(*real, program.source, others));
      others.pop_back();
    }
  }
  if (const auto folder = setting("SOURCES")) {
    write_file(*folder / cache_path(program.source, ".cu").filename(), program.source);
  }
  build_checked(program.source);
  program.cubin = fmt::format("{}{}\n{}", kCubinMark, target, program.source);
  return kSuccess;
}

Status size_of(const Program* program, std::string Program::* text, std::size_t* size) {
  if (!program) return kInvalidProgram;
  *size = (program->*text).size() + 1;
  return kSuccess;
}

Status copy_of(const Program* program, std::string Program::* text, char* copy) {
  if (!program) return kInvalidProgram;
  std::memcpy(copy, (program->*text).c_str(), (program->*text).size() + 1);
  return kSuccess;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// No real NVRTC has this version, so no cache of cubins mistakes the one for the other.
int nvrtcVersion(int* major, int* minor) {
  *major = 13;
  *minor = 99;
  return kSuccess;
}

const char* nvrtcGetErrorString(int status) {
  switch (status) {
    case kSuccess: return "NVRTC_SUCCESS";
    case kInvalidInput: return "NVRTC_ERROR_INVALID_INPUT";
    case kInvalidProgram: return "NVRTC_ERROR_INVALID_PROGRAM";
    case kInvalidOption: return "NVRTC_ERROR_INVALID_OPTION";
    case kCompilation: return "NVRTC_ERROR_COMPILATION";
    default: return "NVRTC_ERROR unknown";
  }
}

int nvrtcGetNumSupportedArchs(int* count) {
  *count = kArchitectures.size();
  return kSuccess;
}

int nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(kArchitectures, architectures);
  return kSuccess;
}

int nvrtcCreateProgram(void** program, const char* source, const char* /*name*/, int headers,
                       const char* const* /*texts*/, const char* const* /*names*/) {
  if (!program) return kInvalidProgram;
  if (!source || headers != 0) return kInvalidInput;
  *program = new Program{source};
  return kSuccess;
}

int nvrtcDestroyProgram(void** program) {
  if (!program || !*program) return kInvalidProgram;
  delete static_cast<Program*>(std::exchange(*program, nullptr));
  return kSuccess;
}

int nvrtcCompileProgram(void* handle, int count, const char* const* options) {
  auto* program = static_cast<Program*>(handle);
  if (!program) return kInvalidProgram;
  try {
    return compile(*program, {options, options + count});
  } catch (const std::exception& error) {
    program->log = error.what();
    return kCompilation;
  }
}

int nvrtcGetProgramLogSize(void* program, std::size_t* size) {
  return size_of(static_cast<Program*>(program), &Program::log, size);
}

int nvrtcGetProgramLog(void* program, char* log) {
  return copy_of(static_cast<Program*>(program), &Program::log, log);
}

int nvrtcGetCUBINSize(void* program, std::size_t* size) {
  return size_of(static_cast<Program*>(program), &Program::cubin, size);
}

int nvrtcGetCUBIN(void* program, char* cubin) {
  return copy_of(static_cast<Program*>(program), &Program::cubin, cubin);
}

int nvrtcGetPTXSize(void* program, std::size_t* size) {
  return size_of(static_cast<Program*>(program), &Program::ptx, size);
}

int nvrtcGetPTX(void* program, char* ptx) {
  return copy_of(static_cast<Program*>(program), &Program::ptx, ptx);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace emulator
