#include "codegen/llvm/cpu.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/AArch64TargetParser.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include <algorithm>
#include <array>

#include "runtime/fail.h"

namespace braze::codegen {
namespace {

using Features = llvm::StringMap<bool>;

/// What runtime/linked/cpu_features.cpp cannot ask the C library about.
constexpr std::array kUncheckable{"avxifma", "avxneconvert", "avxvnniint8", "avxvnniint16",
                                  "egpr",    "push2pop2",    "ppx",         "ndd",
                                  "ccmp",    "nf",           "cf",          "zu"};

const Features& host_features() {
  static const Features features = llvm::sys::getHostCPUFeatures();
  return features;
}

const Cpu& host() {
  static const Cpu cpu = [] {
    Cpu own{.name = llvm::sys::getHostCPUName().str()};
    for (const auto& feature : host_features()) {
      own.changes.push_back((feature.getValue() ? "+" : "-") + feature.getKey().str());
    }
    std::ranges::sort(own.changes);
    return own;
  }();
  return cpu;
}

bool is_of(Family family, const std::string& name) {
  return family == Family::X86_64 ? llvm::X86::parseArchX86(name, true) != llvm::X86::CK_None
                                  : llvm::AArch64::parseCpu(name).has_value();
}

Features features_of(const Cpu& cpu) {
  Features features;
  if (cpu.family != Family::X86_64) return features;
  llvm::SmallVector<llvm::StringRef> names;
  if (is_of(cpu.family, cpu.name)) llvm::X86::getFeaturesForCPU(cpu.name, names);
  for (const llvm::StringRef name : names) {
    features[name] = true;
    llvm::X86::updateImpliedFeatures(name, true, features);
  }
  for (const std::string& change : cpu.changes) features[change.substr(1)] = change[0] == '+';
  return features;
}

Cpu portable(Cpu cpu) {
  if (cpu.family == Family::AArch64) return {cpu.family, "generic", {}, cpu.name};
  for (const char* name : kUncheckable) cpu.changes.push_back(std::string("-") + name);
  return cpu;
}

}  // namespace

Cpu Cpu::named(const std::string& name) {
  if (name.empty()) return host();
  if (!is_of(kHostFamily, name)) {
    fail("ValueError", "'{}' is not a CPU that LLVM knows for {}", name,
         kHostFamily == Family::X86_64 ? "x86_64" : "aarch64");
  }
  return {.name = name};
}

Cpu Cpu::for_library(const std::string& target) {
  if (target.empty()) return for_library(kHostFamily == Family::X86_64 ? "x86-64-v3" : "aarch64");
  if (target == "native") return portable(host());
  if (target == "aarch64") return {Family::AArch64, "generic"};
  for (const Family family : {Family::X86_64, Family::AArch64}) {
    if (target != "generic" && is_of(family, target)) return portable({family, target});
  }
  fail("ValueError",
       "'{}' is no target for the device 'cpu': give native, aarch64, or LLVM's name for a CPU, "
       "such as x86-64-v2, x86-64-v4, znver4 or neoverse-n1",
       target);
}

std::vector<std::string> Cpu::extensions() const {
  std::vector<std::string> names;
  for (const auto& feature : features_of(*this)) {
    if (feature.getValue()) names.push_back(feature.getKey().str());
  }
  std::ranges::sort(names);
  return names;
}

bool Cpu::has(const std::string& extension) const { return features_of(*this).lookup(extension); }

ir::Target target_of(const Cpu& cpu) {
  const Features features = features_of(cpu);
  if (features.lookup("avx512vl")) {
    return {
        .vector_bytes = 64, .vector_registers = 32, .dots_bytes = features.lookup("avx512vnni")};
  }
  if (features.lookup("avx2")) {
    return {.vector_bytes = 32, .vector_registers = 16, .dots_bytes = features.lookup("avxvnni")};
  }
  return {.vector_bytes = 16, .vector_registers = cpu.family == Family::X86_64 ? 16 : 32};
}

bool host_supports(const Cpu& cpu) {
  const auto is_on_host = [](const std::string& name) {
    const auto found = host_features().find(name);
    const bool is_for_systems = name == "invpcid";
    return is_for_systems || found == host_features().end() || found->getValue();
  };
  return cpu.family == kHostFamily && std::ranges::all_of(cpu.extensions(), is_on_host);
}

}  // namespace braze::codegen
