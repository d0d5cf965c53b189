#include "tools/program.h"

#include <memory>
#include <utility>

#include "braze/io.h"
#include "braze/profile.h"
#include "tools/cache_folder.h"
#include "tools/console.h"

namespace braze::tools {
namespace {

Model load(const Command& command, std::function<void(std::string_view)> print) {
  Options options{.entry = command.entry,
                  .device = command.device,
                  .target = command.target,
                  .threads = command.threads,
                  .print = std::move(print),
                  .reference = command.reference,
                  .survey = command.verb == Command::Verb::Check,
                  .cache_folder = cache_folder()};
  if (command.weights) options.weights = read_weights(*command.weights);
  return Model::from_file(command.program, std::move(options));
}

void require_library_suffices(const Command& command) {
  using Verb = Command::Verb;
  if (command.verb == Verb::Run || command.verb == Verb::Bench) return;
  if (command.verb == Verb::Inspect && !command.stage) return;
  throw UsageError(command.program + " is compiled already; this needs its source or archive");
}

}  // namespace

Program::Program(const Command& command) {
  const auto print = [this](std::string_view text) { forward(text); };
  if (names_library(command.program)) {
    require_library_suffices(command);
    compiled_.emplace(command, print);
  } else {
    progress_.emplace();
    model_ = load(command, print);
    // The other commands do nothing but compile.
    if (command.verb == Command::Verb::Run || command.verb == Command::Verb::Bench) {
      progress_->follow([this] { return is_compiling(*model_); });
    }
  }
}

void Program::mute() {
  is_muted_ = true;
  progress_.reset();
}

std::vector<Parameter> Program::parameters() const {
  return model_ ? model_->parameters() : compiled_->parameters();
}

std::string Program::describe() const {
  return model_ ? model_->describe() : compiled_->describe();
}

Statistics Program::statistics() const {
  return model_ ? model_->statistics() : compiled_->statistics();
}

Value Program::call(const Arguments& arguments) {
  return model_ ? model_->call(arguments) : value_of(compiled_->call(CArguments(arguments)));
}

std::function<void()> Program::caller_with(const Arguments& arguments) {
  if (model_) return [this, &arguments] { model_->call(arguments); };
  return
      [this, converted = std::make_shared<CArguments>(arguments)] { compiled_->call(*converted); };
}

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
