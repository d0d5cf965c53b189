#include "braze/model.h"

#include <atomic>
#include <mutex>

#include "api/ahead/compile.h"
#include "api/argument_writes.h"
#include "api/engine.h"
#include "api/inspect.h"
#include "frontend/archive/describe.h"
#include "runtime/executor.h"
#include "runtime/fail.h"
#include "runtime/on_exit.h"
#include "runtime/stack.h"

namespace braze {

using runtime::Executor;

class Model::Impl {
 public:
  Impl(const api::Source& source, Options options) : engine(source, std::move(options)) {
    for (const auto& [name, constant] : source.constants) state_.own(constant.storage());
  }

  /// Runs `work`, whose errors get the places that the user knows.
  template <class Work>
  auto located(const Work& work) {
    try {
      return work();
    } catch (Error& error) {
      locate(error);
      throw;
    }
  }

  /// The same, with the compiler to itself.
  template <class Work>
  auto compiling(const Work& work) {
    runtime::require_stack_to_compile();
    const std::lock_guard lock(engine.exclusive);
    return located(work);
  }

  void locate(Error& error) {
    const std::lock_guard lock(engine.exclusive);
    if (error.places.empty()) error.places.push_back(engine.method("").place);
    engine.locate(error.places);
  }

  /// Calls `work` with the site and the values of such a call of the entry.
  template <class Work>
  auto as_if_called(const Arguments& arguments, const Work& work) {
    return compiling([&] {
      const runtime::Method& entry = engine.method("");
      runtime::BoundCall call;
      call.bind(entry, arguments.positional, arguments.named);
      return work(engine.site_of(entry, call.keywords), call.values);
    });
  }

  Value call(std::string_view method, const Arguments& arguments) {
    runtime::Recycler::keep_for_thread();
    std::unique_ptr<Executor> executor = take_executor();
    const OnExit give_back([&] {
      launched.store(executor->launched(), std::memory_order_relaxed);
      const std::lock_guard lock(idle_mutex_);
      idle_.push_back(std::move(executor));
    });
    return located([&] { return executor->call(method, arguments.positional, arguments.named); });
  }

  api::Engine engine;
  std::atomic<std::int64_t> launched = 0;

 private:
  std::unique_ptr<Executor> take_executor() {
    const std::lock_guard lock(idle_mutex_);
    if (idle_.empty()) return std::make_unique<Executor>(engine, state_, Executor::Sharing::State);
    std::unique_ptr<Executor> executor = std::move(idle_.back());
    idle_.pop_back();
    return executor;
  }

