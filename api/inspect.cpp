#include "api/inspect.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <unordered_set>

#include "api/raises.h"
#include "ir/graph_text.h"
#include "passes/passes.h"
#include "passes/schedule/schedule.h"
#include "runtime/fail.h"

namespace braze::api {
namespace {

std::string parameter_text(const ir::source::Parameter& parameter) {
  using Kind = ir::source::Parameter::Kind;
  const char* stars = parameter.kind == Kind::Star       ? "*"
                      : parameter.kind == Kind::StarStar ? "**"
                                                         : "";
  return fmt::format("{}{}{}{}{}", stars, parameter.name, parameter.annotation.empty() ? "" : ": ",
                     parameter.annotation, parameter.default_index >= 0 ? " = ..." : "");
}

/// The first launch of each distinct kernel.
std::vector<const ir::Launch*> distinct_launches(const ir::Graph& graph) {
  std::vector<const ir::Launch*> launches;
  std::unordered_set<std::string> seen;
  for (const auto& block : graph.blocks) {
    for (const ir::Node& node : block->nodes) {
      if (node.op != ir::Op::Launch || !seen.insert(to_text(*node.launch.kernel)).second) continue;
      launches.push_back(&node.launch);
    }
  }
  return launches;
}

std::string kernel_text(const ir::Kernel& kernel, Stage stage, const codegen::Jit& jit) {
  if (stage == Stage::Kernels) return to_text(kernel);
  const ir::LoopNest nest = passes::schedule(kernel, jit.target());
  return stage == Stage::Loops  ? to_text(nest)
         : stage == Stage::Llvm ? jit.llvm_text(nest)
                                : jit.assembly(nest);
}

/// Each distinct kernel of the graph at one of the back end's stages.
std::string kernels_text(const ir::Graph& graph, Stage stage, const codegen::Jit& jit) {
  std::string text;
  for (const ir::Launch* launch : distinct_launches(graph)) {
    text += fmt::format("{}{} {}\n{}", text.empty() ? "" : "\n", stage == Stage::Llvm ? ";" : "#",
                        launch->name, kernel_text(*launch->kernel, stage, jit));
  }
  return text;
}

/// One program that NVRTC or nvcc can compile as it is.
std::string cuda_text(const ir::Graph& graph, const ir::Target& target) {
  std::vector<codegen::cuda::KernelSource> sources;
  for (const ir::Launch* launch : distinct_launches(graph)) {
    std::string name = fmt::format("k{}_{}", sources.size(), launch->name);
    std::ranges::replace_if(name, [](unsigned char c) { return c > 127 || !std::isalnum(c); }, '_');
    sources.push_back(codegen::cuda::generate(*launch->kernel, name, target));
  }
  return program_of(sources);
}

void require_stage_of(Device device, Stage stage) {
  if (device == Device::Cpu && (stage == Stage::Cuda || stage == Stage::Ptx)) {
    fail("", "that stage belongs to the device 'cuda', but the model is for the CPU");
  }
  if (device == Device::Cuda && stage >= Stage::Loops && stage <= Stage::Asm) {
    fail("", "that stage belongs to the CPU; the device 'cuda' has the stages 'cuda' and 'ptx'");
  }
}

}  // namespace

std::string describe(Engine& engine) {
  std::string parameters;
  for (const auto& parameter : engine.session().entry_parameters()) {
    parameters += (parameters.empty() ? "" : ", ") + parameter_text(parameter);
  }
  const ir::source::Function* code = engine.session().entry_code();
  std::string text = fmt::format("{}({})\n", code != nullptr ? code->name : "entry", parameters);
  for (const auto& [name, tensor] : engine.session().entry_tensors()) {
    const ir::Syms sizes(tensor.sizes().begin(), tensor.sizes().end());
    text += fmt::format("  {}: {}{}\n", name, short_name_of(tensor.dtype()), to_text(sizes));
  }
  return text;
}

std::string inspect(Engine& engine, Stage stage, std::int64_t site,
                    std::span<const Value> arguments) {
  GpuKernels* gpu = engine.gpu_kernels();
  require_stage_of(gpu != nullptr ? Device::Cuda : Device::Cpu, stage);
  if (stage == Stage::Ast)
    return frontend::syntax_tree_text(*engine.source().top_level->range.file);
  if (stage == Stage::Source) return to_text(*engine.source().top_level);
  ir::Graph graph = engine.specialise(site, arguments).graph;
  if (stage == Stage::Ir) {
    passes::simplify_control_flow(graph);
    passes::remove_dead_code(graph);
    return to_text(graph);
  }
  engine.optimize(graph);
  if (stage == Stage::Optimized) return to_text(graph);
  if (stage == Stage::Bytecode) return to_text(engine.emit(graph));
  if (stage == Stage::Cuda) return cuda_text(graph, gpu->target());
  if (stage == Stage::Ptx) return gpu->ptx_of(cuda_text(graph, gpu->target()));
  return kernels_text(graph, stage, engine.kernels().jit());
}

std::vector<Error> check(Engine& engine, std::int64_t site, std::span<const Value> arguments) {
  std::vector<Error> errors;
  std::unordered_set<std::string> seen;
  const auto report = [&](Error error) {
    // One line may be reached through many callers.
    const Place place = error.places.empty() ? Place() : error.places.front();
    if (seen.insert(fmt::format("{}:{}:{}", place.file, place.line, error.message)).second) {
      errors.push_back(std::move(error));
    }
  };
  ir::Graph graph;
  try {
    graph = engine.specialise(site, arguments).graph;
  } catch (const Error&) {
    for (Error& error : engine.session().surveyed()) report(std::move(error));
    if (errors.empty()) throw;
    return errors;
  }
  for (Error& error : notable_errors(graph)) report(std::move(error));
  if (errors.empty()) {
    engine.optimize(graph);
    engine.emit(graph);
  }
  return errors;
}

}  // namespace braze::api
