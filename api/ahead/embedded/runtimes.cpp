#include "api/ahead/runtimes.h"

#include "runtime/fail.h"

#define BRAZE_EMBED(name, path)                                                              \
  asm(".pushsection .rodata." #name ", \"a\"\n" #name "_start: .incbin \"" path "\"\n" #name \
      "_end:\n"                                                                              \
      ".popsection");                                                                        \
  extern "C" [[gnu::visibility("hidden")]] const char name##_start[], name##_end[];

BRAZE_EMBED(braze_host_runtime, BRAZE_HOST_RUNTIME)
#ifdef BRAZE_AARCH64_RUNTIME
BRAZE_EMBED(braze_aarch64_runtime, BRAZE_AARCH64_RUNTIME)
#endif

namespace braze::api {

std::string_view prelinked_runtime(codegen::Family family) {
  if (family == codegen::kHostFamily) return {+braze_host_runtime_start, +braze_host_runtime_end};
  if (family != codegen::Family::AArch64) unsupported("compiling for x86-64 on another machine");
#ifdef BRAZE_AARCH64_RUNTIME
  return {+braze_aarch64_runtime_start, +braze_aarch64_runtime_end};
#else
  fail("",
       "this Braze was built without its runtime for aarch64: install g++-aarch64-linux-gnu, and "
       "build it again with scripts/build, or with CMake's -DBRAZE_AARCH64=ON");
#endif
}

}  // namespace braze::api
