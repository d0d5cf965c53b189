#include "api/profile/recorder.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <string_view>

#include "runtime/on_exit.h"

namespace braze::api {
namespace {

using runtime::Fault;
using runtime::Index;
using runtime::Instruction;
using runtime::Opcode;
using runtime::Slot;

constexpr std::size_t kMostEvents = 1'000'000;

/// Points the instruction's labels at `positions[label]`.
void move_labels(Instruction& instruction, const std::vector<Index>& positions) {
#define BRAZE_OPERANDS(enumerator, name, operands) operands,
  constexpr std::string_view kOperands[] = {BRAZE_OPCODES(BRAZE_OPERANDS)};
#undef BRAZE_OPERANDS
  const std::string_view letters = kOperands[static_cast<int>(instruction.opcode)];
  const std::array operands{&instruction.a, &instruction.b, &instruction.c, &instruction.d};
  for (std::size_t i = 0; i < letters.size(); ++i) {
    if (letters[i] == 'l') *operands[i] = positions[*operands[i]];
  }
}

/// Whether it works on whole tensors, or is the host's. The others take less time than a mark.
bool is_routine(const runtime::Builtin& builtin) {
  constexpr std::string_view kTopics[] = {"tensor", "linalg", "fourier", "host"};
  return builtin.effect != runtime::Builtin::Effect::None &&
         std::ranges::count(kTopics, builtin.name.substr(0, builtin.name.find('.'))) > 0;
}

Recorder::Site& site_behind(const void* closure) {
  return *static_cast<Recorder::Site*>(const_cast<void*>(closure));
}

}  // namespace

Recorder::Recorder(Engine& engine) : engine_(engine) {
  context = engine.context;
  executor_ = std::make_unique<runtime::Executor>(static_cast<Code&>(*this), state_);
}

Value Recorder::call(std::string_view method, const Arguments& arguments) {
  revision = engine_.revision.load();
  runtime::Recycler::keep_for_thread();
  events_.clear();
  ++calls_;
  call_start_ = Clock::now();
  try {
    const OnExit count([this] { time_ += last_time_ = Clock::now() - call_start_; });
    return executor_->call(method, arguments.positional, arguments.named);
  } catch (Error& error) {
    const std::lock_guard lock(engine_.exclusive);
    engine_.locate(error.places);
    throw;
  }
}

void Recorder::clear() {
  for (Site& site : sites_) {
    site.time = {};
    site.launches.clear();
  }
  calls_ = 0;
  time_ = last_time_ = {};
  events_.clear();
}

runtime::VariantPtr Recorder::variant_for(std::int64_t site, std::span<const Value> arguments,
                                          bool is_nested) {
  const std::lock_guard lock(engine_.exclusive);
  const runtime::VariantPtr original = engine_.variant_for(site, arguments, is_nested);
  revision = engine_.revision.load();
  return marked(static_cast<const SourcedVariant&>(*original));
}

runtime::VariantPtr Recorder::marked(const SourcedVariant& original) {
  constexpr auto kBegin = [](const Slot*, Fault*, std::int64_t, std::int64_t, const void* site) {
    site_behind(site).recorder->start_ = Clock::now();
  };
  constexpr auto kEnd = [](const Slot* slots, Fault*, std::int64_t, std::int64_t,
                           const void* site) {
    site_behind(site).recorder->end(site_behind(site), slots);
  };

  const auto copy = std::make_shared<runtime::Variant>(original);
  runtime::Program& program = copy->program;
  program.code.clear();
  program.trace_of.clear();
  const auto emit = [&](const Instruction& instruction, Index trace) {
    program.code.push_back(instruction);
    program.trace_of.push_back(trace);
  };
  const auto mark = [&](runtime::CompiledKernel::Entry entry, Site* site, Index arguments) {
    emit({Opcode::Launch, static_cast<Index>(program.kernels.size()), arguments}, 0);
    program.kernels.push_back({{entry, site}, "mark"});
  };

  std::vector<Index> positions;
  for (std::size_t i = 0; i < original.program.code.size(); ++i) {
    const Instruction& instruction = original.program.code[i];
    positions.push_back(static_cast<Index>(program.code.size()));
    Site* site = add_site(original, i);
    if (site != nullptr) mark(kBegin, site, 0);
    emit(instruction, original.program.trace_of[i]);
    if (site != nullptr) mark(kEnd, site, site->kernel ? instruction.b : 0);
  }
  for (Instruction& instruction : program.code) move_labels(instruction, positions);
  return copy;
}

Recorder::Site* Recorder::add_site(const SourcedVariant& variant, std::size_t position) {
  const runtime::Program& program = variant.program;
  const Instruction& instruction = program.code[position];
  const std::vector<Place>& places = program.traces[program.trace_of[position]];
  if (instruction.opcode == Opcode::Dispatch) {
    dispatched_from_.try_emplace(instruction.b, completed(places, variant));
  }
  Site site{this};
  if (instruction.opcode == Opcode::Launch || instruction.opcode == Opcode::LaunchParts) {
    const passes::KernelSource& source = variant.sources[instruction.a];
    site.name = program.kernels[instruction.a].name;
    site.places = completed(ir::places_of(source.origin), variant);
    site.kernel = source.kernel;
    site.code = program.kernels[instruction.a].code;
  } else if (instruction.opcode == Opcode::Call && is_routine(*program.imports[instruction.b])) {
    site.name = program.imports[instruction.b]->name;
    site.places = completed(places, variant);
  } else {
    return nullptr;
  }
  return &sites_.emplace_back(std::move(site));
}

std::vector<Place> Recorder::completed(std::vector<Place> places, const runtime::Variant& variant) {
  engine_.locate(places);
  const std::vector<Place>& callers = dispatched_from_[variant.site];
  places.insert(places.end(), callers.begin(), callers.end());
  return places;
}

void Recorder::end(Site& site, const Slot* arguments) {
  const Clock::duration length = Clock::now() - start_;

  sizes_.clear();
  for (std::size_t i = 0; site.kernel && i < site.kernel->parameters.size(); ++i) {
    const bool is_size = site.kernel->parameters[i].kind == ir::KernelParameter::Kind::Size;
    if (is_size) sizes_.push_back(arguments[i].integer);
  }
  ++site.launches[sizes_];
  site.time += length;
  if (events_.size() < kMostEvents) events_.push_back({&site, start_ - call_start_, length});
}

}  // namespace braze::api
