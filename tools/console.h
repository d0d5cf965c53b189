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

/// Whether standard error is a terminal on which a line can come and go.
bool can_show_status();
/// Replaces that line, or with no text removes it, from any thread. It makes way for all other
/// output, and stays away while a line of that is unfinished.
void show_status(std::string_view text);

}  // namespace braze::tools
