#include "braze/io.h"
#include "frontend/frontend.h"

namespace braze {

Value parse_literal(const std::string& text) { return frontend::parse_literal(text); }

}  // namespace braze
