#include "runtime/linked/linked.h"

#include "runtime/linked/image_reader.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): libstdc++ has no header for it.
namespace __gnu_cxx {
void __freeres() noexcept;  // NOLINT(bugprone-reserved-identifier)
}

namespace braze::runtime {

extern "C" {
extern const LinkedParts braze_linked_parts;

#define BRAZE_DEFINE(topic) extern const BuiltinTable braze_part_##topic = topic##_builtins;
BRAZE_BUILTIN_TABLES(BRAZE_DEFINE)
#undef BRAZE_DEFINE
}

namespace {

LinkedDevice open_cpu(const image::Machine& machine) {
  require_cpu_features(machine);
  return {};
}

/// libstdc++'s reserve for exceptions would outlast `dlclose`.
[[gnu::destructor]] void release_reserve() { __gnu_cxx::__freeres(); }

}  // namespace

std::unique_ptr<Library> load_linked_library() {
  const LinkedParts& parts = braze_linked_parts;
  return read_image(parts, parts.open_device != nullptr ? *parts.open_device : open_cpu);
}

}  // namespace braze::runtime
