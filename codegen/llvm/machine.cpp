#include "codegen/llvm/machine.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/X86TargetParser.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar.h>

#include <algorithm>

#include "codegen/llvm/emit.h"
#include "runtime/fail.h"

namespace braze::codegen {
namespace {

using Features = llvm::StringMap<bool>;

const llvm::Triple& host_triple() {
  static const llvm::Triple triple(llvm::sys::getProcessTriple());
  return triple;
}

const llvm::Target& native_target() {
  static const llvm::Target* const target = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    std::string error;
    const llvm::Target* found = llvm::TargetRegistry::lookupTarget(host_triple().str(), error);
    if (found == nullptr) BRAZE_BUG("{}", error);
    return found;
  }();
  return *target;
}

const Features& host_features() {
  static const Features features = llvm::sys::getHostCPUFeatures();
  return features;
}

/// Of a named CPU, only on x86: elsewhere all have the same vectors.
Features features_of(const std::string& cpu) {
  if (cpu.empty()) return host_features();
  const std::unique_ptr<llvm::MCSubtargetInfo> generic(
      native_target().createMCSubtargetInfo(host_triple().str(), "", ""));
  const bool is_x86 = host_triple().isX86();
  if (is_x86 ? llvm::X86::parseArchX86(cpu, true) == llvm::X86::CK_None
             : !generic->isCPUStringValid(cpu)) {
    fail("ValueError", "'{}' is not a CPU that LLVM knows for {}", cpu,
         host_triple().getArchName().str());
  }
  llvm::SmallVector<llvm::StringRef> names;
  if (is_x86) llvm::X86::getFeaturesForCPU(cpu, names);
  Features features;
  for (const llvm::StringRef name : names) {
    features[name] = true;
    llvm::X86::updateImpliedFeatures(name, true, features);
  }
  return features;
}

std::unique_ptr<llvm::TargetMachine> make_machine(const std::string& cpu) {
  std::string features;
  if (cpu.empty()) {
    for (const auto& feature : host_features()) {
      features += (feature.getValue() ? "+" : "-") + feature.getKey().str() + ",";
    }
  }
  return std::unique_ptr<llvm::TargetMachine>(native_target().createTargetMachine(
      host_triple().str(), cpu.empty() ? llvm::sys::getHostCPUName() : llvm::StringRef(cpu),
      features, llvm::TargetOptions(), llvm::Reloc::PIC_, llvm::CodeModel::Small,
      llvm::CodeGenOptLevel::Default));
}

/// The loops are already unrolled and vectorised, so what is left is to tidy up. This pass manager
/// is the code generator's, and links only the passes named here.
void add_optimisations(llvm::legacy::PassManager& passes, const llvm::TargetMachine& machine) {
  passes.add(llvm::createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
  passes.add(llvm::createSROAPass());
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createInstructionCombiningPass());
  passes.add(llvm::createLICMPass());
  passes.add(llvm::createCFGSimplificationPass());
}

}  // namespace

ir::Target target_of(const std::string& cpu) {
  const Features features = features_of(cpu);
  if (features.lookup("avx512vl")) return {.vector_bytes = 64, .vector_registers = 32};
  if (features.lookup("avx2")) return {.vector_bytes = 32, .vector_registers = 16};
  return {.vector_bytes = 16, .vector_registers = host_triple().isX86() ? 16 : 32};
}

bool host_supports(const std::string& cpu) {
  const Features features = features_of(cpu);
  return std::all_of(features.begin(), features.end(), [](const auto& feature) {
    const auto on_host = host_features().find(feature.getKey());
    const bool is_for_systems = feature.getKey() == "invpcid";
    return !feature.getValue() || is_for_systems || on_host == host_features().end() ||
           on_host->getValue();
  });
}

std::string translate(const std::vector<const ir::LoopNest*>& nests, const std::string& cpu,
                      Format format) {
  const bool converts_halves = host_triple().isAArch64() || features_of(cpu).lookup("f16c");
  const std::unique_ptr<llvm::TargetMachine> machine = make_machine(cpu);
  llvm::LLVMContext context;
  llvm::Module module("braze", context);
  module.setTargetTriple(host_triple().str());
  module.setDataLayout(machine->createDataLayout());
  for (std::size_t i = 0; i < nests.size(); ++i) {
    emit(*nests[i], function_name(i), converts_halves, module);
  }

  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  llvm::legacy::PassManager passes;
  add_optimisations(passes, *machine);
  if (format != Format::Llvm) {
    const auto type = format == Format::Object ? llvm::CodeGenFileType::ObjectFile
                                               : llvm::CodeGenFileType::AssemblyFile;
    if (machine->addPassesToEmitFile(passes, stream, nullptr, type)) {
      BRAZE_BUG("LLVM cannot generate code for this machine");
    }
  }
  passes.run(module);
  if (format == Format::Llvm) module.print(stream, nullptr);
  return std::string(output);
}

}  // namespace braze::codegen
