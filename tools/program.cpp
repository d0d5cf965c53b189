#include "tools/program.h"

#include <functional>
#include <string>
#include <utility>

#include "braze/io.h"
#include "tools/console.h"

namespace braze::tools {
namespace {

Model load(const Command& command, std::function<void(std::string_view)> print) {
  if (command.program.ends_with(".so")) refuse("loading the compiled library " + command.program);
  Options options{.entry = command.entry,
                  .device = command.device,
                  .target = command.target,
                  .threads = command.threads,
                  .print = std::move(print),
                  .reference = command.reference,
                  .survey = command.verb == Command::Verb::Check};
  if (command.weights) options.weights = read_weights(*command.weights);
  return Model::from_file(command.program, std::move(options));
}

}  // namespace

Program::Program(const Command& command)
    : model_(load(command, [this](std::string_view text) { forward(text); })) {}

void Program::forward(std::string_view text) {
  if (is_muted_ || text.empty()) return;
  print(text);
  is_mid_line_ = !text.ends_with('\n');
}

void Program::print_lines(std::string_view text) {
  if (std::exchange(is_mid_line_, false)) print("\n");
  print(text);
  if (!text.ends_with('\n')) print("\n");
}

}  // namespace braze::tools