  runtime::State state_{engine};
  std::mutex idle_mutex_;
  std::vector<std::unique_ptr<Executor>> idle_;
};

Model Model::from_file(const std::filesystem::path& path, Options options) {
  const api::Source source = api::Source::of_file(path, options);
  return Model(std::make_shared<Impl>(source, std::move(options)));
}

Model Model::from_source(std::string text, std::string name, Options options) {
  const api::Source source = api::Source::of_text(std::move(name), std::move(text), "", options);
  return Model(std::make_shared<Impl>(source, std::move(options)));
}

Model Model::from_memory(std::span<const std::byte> bytes, std::string name, Options options) {
  const api::Source source = api::Source::of_bytes(
      std::move(name), {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, options);
  return Model(std::make_shared<Impl>(source, std::move(options)));
}

Model::Model(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

api::Engine& api::engine_of(const Model& model) { return model.impl_->engine; }

std::vector<MethodSignature> Model::methods() const {
  return impl_->compiling([&] {
    std::vector<MethodSignature> all;
    for (const std::string& name : impl_->engine.session().method_names()) {
      all.push_back({name, parameters(name)});
    }
    return all;
  });
}

std::vector<Parameter> Model::parameters(std::string_view method) const {
  std::vector<Parameter> named;
  for (const auto& each : impl_->located([&] { return impl_->engine.method(method).parameters; })) {
    named.push_back({each.name, each.has_default, !each.takes_position, each.annotation});
  }
  return named;
}

std::string Model::describe() const {
  const auto& archive = impl_->engine.source().archive;
  return impl_->compiling(
      [&] { return archive ? archive::describe(archive->zip()) : api::describe(impl_->engine); });
}

std::map<std::string, std::string> Model::extra_files() const {
  const std::lock_guard lock(impl_->engine.exclusive);
  const auto& archive = impl_->engine.source().archive;
  return archive ? archive::extra_files(archive->zip()) : std::map<std::string, std::string>();
}

Value Model::call(const Arguments& arguments) const { return impl_->call("", arguments); }

Value Model::call(std::string_view method, const Arguments& arguments) const {
  return impl_->call(method, arguments);
}

Value Model::get(std::string_view path) const { return call(fmt::format("get:{}", path), {}); }

void Model::set(std::string_view path, const Value& value) const {
  call(fmt::format("set:{}", path), {{value}});
}

std::vector<std::string> Model::changed_paths() const {
  std::set<const Storage*> hosts;
  for (const auto& [name, constant] : impl_->engine.source().constants) {
    hosts.insert(constant.storage().get());
  }
  return impl_->compiling([&] { return impl_->engine.session().changed_paths(hosts); });
}

bool Model::is_frozen(const Tensor& constant) const {
  const std::lock_guard lock(impl_->engine.exclusive);
  return !impl_->engine.session().unfrozen().contains(constant.storage().get());
}

Writes Model::writes_of(std::string_view method, const Arguments& arguments) const {
  return impl_->compiling([&] { return api::writes_of(impl_->engine, method, arguments); });
}

bool Model::has_written_arguments() const { return impl_->engine.has_written_arguments(); }

void Model::prepare(const Example& example) const {
  impl_->compiling([&] { impl_->engine.prepare(example); });
}

void Model::compile(const std::vector<Example>& examples, const std::filesystem::path& path,
                    const CompileOptions& options) const {
  runtime::require_stack_to_compile();
  const std::lock_guard lock(impl_->engine.exclusive);
  api::compile_library(impl_->engine, examples, path, options);
}

std::string Model::inspect(Stage stage, const Arguments& arguments) const {
  const auto& archive = impl_->engine.source().archive;
  return impl_->as_if_called(arguments, [&](std::int64_t site, std::span<const Value> values) {
    if (stage == Stage::Ast && archive) return archive->syntax_trees();
    return api::inspect(impl_->engine, stage, site, values);
  });
}

std::vector<Error> Model::check(const Arguments& arguments) const {
  std::vector<Error> errors =
      impl_->as_if_called(arguments, [&](std::int64_t site, std::span<const Value> values) {
        return api::check(impl_->engine, site, values);
      });
  for (Error& error : errors) impl_->locate(error);
  return errors;
}

std::vector<Error> Model::unknown_operators() const {
  const std::lock_guard lock(impl_->engine.exclusive);
  const auto& archive = impl_->engine.source().archive;
  std::vector<Error> errors;
  if (!archive) return errors;
  for (const archive::OperatorUse& use : archive->operators()) {
    const Value is_known =
        impl_->engine.session().ask_prelude("torch._script.operators", "is_known", use.name);
    if (is_known.as_bool()) continue;
    impl_->locate(errors.emplace_back(Error::Kind::Unsupported, "",
                                      fmt::format("the operator {} is not supported yet", use.name),
                                      std::vector{place_of(use.range)}));
  }
  return errors;
}

Statistics Model::statistics() const {
  const std::lock_guard lock(impl_->engine.exclusive);
  return {impl_->launched, impl_->engine.compiled_kernels()};
}

class Instance::Impl {
 public:
  Impl(std::shared_ptr<Model::Impl> owner, std::unique_ptr<runtime::State> own)
      : model(std::move(owner)), state(std::move(own)) {}

  std::shared_ptr<Model::Impl> model;
  std::unique_ptr<runtime::State> state;
  Executor executor{model->engine, *state};
};

Instance::Instance(const Model& model)
    : Instance(std::make_unique<Impl>(model.impl_,
                                      std::make_unique<runtime::State>(model.impl_->engine))) {}

Instance::Instance(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Instance::Instance(Instance&&) noexcept = default;
Instance& Instance::operator=(Instance&&) noexcept = default;
Instance::~Instance() = default;

Value Instance::call(const Arguments& arguments) { return call("", arguments); }

Value Instance::call(std::string_view method, const Arguments& arguments) {
  runtime::Recycler::keep_for_thread();
  return impl_->model->located(
      [&] { return impl_->executor.call(method, arguments.positional, arguments.named); });
}

void Instance::call_into(std::string_view method, const Arguments& arguments,
                         std::span<const Tensor> outputs) {
  impl_->model->located(
      [&] { impl_->executor.call_into(method, arguments.positional, arguments.named, outputs); });
}

Value Instance::get(std::string_view path) { return call(fmt::format("get:{}", path), {}); }

void Instance::set(std::string_view path, const Value& value) {
  call(fmt::format("set:{}", path), {{value}});
}

void Instance::reset() { *this = Instance(Model(impl_->model)); }

Instance Instance::clone() const {
  return Instance(std::make_unique<Impl>(impl_->model, impl_->state->clone(impl_->model->engine)));
}

}  // namespace braze
