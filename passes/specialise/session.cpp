#include "passes/specialise/session.h"

#include <algorithm>
#include <utility>

#include "passes/specialise/boxing.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/construction.h"
#include "passes/specialise/entry.h"
#include "passes/specialise/modules.h"
#include "passes/specialise/signature.h"
#include "passes/specialise/tensors.h"

namespace braze::specialise {
namespace {

/// Every restart settles a decision for good, so this only stops what would take very long.
constexpr int kMostAttempts = 2000;
/// An entry that keeps getting lists of new lengths stops being specialised for them.
constexpr std::size_t kMostFamilies = 16;

}  // namespace

struct Session::Impl {
  using Families = std::map<std::vector<std::int64_t>, Family>;

  struct Method {
    Entry entry;
    std::map<std::vector<std::string>, std::int64_t> sites;  ///< By the keywords of the call.
  };

  Families& families_of(std::int64_t site) {
    if (std::ssize(families) <= site) families.resize(site + 1);
    return families[site];
  }

  /// Nothing, if it has learned something that calls for another attempt.
  std::optional<ir::Graph> attempt(const DispatchSite& site, std::span<const Value> arguments,
                                   const Pattern& pattern, Decisions& decisions, bool is_nested) {
    const int revision = world.forms.revision;
    Specialiser s(world, &decisions);
    s.is_nested = is_nested;
    bool is_done = true;
    try {
      s.guarded([&] {
        const Packed result =
            snapshot(s, site.computation(s, receive_arguments(s, site, arguments, pattern)));
        if (is_nested) world.forms.open(result.forms);
        s.builder().add(ir::Op::Return, {result.operand});
      });
      check_guesses(s);
    } catch (const Restart&) {
      is_done = false;
    } catch (const Failure& failure) {
      world.arenas.push_back(std::move(s.arena));
      throw failure.error;
    }
    if (s.arena_is_referenced) world.arenas.push_back(std::move(s.arena));
    if (!is_done || revision != world.forms.revision) return std::nullopt;
    // The copy has no variables that point into the blocks of abandoned trips.
    return world.survey && !world.survey->empty() ? ir::Graph() : s.graph.clone();
  }

  World world;
  std::map<std::string, Method> methods;
  Method* selected = &methods[""];
  std::deque<Families> families;
  Signature signature;
  int specialisations = 0;
};

Session::Session(ir::source::Loader& loader, runtime::Context& context,
                 std::function<Value(ir::Graph)> run)
    : impl_(new Impl{{loader, context, std::move(run)}}) {
  impl_->world.arenas.emplace_back();
}

Session::~Session() = default;

void Session::announce_gpu() {
  braze::specialise::construct(impl_->world, [](Specialiser& s) {
    import_module(s, "_braze")->attributes->contents.set("is_for_gpu", Value(true));
    return none();
  });
}

void Session::start_survey() { impl_->world.survey.emplace(); }
std::vector<Error> Session::surveyed() const {
  return impl_->world.survey.value_or(std::vector<Error>());
}

void Session::construct(std::shared_ptr<const ir::source::Function> top_level,
                        std::shared_ptr<const ir::source::Function> entry,
                        const std::optional<std::map<std::string, Tensor>>& weights) {
  impl_->selected->entry = construct_entry(impl_->world, top_level, entry, weights);
}

void Session::select_method(const std::string& path) {
  auto found = impl_->methods.find(path);
  if (found == impl_->methods.end()) {
    const Entry entry = method_beside(impl_->world, impl_->methods[""].entry, path);
    found = impl_->methods.emplace(path, Impl::Method{entry}).first;
  }
  impl_->selected = &found->second;
}

Value Session::ask_prelude(const std::string& module, const std::string& function,
                           const Value& argument) {
  const Abstract answer = braze::specialise::construct(impl_->world, [&](Specialiser& s) {
    return call(s, module_attribute(s, import_module(s, module), function), {{argument}});
  });
  return answer.known().value_or(Value());
}

const ir::source::Function* Session::entry_code() const { return impl_->selected->entry.code; }

std::span<const ir::source::Parameter> Session::entry_parameters() const {
  const Entry& entry = impl_->selected->entry;
  if (entry.code == nullptr) return {};
  std::span parameters = entry.code->parameters;
  for (std::size_t i = 0; i < entry.bound && !parameters.empty() &&
                          parameters[0].kind <= source::Parameter::Kind::Plain;
       ++i) {
    parameters = parameters.subspan(1);
  }
  return parameters;
}

std::vector<std::pair<std::string, Tensor>> Session::entry_tensors() const {
  std::vector<std::pair<std::string, Tensor>> tensors;
  for_each_tensor(impl_->selected->entry.callable,
                  [&](const std::string& path, const TensorObject& tensor) {
                    tensors.emplace_back(path, constant_of(tensor));
                  });
  return tensors;
}

std::int64_t Session::entry_site(const std::vector<std::string>& keywords) {
  std::deque<DispatchSite>& sites = impl_->world.sites;
  const auto [found, is_new] = impl_->selected->sites.try_emplace(keywords, std::ssize(sites));
  if (is_new) {
    Abstracts values(keywords.size() + 1);
    values[0] =
        impl_->selected->entry.callable.is_unbound() ? none() : impl_->selected->entry.callable;
    const auto call_entry = [keywords](Specialiser& s, Abstracts given) {
      return call_as_written(s, keywords, std::move(given));
    };
    sites.push_back({DispatchSite::Kind::Entry, call_entry, std::move(values), true});
  }
  return found->second;
}

std::optional<int> Session::find(std::int64_t site, std::span<const Value> arguments) {
  impl_->signature.describe(impl_->world.sites[site], arguments);
  const Impl::Families& families = impl_->families_of(site);
  const auto family = families.find(impl_->signature.structure);
  return family == families.end() ? std::nullopt : family->second.find(impl_->signature);
}

Session::Specialisation Session::specialise(std::int64_t site_id, std::span<const Value> arguments,
                                            bool is_nested) {
  World& world = impl_->world;
  DispatchSite& site = world.sites[site_id];
  Impl::Families& families = impl_->families_of(site_id);
  if (site.kind == DispatchSite::Kind::Entry && families.size() >= kMostFamilies) {
    site.unpacks_lists = false;
  }
  const int state_revision = world.forms.state_revision;
  Decisions decisions;
  Signature signature;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    signature.describe(site, arguments);
    Family& family = families[signature.structure];
    family.by_value.merge(decisions.by_value);
    decisions.by_value.clear();
    Pattern pattern = family.generalise(signature);
    std::optional<ir::Graph> graph = impl_->attempt(site, arguments, pattern, decisions, is_nested);
    if (std::exchange(decisions.boxes_lists, false)) site.unpacks_lists = false;
    if (world.forms.state_revision != state_revision) {
      forget_specialisations();
      if (is_nested) {
        unsupported("changing a module's or a file's state from code that is chosen at run time");
      }
    }
    if (!graph) continue;
    family.add(std::move(pattern), impl_->specialisations);
    return {impl_->specialisations++, std::move(*graph)};
  }
  unsupported("a program that needs over {} attempts to specialise", kMostAttempts);
}

void Session::forget_specialisations() {
  for (Impl::Families& site : impl_->families) {
    for (auto& [structure, family] : site) family.forget_specialisations();
  }
}

std::set<const Storage*>& Session::unfrozen() { return impl_->world.unfrozen; }

}  // namespace braze::specialise
