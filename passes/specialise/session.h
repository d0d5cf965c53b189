#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "ir/source_graph.h"
#include "runtime/code.h"

namespace braze {
struct CustomOperator;
}

namespace braze::specialise {

struct Specialisation {
  std::int64_t site = 0;
  runtime::Pattern pattern;
  ir::Graph graph;
};

/// A call of an entry that stands for all that are like it.
struct Request {
  std::int64_t site = 0;
  std::span<const Value> arguments;
  /// The names of the sizes that may be others, by their addresses in the tensors.
  std::map<const void*, std::string> open_sizes;
};

/// One program, from its construction through all its specialisations.
class Session {
 public:
  /// `run` compiles and runs a graph without parameters: construction needs it for its tensors.
  Session(ir::source::Loader& loader, runtime::Context& context,
          std::function<Value(ir::Graph)> run);
  ~Session();

  /// Tells the prelude that the program is for a GPU. It comes before construction.
  void announce_gpu();
  /// From now on lists what is unsupported instead of stopping at it. Nothing can be run then.
  void start_survey();
  [[nodiscard]] std::vector<Error> surveyed() const;

  /// Runs the top level of the operator's source, and adds the operator to `torch.ops`.
  void define_operator(const CustomOperator& custom,
                       const std::shared_ptr<const ir::source::Function>& top_level);
  /// Runs the top level, evaluates `entry` there, or picks the default if that is null, and gives a
  /// module its weights and, with `sets_eval_mode`, puts it into that.
  void construct(std::shared_ptr<const ir::source::Function> top_level,
                 std::shared_ptr<const ir::source::Function> entry,
                 const std::optional<std::map<std::string, Tensor>>& weights, bool sets_eval_mode);
  /// Calls a function of the prelude whose result is known without running any code.
  Value ask_prelude(const std::string& module, const std::string& function, const Value& argument);

  /// The function behind the entry, if it is one of the program's, and its parameters but `self`.
  [[nodiscard]] const ir::source::Function* entry_code() const;
  [[nodiscard]] std::span<const ir::source::Parameter> entry_parameters() const;
  /// The tensors that the entry can reach through attributes.
  [[nodiscard]] std::vector<std::pair<std::string, Tensor>> entry_tensors() const;

  /// What a dotted path leads to from the entry's module, or else from the program's top level.
  /// With an empty path, the entry. After a prefix such as "get:", what the function of
  /// that name in `torch._support.accessors` makes of it.
  const runtime::Method& method(std::string_view path);
  /// See Model::methods.
  [[nodiscard]] std::vector<std::string> method_names() const;
  /// See Model::changed_paths.
  [[nodiscard]] std::vector<std::string> changed_paths(
      const std::set<const Storage*>& ignored) const;
  std::int64_t site_of(const runtime::Method& method, const runtime::Keywords& keywords);

  /// `is_nested`: compiled code is waiting for the result, so that it is too late for new state.
  Specialisation specialise(std::int64_t site, std::span<const Value> arguments, bool is_nested);
  /// For each request one or more specialisations, which are to be tried in order; the first is for
  /// open sizes of 2 and more. With `closes`, a last list has all the sites that those call.
  std::vector<std::vector<Specialisation>> specialise_ahead(std::span<const Request> requests,
                                                            bool closes);

  /// Grows when new state is found, of which earlier specialisations know nothing.
  [[nodiscard]] int state_revision() const;
  /// The constants that calls may write.
  std::set<const Storage*>& unfrozen();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace braze::specialise
