#include "passes/specialise/attempts.h"

#include <utility>

#include "braze/cancel.h"
#include "passes/specialise/boxing.h"
#include "passes/specialise/dispatch.h"
#include "passes/specialise/tensors.h"
#include "runtime/on_exit.h"

namespace braze::specialise {
namespace {

using Rule = Pattern::Rule;

/// Every restart settles a decision for good, so this only stops what would take very long.
constexpr int kMostAttempts = 2000;

ir::Operand run_site(Specialiser& s, const Job& job, const Pattern& pattern) {
  const DispatchSite& site = s.world.sites[job.site];
  if (site.unpacking.kind == DispatchSite::Kind::Direct) return run_direct_site(s, site);
  const Packed result =
      snapshot(s, site.computation(s, receive_arguments(s, site, job.arguments, pattern)));
  if (job.is_nested) s.world.forms.open(result.forms);
  return result.operand;
}

/// Nothing, if it has learned something that calls for another attempt.
std::optional<ir::Graph> attempt(World& world, Job& job, const Pattern& pattern) {
  const int revision = world.forms.revision;
  Specialiser s(world, &job.decisions);
  s.is_nested = job.is_nested;
  bool is_done = true;
  try {
    s.guarded([&] {
      ir::Operand result = run_site(s, job, pattern);
      s.builder().add(ir::Op::Return, {std::move(result)});
    });
    check_guesses(s);
  } catch (const Restart&) {
    is_done = false;
  } catch (const Failure& failure) {
    world.arenas.push_back(std::move(s.arena));
    // It may only follow from a guess that has failed since.
    if (revision != world.forms.revision && !is_cancellation(failure.error)) return std::nullopt;
    throw failure.error;
  }
  if (s.arena_is_referenced) world.arenas.push_back(std::move(s.arena));
  if (!is_done || revision != world.forms.revision) return std::nullopt;
  // The copy has no variables that point into the blocks of abandoned trips.
  return world.survey && !world.survey->empty() ? ir::Graph() : s.graph.clone();
}

/// Sizes of 2 and more get the best code, and so does a single 1 among them, as in a batch of one.
/// The last choice covers all the others.
std::vector<std::map<std::string, Rule>> ranges_for(const Request& request) {
  std::map<std::string, Rule> large;
  for (const auto& [address, name] : request.open_sizes) large[name] = {2, ir::kMaxSize};
  std::vector choices{large};
  if (large.empty()) return choices;
  for (const auto& [name, range] : large) choices.emplace_back(large)[name] = Rule::exactly(1);
  for (auto& [name, range] : choices.emplace_back(large)) {
    range = {0, large.size() == 1 ? 0 : ir::kMaxSize};
  }
  return choices;
}

/// Specialises jobs until what they know of each other and of the state has stopped changing.
class Closure {
 public:
  explicit Closure(World& world) : world_(world) {}

  void add(Job job, std::size_t group) { tasks_.push_back({std::move(job), group}); }

  std::vector<std::vector<Specialisation>> run(std::size_t groups) {
    for (int round = 0; round < kMostAttempts; ++round) {
      const int before = revision();
      // Tasks are added on the way.
      for (std::size_t i = 0; i < tasks_.size(); ++i) update(tasks_[i], groups - 1);
      if (revision() != before) continue;
      std::vector<std::vector<Specialisation>> results(groups);
      for (Task& task : tasks_) results[task.group].push_back(std::move(task.result));
      return results;
    }
    unsupported("a program whose types do not settle");
  }

 private:
  struct Task {
    Job job;
    std::size_t group = 0;
    Specialisation result;
    int revision = -1;
  };

  /// Without direct sites, specialisations share only the state.
  [[nodiscard]] int revision() const {
    return direct_.empty() ? world_.forms.state_revision : world_.forms.revision;
  }

  void update(Task& task, std::size_t last_group) {
    if (task.revision == revision()) return;
    task.result = settle(world_, task.job);
    for (const auto& block : task.result.graph.blocks) {
      for (const ir::Node& node : block->nodes) {
        if (node.op != ir::Op::Dispatch || !world_.is_closed) continue;
        const std::int64_t site = node.attribute("site").as_int();
        if (direct_.insert(site).second) add(direct_job(site), last_group);
      }
    }
    task.revision = revision();
  }

  static Job direct_job(std::int64_t site) {
    return {.site = site, .pattern_for = [](const CallSignature& call, Decisions&) {
              return Pattern{call.unpacking};
            }};
  }

  World& world_;
  std::deque<Task> tasks_;
  std::set<std::int64_t> direct_;
};

}  // namespace

Specialisation settle(World& world, Job& job) {
  runtime::Unpacking& unpacking = world.sites[job.site].unpacking;
  const int state_revision = world.forms.state_revision;
  for (int count = 0; count < kMostAttempts; ++count) {
    Pattern pattern = job.pattern_for({unpacking, job.arguments}, job.decisions);
    std::optional<ir::Graph> graph = attempt(world, job, pattern);
    if (!world.is_closed && std::exchange(job.decisions.boxes_lists, false)) {
      unpacking.unpacks_lists = false;
      job.decisions.by_value.clear();
    }
    if (job.is_nested && world.forms.state_revision != state_revision) {
      unsupported("changing a module's or a file's state from code that is chosen at run time");
    }
    if (graph) return {job.site, std::move(pattern), std::move(*graph)};
  }
  unsupported("a program that needs over {} attempts to specialise", kMostAttempts);
}

std::vector<std::vector<Specialisation>> specialise_ahead(World& world,
                                                          std::span<const Request> requests,
                                                          bool closes) {
  world.is_closed = closes;
  const OnExit reopen([&] { world.is_closed = false; });
  Closure closure(world);
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const Request& request = requests[i];
    // Earlier calls may have made it give up on lists, which only a compiler at hand can afford.
    if (closes) world.sites[request.site].unpacking.unpacks_lists = true;
    for (const auto& ranges : ranges_for(request)) {
      const auto pattern_for = [&request, ranges](const CallSignature& call, Decisions& decisions) {
        return pattern_ahead(call, request.open_sizes, ranges, decisions);
      };
      closure.add({request.site, request.arguments, false, pattern_for}, i);
    }
  }
  return closure.run(requests.size() + (closes ? 1 : 0));
}

}  // namespace braze::specialise
