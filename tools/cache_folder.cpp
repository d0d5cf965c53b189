#include "tools/cache_folder.h"

#include <cstdlib>

namespace braze::tools {
namespace {

std::filesystem::path path_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? text : "";
}

}  // namespace

std::filesystem::path cache_folder() {
  if (auto named = path_in("BRAZE_CACHE_DIR"); !named.empty()) return named == "off" ? "" : named;
  if (const auto caches = path_in("XDG_CACHE_HOME"); caches.is_absolute()) return caches / "braze";
  if (const auto home = path_in("HOME"); home.is_absolute()) return home / ".cache" / "braze";
  return {};
}

}  // namespace braze::tools
