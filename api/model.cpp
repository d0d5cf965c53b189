#include "braze/model.h"

#include <algorithm>

#include "api/engine.h"
#include "api/inspect.h"
#include "frontend/archive/debug_records.h"
#include "frontend/archive/describe.h"
#include "runtime/fail.h"

namespace braze {

using SourceParameter = ir::source::Parameter;

class Model::Impl {
 public:
  Impl(const api::Source& source, Options options) try
      : archive(source.archive), engine(source, std::move(options)) {
  } catch (Error& error) {
    if (source.archive) archive::relocate(source.archive->zip(), error.places);
  }

  /// Lays the arguments flat in `values`, and gives the site that calls the entry with them.
  std::int64_t bind(const Arguments& arguments) {
    const std::span<const SourceParameter> parameters = engine.session().entry_parameters();
    keywords.clear();
    values.clear();
    for (const Value& value : arguments.positional) {
      const std::size_t i = values.size();
      add("", value,
          i < parameters.size() && parameters[i].kind <= SourceParameter::Kind::Plain
              ? &parameters[i]
              : nullptr);
    }
    for (const auto& [name, value] : arguments.named) {
      const auto parameter = std::ranges::find(parameters, name, &SourceParameter::name);
      add(name, value, parameter != parameters.end() ? &*parameter : nullptr);
    }
    return engine.session().entry_site(keywords);
  }

  template <class Work>
  auto at_entry(const Work& work) {
    const auto release = [](std::vector<Value>* held) { held->clear(); };
    const std::unique_ptr<std::vector<Value>, decltype(release)> scope(&values, release);
    try {
      return work();
    } catch (Error& error) {
      locate(error);
      throw;
    }
  }

  /// An error that has no place of its own lies with the entry.
  void locate(Error& error) {
    if (error.places.empty()) error.places.push_back(place_of_entry());
    if (archive) archive::relocate(archive->zip(), error.places);
  }

  Place place_of_entry() {
    const ir::source::Function* code = engine.session().entry_code();
    const bool is_users = code != nullptr && !code->range.file->is_prelude;
    return is_users ? place_of(code->range) : Place{.file = engine.top_level().range.file->name};
  }

  std::shared_ptr<archive::Archive> archive;  ///< Null for Python source.
  api::Engine engine;
  std::vector<std::string> keywords;
  std::vector<Value> values;

 private:
  /// As in TorchScript, an int may be given for a float, and a list for a tuple.
  void add(const std::string& keyword, const Value& value, const SourceParameter* parameter) {
    const std::string_view type =
        parameter != nullptr ? std::string_view(parameter->annotation) : "";
    keywords.push_back(keyword);
    if (value.is(Value::Tag::Int) &&
        (type == "float" || type == "Optional[float]" || type == "float | None")) {
      values.emplace_back(value.as_float());
    } else if (value.is(Value::Tag::List) &&
               (type.starts_with("tuple") || type.starts_with("Tuple"))) {
      values.emplace_back(Tuple{value.as_list()});
    } else {
      values.push_back(value);
    }
  }
};

Model Model::from_file(const std::filesystem::path& path, Options options) {
  const api::Source source = api::Source::of_file(path, options);
  return Model(std::make_unique<Impl>(source, std::move(options)));
}

Model Model::from_source(std::string text, std::string name, Options options) {
  const api::Source source = api::Source::of_text(std::move(name), std::move(text), "", options);
  return Model(std::make_unique<Impl>(source, std::move(options)));
}

Model::Model(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

std::vector<Parameter> Model::parameters() const {
  using Kind = SourceParameter::Kind;
  std::vector<Parameter> named;
  for (const SourceParameter& parameter : impl_->engine.session().entry_parameters()) {
    if (parameter.kind == Kind::Star || parameter.kind == Kind::StarStar) continue;
    named.push_back(
        {parameter.name, parameter.default_index >= 0, parameter.kind == Kind::KeywordOnly});
  }
  return named;
}

std::string Model::describe() const {
  return impl_->archive ? archive::describe(impl_->archive->zip()) : api::describe(impl_->engine);
}

Value Model::call(const Arguments& arguments) {
  return impl_->at_entry([&] {
    const std::int64_t site = impl_->bind(arguments);
    return impl_->engine.call(site, impl_->values);
  });
}

Value Model::call(const std::string& method, const Arguments& arguments) {
  specialise::Session& session = impl_->engine.session();
  const auto go_back = [](specialise::Session* selected) { selected->select_method(""); };
  const std::unique_ptr<specialise::Session, decltype(go_back)> scope(&session, go_back);
  impl_->at_entry([&] { session.select_method(method); });
  return call(arguments);
}

std::string Model::inspect(Stage stage, const Arguments& arguments) {
  if (stage == Stage::Ast && impl_->archive) return impl_->archive->syntax_trees();
  return impl_->at_entry([&] {
    const std::int64_t site = impl_->bind(arguments);
    return api::inspect(impl_->engine, stage, site, impl_->values);
  });
}

std::vector<Error> Model::check(const Arguments& arguments) {
  std::vector<Error> errors = impl_->at_entry([&] {
    const std::int64_t site = impl_->bind(arguments);
    return api::check(impl_->engine, site, impl_->values);
  });
  for (Error& error : errors) impl_->locate(error);
  return errors;
}

std::vector<Error> Model::unknown_operators() {
  std::vector<Error> errors;
  if (!impl_->archive) return errors;
  for (const archive::OperatorUse& use : impl_->archive->operators()) {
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
  return {impl_->engine.context().launched, impl_->engine.compiled_kernels()};
}

}  // namespace braze
