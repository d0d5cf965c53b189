#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/program.h"
#include "runtime/signature.h"

namespace braze::runtime {

/// The code of a dispatch site for some of its calls.
struct Variant {
  std::int64_t site = 0;
  Pattern pattern;
  Program program;
};
using VariantPtr = std::shared_ptr<const Variant>;

/// Finds the variant for a call: the first that fits, of those that were added.
class Variants {
 public:
  void add(VariantPtr variant);
  /// Null if none fits. `scratch` saves allocations.
  const VariantPtr* find(std::int64_t site, std::span<const Value> arguments,
                         Signature& scratch) const;

 private:
  struct Group {
    Unpacking unpacking;
    std::map<std::vector<std::int64_t>, std::vector<VariantPtr>> by_structure;
  };

  std::vector<std::vector<Group>> by_site_;
};

/// Something of a model's that the host can call.
struct Method {
  struct Parameter {
    std::string name;
    std::string annotation;
    bool has_default = false;
    bool takes_position = true;
    bool takes_keyword = true;
  };

  std::string name;                   ///< Empty for the model's entry.
  std::vector<Parameter> parameters;  ///< Without `self`, `*args` and `**kwargs`.
  Place place;                        ///< Where an error lies that has no place of its own.
};

/// For each argument of a call its keyword, which is empty if it is positional.
using Keywords = std::vector<std::string>;

/// What all instances of a model share: a compiler, or a library that was compiled ahead of time.
/// Any thread may ask it anything. It never sees an instance's state.
class Code {
 public:
  virtual ~Code() = default;

  // Each throws an `Error` for what it neither has nor can make.

  /// It lives as long as the code does.
  virtual const Method& method(std::string_view name) = 0;
  virtual std::int64_t site_of(const Method& method, const Keywords& keywords) = 0;
  /// `is_nested`: other code is waiting for the result.
  virtual VariantPtr variant_for(std::int64_t site, std::span<const Value> arguments,
                                 bool is_nested) = 0;

  /// Whether a call might write this constant, so that each instance needs a copy of its own.
  virtual bool is_state(const Storage& constant) = 0;
  /// Null for the CPU.
  virtual std::unique_ptr<Accelerator> make_accelerator() = 0;

  /// What each instance starts from, but for its `dispatch`.
  Context context;
  /// Grows when earlier answers of `variant_for` or `is_state` cease to hold.
  std::atomic<std::uint64_t> revision = 0;
  /// Held while compiling, and during a call on a GPU, which moves the constants there.
  std::recursive_mutex exclusive;
};

}  // namespace braze::runtime
