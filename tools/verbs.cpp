#include "tools/verbs.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "braze/io.h"
#include "tools/arguments.h"
#include "tools/console.h"
#include "tools/program.h"

namespace braze::tools {
namespace {

/// Depth first, under the keys 0, 1, ...
void collect_tensors(const Value& value, NamedTensors& tensors, int depth = 0) {
  constexpr int kMaxDepth = 1000;
  if (depth > kMaxDepth) {
    throw Error(Error::Kind::Program, "", "the result contains itself, or nests too deeply");
  }
  if (value.is(Value::Tag::Tensor)) {
    tensors.emplace(std::to_string(tensors.size()), value.as_tensor());
  } else if (value.is(Value::Tag::List) || value.is(Value::Tag::Tuple)) {
    const List& items = value.is(Value::Tag::List) ? value.as_list() : value.as_tuple().items;
    for (const Value& item : items) collect_tensors(item, tensors, depth + 1);
  } else if (value.is(Value::Tag::Dict) || value.is(Value::Tag::Object)) {
    const Dict& dict = value.is(Value::Tag::Dict) ? value.as_dict() : value.as_object().fields;
    for (const auto& [key, item] : dict.items()) collect_tensors(item, tensors, depth + 1);
  }
}

void write_tensors(const std::string& path, const Value& result) {
  NamedTensors tensors;
  collect_tensors(result, tensors);
  if (!names_npy(path)) {
    write_safetensors(path, tensors);
  } else if (tensors.size() == 1) {
    write_npy(path, tensors.begin()->second);
  } else {
    throw Error(Error::Kind::Program, "",
                fmt::format("{} can hold one tensor, but the result has {}; use .safetensors", path,
                            tensors.size()));
  }
}

}  // namespace

Status run(const Command& command) {
  const Arguments arguments = read_arguments(command);
  Program program(command);
  const Value result = program.call(bind_arguments(arguments, program.parameters()));
  if (command.output) write_tensors(*command.output, result);
  if (command.json) {
    program.print_lines(to_json(result));
  } else if (!command.output && !result.is(Value::Tag::None)) {
    print(str(result) + '\n');
  }
  return Status::Done;
}

Status inspect(const Command& command) {
  const Arguments arguments = read_arguments(command);
  Program program(command);
  program.print_lines(
      command.stage
          ? program.model().inspect(*command.stage, bind_arguments(arguments, program.parameters()))
          : program.describe());
  return Status::Done;
}

Status check(const Command& command) {
  const Arguments arguments = read_arguments(command);
  Program program(command);
  Model& model = program.model();
  const std::vector<Error> errors = model.check(bind_arguments(arguments, model.parameters()));
  for (const Error& error : errors) report(error);
  for (const Error& unknown : model.unknown_operators()) {
    if (std::ranges::count(errors, unknown.message, &Error::message) > 0) continue;
    const Place& place = unknown.places.front();
    program.print_lines(fmt::format("{}:{}:{}: note: {}, but this call does not reach it",
                                    place.file, place.line, place.column, unknown.message));
  }
  if (errors.empty()) return Status::Done;
  const auto is_fault = [](const Error& error) { return error.kind == Error::Kind::Program; };
  return std::any_of(errors.begin(), errors.end(), is_fault) ? Status::Fault : Status::Unsupported;
}

}  // namespace braze::tools
