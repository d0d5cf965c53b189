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
#include "runtime/context.h"

namespace braze::specialise {

/// One program, from its construction through all its specialisations.
class Session {
 public:
  struct Specialisation {
    int id = 0;
    ir::Graph graph;
  };

  /// `run` compiles and runs a graph without parameters: construction needs it for its tensors.
  Session(ir::source::Loader& loader, runtime::Context& context,
          std::function<Value(ir::Graph)> run);
  ~Session();

  /// Tells the prelude that the program is for a GPU. It comes before construction.
  void announce_gpu();
  /// From now on lists what is unsupported instead of stopping at it. Nothing can be run then.
  void start_survey();
  [[nodiscard]] std::vector<Error> surveyed() const;

  /// Runs the top level, evaluates `entry` there, or picks the default if that is null, and gives a
  /// module its weights and puts it into eval mode.
  void construct(std::shared_ptr<const ir::source::Function> top_level,
                 std::shared_ptr<const ir::source::Function> entry,
                 const std::optional<std::map<std::string, Tensor>>& weights);

  /// From now on the entry is what this dotted path leads to from the module of the entry that was
  /// constructed, or with an empty path that entry again.
  void select_method(const std::string& path);
  /// Calls a function of the prelude whose result is known without running any code.
  Value ask_prelude(const std::string& module, const std::string& function, const Value& argument);

  /// The function behind the entry, if it is one of the program's, and its parameters but `self`.
  [[nodiscard]] const ir::source::Function* entry_code() const;
  [[nodiscard]] std::span<const ir::source::Parameter> entry_parameters() const;
  /// The tensors that the entry can reach through attributes.
  [[nodiscard]] std::vector<std::pair<std::string, Tensor>> entry_tensors() const;

  /// The site that calls the entry, with one keyword for each argument, empty if it is positional.
  std::int64_t entry_site(const std::vector<std::string>& keywords);
  /// An earlier specialisation that fits.
  std::optional<int> find(std::int64_t site, std::span<const Value> arguments);
  /// `is_nested`: compiled code is waiting for the result. Unless so, this may find new state, and
  /// then forgets all earlier specialisations.
  Specialisation specialise(std::int64_t site, std::span<const Value> arguments, bool is_nested);
  void forget_specialisations();

  /// The constants that calls may write.
  std::set<const Storage*>& unfrozen();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace braze::specialise
