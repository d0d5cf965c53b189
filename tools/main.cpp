#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <exception>
#include <new>
#include <optional>

#include "braze/cleanup.h"
#include "tools/command.h"
#include "tools/console.h"
#include "tools/interrupts.h"
#include "tools/verbs.h"

namespace braze::tools {
namespace {

Status perform(const Command& command) {
  switch (command.verb) {
    case Command::Verb::Bench: return bench(command);
    case Command::Verb::Inspect: return inspect(command);
    case Command::Verb::Check: return check(command);
    case Command::Verb::Compile: return compile(command);
    case Command::Verb::Run: break;
  }
  return run(command);
}

/// The result is right by the time that something cannot be given back.
void warn_of_cleanup() {
  try {
    check_cleanup();
  } catch (const Error& error) {
    report(fmt::format("warning: {}\n", error.message));
  }
}

Status report_bug(const char* what) {
  report(fmt::format("internal error: {}\nThis is a bug in Braze, not in your program.\n", what));
  return Status::Bug;
}

Status execute(int argc, const char* const* argv) {
  try {
    const std::optional<Command> command = parse_command(argc, argv);
    const Status status = command ? perform(*command) : Status::Done;
    flush_output();
    warn_of_cleanup();
    return status;
  } catch (const UsageError& error) {
    report(Error(Error::Kind::Program, "", error.what()));
    report(kUsage);
    return Status::Usage;
  } catch (const Error& error) {
    report(error);
    return error.kind == Error::Kind::Unsupported ? Status::Unsupported : Status::Fault;
  } catch (const std::bad_alloc&) {
    report("error: MemoryError: out of memory\n");
    return Status::Fault;
  } catch (const std::exception& error) {
    return report_bug(error.what());
  } catch (...) {
    return report_bug("an unknown exception");
  }
}

}  // namespace
}  // namespace braze::tools

int main(int argc, char** argv) {
  using namespace braze::tools;
  // A closed pipe or a limit on file size is then an error from the write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  Status status = Status::Fault;
  if (const int error = run_interruptibly([&] { status = execute(argc, argv); })) {
    report(fmt::format("error: cannot reserve a stack of 1 GiB: {}\n", std::strerror(error)));
  }
  return static_cast<int>(status);
}
