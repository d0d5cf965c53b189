#include "runtime/fail.h"

#include <stdexcept>

namespace braze {

void broken_invariant(const std::string& what, const char* file, int line) {
  throw std::logic_error(fmt::format("a bug in Braze, at {}:{}: {}", file, line, what));
}

}  // namespace braze
