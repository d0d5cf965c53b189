// Runs one program after another for runner.py, which describes the messages.
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <nlohmann/json.hpp>

#include "braze/model.h"
#include "tools/compiled_model.h"

namespace braze::testing {
namespace {

using Json = nlohmann::json;
using Storages = std::vector<std::shared_ptr<Storage>>;

/// A program that takes longer has hung, and the signal ends this process.
constexpr unsigned kMostSeconds = 120;

Storages read_storages(const Json& lengths) {
  Storages storages;
  for (const std::size_t bytes : lengths) {
    storages.push_back(Storage::allocate(bytes));
    std::cin.read(reinterpret_cast<char*>(storages.back()->data()),
                  static_cast<std::streamsize>(bytes));
  }
  return storages;
}

Value decode(const Json& data, const Storages& storages) {
  if (data.is_number()) return data.get<std::int64_t>();
  return Tensor(storages.at(data.at("storage")),
                dtype_named(data.at("dtype").get<std::string>()).value(),
                data.at("sizes").get<Shape>(), data.at("strides").get<Shape>(), data.at("offset"));
}

Json encode(const Value& value, Storages& storages) {
  if (!value.is(Value::Tag::Tensor)) return value.as_int();
  const Tensor copy = value.as_tensor().to(Device::Cpu).copy_as(value.as_tensor().dtype());
  storages.push_back(copy.storage());
  return {{"storage", storages.size() - 1},
          {"dtype", name_of(copy.dtype())},
          {"sizes", copy.sizes()},
          {"strides", copy.strides()},
          {"offset", copy.offset()}};
}

/// What a call returned, and then its arguments as it left them.
Json encode_outcome(const Value& result, const Arguments& arguments, Storages& storages) {
  Json all = Json::array();
  for (const Value& each : result.as_list()) all.push_back(encode(each, storages));
  for (const Value& each : arguments.positional) all.push_back(encode(each, storages));
  return all;
}

class Job {
 public:
  Job(const Json& request, const Storages& storages)
      : request_(request), model_(model_of(request, storages)) {
    for (const Json& call : request.at("calls")) {
      Arguments& arguments = calls_.emplace_back();
      for (const Json& each : call) arguments.positional.push_back(decode(each, storages));
    }
  }

  Json run(Storages& storages) const {
    return request_.contains("library") ? run_library(storages) : run_model(storages);
  }

 private:
  static Model model_of(const Json& request, const Storages& storages) {
    NamedTensors weights;
    for (const auto& [name, tensor] : request.at("weights").items()) {
      weights.emplace(name, decode(tensor, storages).as_tensor());
    }
    return Model::from_source(request.at("source"), "program.py",
                              {.weights = std::move(weights),
                               .device = request.value("cuda", false) ? Device::Cuda : Device::Cpu,
                               .threads = request.at("threads"),
                               .reference = request.value("reference", false)});
  }

  Json run_model(Storages& storages) const {
    // Results are read last, in case a later call writes over an earlier one's.
    std::vector<Value> results;
    results.reserve(calls_.size());
    for (const Arguments& arguments : calls_) results.push_back(model_.call(arguments));
    Json outcomes = Json::array();
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      outcomes.push_back(encode_outcome(results[i], calls_[i], storages));
    }
    return outcomes;
  }

  Json run_library(Storages& storages) const {
    const Json& library = request_.at("library");
    std::vector<Example> examples;
    for (const Json& each : library.at("examples")) {
      Example& example = examples.emplace_back(Example{.arguments = calls_.at(each.at("call"))});
      for (const Json& size : each.at("open_sizes")) {
        const Value& argument = example.arguments.positional.at(size.at("argument"));
        example.open_sizes.push_back({size.at("name"), argument.as_tensor(), size.at("dim")});
      }
    }
    const std::string path = library.at("path");
    model_.compile(examples, path, {{library.at("target").get<std::string>()}});

    tools::CompiledModel compiled({.program = path, .threads = request_.at("threads")}, {});
    Json outcomes = Json::array();
    for (const Arguments& arguments : calls_) {
      const Value result = tools::value_of(compiled.call(tools::CArguments(arguments)));
      outcomes.push_back(encode_outcome(result, arguments, storages));
    }
    return outcomes;
  }

  const Json& request_;
  Model model_;
  std::vector<Arguments> calls_;
};

void serve(const Json& request) {
  const Storages given = read_storages(request.at("storages"));
  Storages made;
  Json reply{{"storages", Json::array()}};
  try {
    reply["outcomes"] = Job(request, given).run(made);
  } catch (const Error& error) {
    reply[error.kind == Error::Kind::Unsupported ? "refusal" : "error"] = error.render();
  } catch (const std::exception& bug) {
    reply["error"] = bug.what();
  }
  for (const auto& storage : made) reply["storages"].push_back(storage->bytes());
  std::cout << reply << '\n';
  for (const auto& storage : made) {
    std::cout.write(reinterpret_cast<const char*>(storage->data()),
                    static_cast<std::streamsize>(storage->bytes()));
  }
  std::cout.flush();
}

}  // namespace
}  // namespace braze::testing

int main() try {
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) {
    alarm(braze::testing::kMostSeconds);
    braze::testing::serve(nlohmann::json::parse(line));
    alarm(0);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
