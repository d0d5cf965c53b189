#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <set>
#include <string>

#include "passes/specialise/abstract.h"
#include "runtime/context.h"
#include "runtime/signature.h"

namespace braze::specialise {

/// Computes something from values. It may run in a later specialisation, so it captures no
/// abstract value and nothing by reference.
using Computation = std::function<Abstract(Specialiser&, Abstracts)>;

/// Where run-time values choose among specialisations, which are made as they are needed.
struct DispatchSite {
  using Kind = runtime::SiteKind;

  runtime::Unpacking unpacking;
  Computation computation;
  /// The values that are fixed. The run-time arguments fill the unbound places.
  Abstracts values;
  // Of a direct site: all that its calls pass, as fields by position, and all that it returns.
  Container* arguments = nullptr;
  Container* result = nullptr;
};

/// All that lasts from construction through every specialisation.
struct World {
  ir::source::Loader& loader;
  runtime::Context& context;
  /// Compiles and runs a graph without parameters.
  std::function<Value(ir::Graph)> run;

  std::list<std::deque<Object>> arenas;
  int objects = 0;
  int generations = 0;
  std::map<std::string, Object*> modules;
  /// The prelude's classes for native values, as they are found.
  std::unordered_map<std::string_view, Object*> classes;
  Object* builtins = nullptr;  ///< The table.
  Object unbound{.id = -1, .name = "<unbound>"};

  /// If set, what is unsupported is listed here, and specialising goes on past it as best it can.
  /// The graphs are then of no use.
  std::optional<std::vector<Error>> survey;

  /// Whether no compiler will be there at run time, so that all sites but entries must be direct.
  bool is_closed = false;

  FormTable forms;
  std::map<const Object*, Value> stand_ins;
  /// For each piece of code, a function without cells or defaults; for null, a method.
  std::map<const ir::source::Function*, Object*> models;
  std::map<const Object*, std::shared_ptr<const ClassInfo>> class_infos;
  std::vector<Object*> by_class_id{nullptr};
  /// Constants that run-time state refers to.
  std::set<const Storage*> unfrozen;

  std::deque<DispatchSite> sites;
  std::map<std::string, std::int64_t> sites_by_key;
};

}  // namespace braze::specialise
