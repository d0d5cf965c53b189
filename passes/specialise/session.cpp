#include "passes/specialise/session.h"

#include <algorithm>
#include <utility>

#include "passes/specialise/attempts.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/changes.h"
#include "passes/specialise/construction.h"
#include "passes/specialise/custom_operators.h"
#include "passes/specialise/entry.h"
#include "passes/specialise/modules.h"
#include "passes/specialise/tensors.h"

namespace braze::specialise {
namespace {

/// An entry that keeps getting lists of new lengths stops being specialised for them.
constexpr std::size_t kMostFamilies = 16;

std::span<const source::Parameter> parameters_of(const Entry& entry) {
  if (entry.code == nullptr) return {};
  std::span parameters = entry.code->parameters;
  for (std::size_t i = 0; i < entry.bound && !parameters.empty() &&
                          parameters[0].kind <= source::Parameter::Kind::Plain;
       ++i) {
    parameters = parameters.subspan(1);
  }
  return parameters;
}

runtime::Method describe(std::string_view path, const Entry& entry, const std::string& file) {
  using Kind = source::Parameter::Kind;
  const bool is_users = entry.code != nullptr && !entry.code->range.file->is_prelude;
  runtime::Method method{.name = std::string(path),
                         .place = is_users ? place_of(entry.code->range) : Place{.file = file}};
  for (const source::Parameter& each : parameters_of(entry)) {
    if (each.kind == Kind::Star || each.kind == Kind::StarStar) continue;
    method.parameters.push_back({each.name, each.annotation, each.default_index >= 0,
                                 each.kind <= Kind::Plain, each.kind != Kind::PositionalOnly});
  }
  return method;
}

}  // namespace

struct Session::Impl {
  struct Method {
    Entry entry;
    runtime::Method description;
    std::map<runtime::Keywords, std::int64_t> sites;
  };

  World world;
  std::string file;
  Entry entry;
  std::map<std::string, Method, std::less<>> methods;
  /// By site and structure.
  std::map<std::int64_t, std::map<std::vector<std::int64_t>, Family>> families;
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

void Session::define_operator(const CustomOperator& custom,
                              const std::shared_ptr<const ir::source::Function>& top_level) {
  braze::specialise::define_operator(impl_->world, custom, top_level);
}

void Session::construct(std::shared_ptr<const ir::source::Function> top_level,
                        std::shared_ptr<const ir::source::Function> entry,
                        const std::optional<std::map<std::string, Tensor>>& weights,
                        bool sets_eval_mode) {
  impl_->file = top_level->range.file->name;
  impl_->entry = construct_entry(impl_->world, top_level, entry, weights, sets_eval_mode);
}

Value Session::ask_prelude(const std::string& module, const std::string& function,
                           const Value& argument) {
  const Abstract answer = braze::specialise::construct(impl_->world, [&](Specialiser& s) {
    return call(s, module_attribute(s, import_module(s, module), function), {{argument}});
  });
  return answer.known().value_or(Value());
}

const ir::source::Function* Session::entry_code() const { return impl_->entry.code; }

std::span<const ir::source::Parameter> Session::entry_parameters() const {
  return parameters_of(impl_->entry);
}

std::vector<std::pair<std::string, Tensor>> Session::entry_tensors() const {
  std::vector<std::pair<std::string, Tensor>> tensors;
  for_each_tensor(impl_->entry.callable, [&](const std::string& path, const TensorObject& tensor) {
    tensors.emplace_back(path, constant_of(tensor));
  });
  return tensors;
}

const runtime::Method& Session::method(std::string_view path) {
  auto found = impl_->methods.find(path);
  if (found == impl_->methods.end()) {
    const Entry entry = method_beside(impl_->world, impl_->entry, std::string(path));
    found =
        impl_->methods.emplace(path, Impl::Method{entry, describe(path, entry, impl_->file)}).first;
  }
  return found->second.description;
}

std::vector<std::string> Session::method_names() const {
  return methods_beside(impl_->world, impl_->entry);
}

std::vector<std::string> Session::changed_paths(const std::set<const Storage*>& ignored) const {
  return braze::specialise::changed_paths(impl_->world, owner_of(impl_->entry), ignored);
}

std::int64_t Session::site_of(const runtime::Method& method, const runtime::Keywords& keywords) {
  Impl::Method& own = impl_->methods.at(method.name);
  std::deque<DispatchSite>& sites = impl_->world.sites;
  const auto [found, is_new] = own.sites.try_emplace(keywords, std::ssize(sites));
  if (is_new) {
    Abstracts values(keywords.size() + 1);
    values[0] = own.entry.callable.is_unbound() ? none() : own.entry.callable;
    const auto call_entry = [keywords](Specialiser& s, Abstracts given) {
      return call_as_written(s, keywords, std::move(given));
    };
    sites.push_back({{DispatchSite::Kind::Entry, true}, call_entry, std::move(values)});
  }
  return found->second;
}

Specialisation Session::specialise(std::int64_t site, std::span<const Value> arguments,
                                   bool is_nested) {
  runtime::Unpacking& unpacking = impl_->world.sites[site].unpacking;
  auto& families = impl_->families[site];
  if (unpacking.kind == DispatchSite::Kind::Entry && families.size() >= kMostFamilies) {
    unpacking.unpacks_lists = false;
  }
  Job job{site, arguments, is_nested};
  job.pattern_for = [&](const CallSignature& call, Decisions& decisions) {
    Family& family = families[call.structure];
    family.by_value.merge(decisions.by_value);
    decisions.by_value.clear();
    return family.generalise(call);
  };
  return settle(impl_->world, job);
}

std::vector<std::vector<Specialisation>> Session::specialise_ahead(
    std::span<const Request> requests, bool closes) {
  return braze::specialise::specialise_ahead(impl_->world, requests, closes);
}

int Session::state_revision() const { return impl_->world.forms.state_revision; }

std::set<const Storage*>& Session::unfrozen() { return impl_->world.unfrozen; }

}  // namespace braze::specialise
