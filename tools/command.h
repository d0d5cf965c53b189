#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "braze/model.h"

namespace braze::tools {

/// What the command line asks for; docs/command-line.md gives the meaning of each part.
struct Command {
  enum class Verb : std::uint8_t { Run, Bench, Inspect, Check, Compile };

  /// One `--entry` of `compile`, with what follows it.
  struct Call {
    std::string entry;
    std::vector<std::string> arguments;
    std::optional<std::string> inputs;
  };

  Verb verb = Verb::Run;
  std::string program;
  std::vector<std::string> arguments;
  std::string entry;
  std::optional<std::string> inputs;
  std::optional<std::string> weights;
  std::optional<std::string> output;
  std::optional<std::string> trace;
  std::optional<Stage> stage;
  Device device = Device::Cpu;
  std::string target;
  // For `compile`, in the place of `arguments`, `inputs` and `target`.
  std::vector<Call> calls;
  std::vector<std::string> targets;
  int threads = 0;
  double seconds = 1;
  bool json = false;
  bool reference = false;
  bool profile = false;
  bool perf_map = false;
};

/// The command line is wrong.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

constexpr std::string_view kUsage =
    "usage: braze run|bench|compile|inspect|check PROGRAM [ARG ...] [OPTIONS]  (see braze "
    "--help)\n";

/// Gives nothing once it has answered `--help` or `--version`.
std::optional<Command> parse_command(int argc, const char* const* argv);

/// Throws "`what` is not supported yet".
[[noreturn]] inline void refuse(const std::string& what) {
  throw Error(Error::Kind::Unsupported, "", what + " is not supported yet");
}

}  // namespace braze::tools
