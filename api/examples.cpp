#include "api/examples.h"

#include <algorithm>

#include "api/raises.h"
#include "runtime/fail.h"

namespace braze::api {

BoundExamples::BoundExamples(runtime::Code& code, std::span<const Example> examples)
    : calls_(examples.size()) {
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const Example& example = examples[i];
    const runtime::Method& method = *methods_.emplace_back(&code.method(example.method));
    calls_[i].bind(method, example.arguments.positional, example.arguments.named);
    specialise::Request& request = requests.emplace_back(
        specialise::Request{code.site_of(method, calls_[i].keywords), calls_[i].values});

    runtime::Signature signature;
    std::vector<runtime::Signature::Source> sources;
    signature.describe({runtime::SiteKind::Entry, true}, request.arguments, &sources);
    for (const auto& [name, tensor, dim] : example.open_sizes) {
      if (dim < 0 || dim >= tensor.rank()) {
        fail("ValueError", "the open size '{}' is dimension {} of a tensor with {}", name, dim,
             tensor.rank());
      }
      const void* address = &tensor.sizes()[dim];
      if (std::ranges::count(sources, address, &runtime::Signature::Source::address) == 0) {
        fail("ValueError", "the tensor with the open size '{}' is none of the arguments", name);
      }
      if (!runtime::has_standard_strides(tensor)) {
        fail("ValueError", "the tensor with the open size '{}' is not contiguous", name);
      }
      request.open_sizes[address] = name;
    }
  }
}

std::vector<runtime::Library::Entry> BoundExamples::entries(
    std::span<const std::vector<specialise::Specialisation>> groups,
    const std::string& entry_name) const {
  std::vector<runtime::Library::Entry> entries;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const specialise::Specialisation& usual = groups[i].front();
    if (!may_return(usual.graph)) {
      const std::vector<Error> errors = notable_errors(usual.graph);
      if (!errors.empty()) throw errors.front();
    }
    const std::string& name = methods_[i]->name.empty() ? entry_name : methods_[i]->name;
    auto entry =
        std::ranges::find(entries, name, [](const auto& each) { return each.method.name; });
    if (entry == entries.end()) entry = entries.insert(entry, {*methods_[i]});
    entry->method.name = name;
    entry->sites[calls_[i].keywords] = requests[i].site;
    entry->signatures.push_back(signature_text(i, usual.pattern));
  }
  return entries;
}

std::string BoundExamples::signature_text(std::size_t i, const runtime::Pattern& pattern) const {
  using Role = runtime::Signature::Role;
  const runtime::BoundCall& call = calls_[i];
  runtime::Signature signature;
  std::vector<runtime::Signature::Source> sources;
  signature.describe(pattern.unpacking, call.values, &sources);
  std::map<const void*, std::string> names = requests[i].open_sizes;
  for (std::size_t number = 0; number < sources.size(); ++number) {
    if (pattern.rules[number].low == pattern.rules[number].high) continue;
    names.try_emplace(sources[number].address, sources[number].role == Role::Int ? "int" : "float");
  }
  std::string text;
  const std::vector<runtime::Method::Parameter>& parameters = methods_[i]->parameters;
  for (std::size_t k = 0; k < call.values.size(); ++k) {
    const bool has_parameter =
        call.keywords[k].empty() && k < parameters.size() && parameters[k].takes_position;
    const std::string& name = has_parameter ? parameters[k].name : call.keywords[k];
    text += fmt::format("{}{}{}{}", k > 0 ? ", " : "", name, name.empty() ? "" : ": ",
                        runtime::type_text(call.values[k], names));
  }
  return "(" + text + ")";
}

}  // namespace braze::api
