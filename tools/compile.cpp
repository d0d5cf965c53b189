#include "tools/arguments.h"
#include "tools/program.h"
#include "tools/verbs.h"

namespace braze::tools {

Status compile(const Command& command) {
  std::vector<Example> examples;
  examples.reserve(command.calls.size());
  for (const Command::Call& call : command.calls) examples.push_back(read_example(call));
  Program program(command);
  const Model& model = program.model();
  for (Example& example : examples) {
    if (example.method == command.entry) example.method.clear();
    example.arguments =
        bind_arguments(std::move(example.arguments), model.parameters(example.method));
  }
  model.compile(examples, *command.output, {command.targets});
  return Status::Done;
}

}  // namespace braze::tools
