#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <unordered_map>

#include "braze/value.h"

namespace braze::runtime {

/// Frees the lists, dicts and objects that nothing holds but each other.
///
/// Some store closes each cycle, so it is enough to remember the containers of the stores that may
/// have. Their counts of references then tell whether anything outside still leads to them.
class Cycles {
 public:
  /// While this lives, the stores of its thread are noted in `cycles`.
  class Scope {
   public:
    explicit Scope(Cycles& cycles);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Cycles* outer_;
  };

  Cycles() = default;
  Cycles(const Cycles&) = delete;
  Cycles& operator=(const Cycles&) = delete;
  ~Cycles() { collect(); }

  /// After `item` was put into `container`.
  static void note_store(const Value& container, const Value& item);

  /// Lets go of a result that the host will never see, and of the cycles that only it held.
  static void drop(Value value);

  [[nodiscard]] bool has_suspects() const { return !suspects_.empty(); }
  /// Forgets all that `values` lead to, which the host may use on another thread from now on.
  void hand_over(std::span<const Value> values);
  /// Collects once the new suspects are enough to pay for another walk over what lives.
  void collect_if_due(std::size_t fewest = 1);

 private:
  struct Suspect {
    Value::Tag tag;
    std::weak_ptr<const void> container;
  };

  void collect();

  std::unordered_map<const void*, Suspect> suspects_;
  std::size_t noted_ = 0;  ///< Stores since the last collection.
  std::size_t alive_ = 0;  ///< The items of the containers that outlived it.
};

}  // namespace braze::runtime
