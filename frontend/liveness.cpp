#include "frontend/liveness.h"

#include <algorithm>

namespace braze::frontend {
namespace {

using ir::source::Block;
using ir::source::LiveSlots;
using ir::source::Node;
using ir::source::Op;

class SlotSet {
 public:
  explicit SlotSet(int slots) : slots_(slots), words_((slots + kBits - 1) / kBits) {}

  void insert(int slot) { words_[slot / kBits] |= bit(slot); }
  void erase(int slot) { words_[slot / kBits] &= ~bit(slot); }
  void clear() { std::fill(words_.begin(), words_.end(), 0); }
  void unite(const SlotSet& other) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
  }
  [[nodiscard]] LiveSlots flags() const {
    LiveSlots live(slots_);
    for (int slot = 0; slot < slots_; ++slot) {
      if ((words_[slot / kBits] & bit(slot)) != 0) live[slot] = true;
    }
    return live;
  }

 private:
  static constexpr int kBits = 64;
  static std::uint64_t bit(int slot) { return std::uint64_t{1} << (slot % kBits); }

  int slots_;
  std::vector<std::uint64_t> words_;
};

/// What is live where each kind of jump lands.
struct Targets {
  const SlotSet* on_break = nullptr;
  const SlotSet* on_continue = nullptr;
  const SlotSet* on_raise = nullptr;
  bool records = true;  ///< False while `on_continue` is only a first guess.
};

/// Turns what is live after the block into what is live before it.
void walk(Block& block, SlotSet& live, const Targets& targets);

void walk_if(Node& node, SlotSet& live, const Targets& targets) {
  SlotSet otherwise = live;
  walk(node.blocks[0], live, targets);
  walk(node.blocks[1], otherwise, targets);
  live.unite(otherwise);
}

void walk_loop(Node& node, SlotSet& live, const Targets& targets) {
  const SlotSet after = live;
  // Whatever a later trip reads first, this trip could read first too. So one walk that assumes
  // nothing of the next trip already finds what is live at the head.
  live.clear();
  SlotSet head = live;
  walk(node.blocks[0], live, {&after, &head, targets.on_raise, false});
  if (!targets.records) return;
  head = live;
  node.live_inside = head.flags();
  walk(node.blocks[0], live, {&after, &head, targets.on_raise, true});
}

void walk_try(Node& node, SlotSet& live, Targets targets) {
  SlotSet handler = live;
  walk(node.blocks[1], handler, targets);
  if (targets.records) node.live_inside = handler.flags();
  targets.on_raise = &handler;
  walk(node.blocks[0], live, targets);
}

void walk(Block& block, SlotSet& live, const Targets& targets) {
  for (auto node = block.rbegin(); node != block.rend(); ++node) {
    if (targets.records && (!node->blocks.empty() || node->op == Op::Yield)) {
      node->live_after = live.flags();
    }
    const bool is_local = node->scope == ir::source::Scope::Local;
    switch (node->op) {
      case Op::Load:
      case Op::Delete:
        if (is_local) live.insert(node->index);
        break;
      case Op::Store:
        if (is_local) live.erase(node->index);
        break;
      case Op::Break: live = *targets.on_break; break;
      case Op::Continue: live = *targets.on_continue; break;
      case Op::Return:
      case Op::Raise: live.clear(); break;
      case Op::If: walk_if(*node, live, targets); break;
      case Op::Loop: walk_loop(*node, live, targets); break;
      case Op::Try: walk_try(*node, live, targets); break;
      default: break;
    }
    if (targets.on_raise != nullptr) live.unite(*targets.on_raise);
  }
}

/// Counts the pauses up to each node. A temporary is carried if it is read at a higher count.
class CarriedTemps {
 public:
  explicit CarriedTemps(ir::source::Function& function)
      : carried_(function.carried), set_at_(function.temps) {}

  void find(Block& block) {
    const std::size_t outside = in_reach_.size();
    for (Node& node : block) {
      // A later trip may come after a pause.
      if (node.op == Op::Loop) ++pauses_;
      for (const ir::source::Temp input : node.inputs) {
        if (set_at_[input] != pauses_ && std::ranges::count(carried_, input) == 0) {
          carried_.push_back(input);
        }
      }
      if (node.op == Op::Yield) {
        ++pauses_;
        node.in_reach = in_reach_;
      }
      // The result of a Try is set for its handler alone.
      if (!node.blocks.empty()) find(node.blocks[0]);
      if (node.result >= 0) {
        set_at_[node.result] = pauses_;
        in_reach_.push_back(node.result);
      }
      if (node.blocks.size() > 1) find(node.blocks[1]);
      if (node.op == Op::Try) in_reach_.pop_back();
    }
    in_reach_.resize(outside);
  }

 private:
  std::vector<ir::source::Temp>& carried_;
  std::vector<ir::source::Temp> in_reach_;
  std::vector<int> set_at_;
  int pauses_ = 0;
};

}  // namespace

void compute_liveness(ir::source::Function& function) {
  if (function.is_generator) CarriedTemps(function).find(function.body);
  SlotSet live(function.locals);
  walk(function.body, live, {});
}

}  // namespace braze::frontend
