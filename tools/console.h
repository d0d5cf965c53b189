#pragma once

#include <string_view>

#include "braze/error.h"

namespace braze::tools {

/// To standard output. Both throw an `Error` if it cannot be written.
void print(std::string_view text);
void flush_output();

/// To standard error, after all that was printed. An `Error` is in colour on a terminal.
void report(std::string_view text);
void report(const Error& error);

}  // namespace braze::tools
