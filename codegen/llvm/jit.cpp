#include "codegen/llvm/jit.h"

#include <algorithm>
#include <future>

#include "codegen/llvm/loader.h"
#include "codegen/llvm/machine.h"

namespace braze::codegen {
namespace {

/// Starting a thread and its code generator costs about as much as one small kernel.
constexpr std::size_t kMinNestsPerThread = 2;

}  // namespace

ir::Target Jit::target() const { return target_of(Cpu::named(cpu_)); }

bool Jit::runs_on_host() const { return host_supports(Cpu::named(cpu_)); }

std::string Jit::cpu_identity() const {
  const Cpu cpu = Cpu::named(cpu_);
  std::string identity = cpu.description() + ' ' + cpu.name + ' ' + cpu.tuning;
  for (const std::string& change : cpu.changes) identity += change;
  return identity;
}

std::vector<runtime::CompiledKernel> Jit::compile(std::span<const ir::LoopNest> nests, int threads,
                                                  const Keep& keep) {
  if (nests.empty()) return {};
  const std::size_t count =
      std::clamp<std::size_t>(nests.size() / kMinNestsPerThread, 1, std::max(threads, 1));
  std::vector<runtime::CompiledKernel> kernels(nests.size());
  const auto build = [&](std::size_t first) {
    std::vector<std::size_t> positions;
    std::vector<const ir::LoopNest*> batch;
    // Dealt in turn, as neighbours in a program tend to be alike.
    for (std::size_t i = first; i < nests.size(); i += count) {
      positions.push_back(i);
      batch.push_back(&nests[i]);
    }
    const std::string object = translate(batch, Cpu::named(cpu_), Format::Object);
    const std::vector<runtime::CompiledKernel> code = load(object, batch.size());
    for (std::size_t i = 0; i < code.size(); ++i) kernels[positions[i]] = code[i];
    if (keep) keep(object, positions);
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < count; ++i)
    others.push_back(std::async(std::launch::async, build, i));
  build(0);
  for (std::future<void>& other : others) other.get();
  return kernels;
}

std::vector<runtime::CompiledKernel> Jit::load(const std::string& object, std::size_t count) {
  LoadedCode code = codegen::load(object, count);
  std::vector<runtime::CompiledKernel> kernels;
  kernels.reserve(count);
  for (const runtime::CompiledKernel::Entry entry : code.entries) kernels.push_back({entry});
  const std::lock_guard lock(mutex_);
  code_.push_back(std::move(code.memory));
  return kernels;
}

std::string Jit::llvm_text(const ir::LoopNest& nest) const {
  return translate({&nest}, Cpu::named(cpu_), Format::Llvm);
}

std::string Jit::assembly(const ir::LoopNest& nest) const {
  return translate({&nest}, Cpu::named(cpu_), Format::Assembly);
}

}  // namespace braze::codegen
