#pragma once

#include <functional>

#include "braze/cancel.h"

namespace braze::tools {

/// Requested by Ctrl-C, SIGTERM and SIGHUP.
const Cancellation& interruption();

/// Runs `work` on a thread with a large stack, which watches `interruption`. After one of those
/// signals it gives the work a second to wind up, and then ends the process by that signal, so that
/// a shell's loop stops too. Gives the error number, if the thread cannot be made.
int run_interruptibly(std::function<void()> work);

}  // namespace braze::tools
