// `cache = cat([cache, new], dim)` in a loop copies all of the cache in every trip. Here the cache
// gets room to grow along `dim`, and the routine "tensor.extend" copies only what is new. That
// writes nothing that any view could see, so to the other passes it is a pure function.
#include <algorithm>

#include "ir/primitives.h"
#include "ir/views.h"
#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/estimates.h"
#include "passes/loops.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// A cache of thinner slices is copied faster than a routine is called, until it is very long.
constexpr double kFewestSliceBytes = 128;

std::list<Node>::iterator position_of(const Node& node, Block& block) {
  return std::ranges::find_if(block.nodes, [&](const Node& other) { return &other == &node; });
}

/// What the parameter of a loop's header is in the next trip, if that is the same on all paths.
const Var* next_of(const Loop& loop, std::size_t parameter) {
  const Var* next = nullptr;
  for (const Block* block : loop.blocks) {
    for (const Edge& edge : block->nodes.back().targets) {
      if (edge.block != loop.header) continue;
      const Var* argument = buffer_of(edge.arguments[parameter]);
      if (next != nullptr && argument != next) return nullptr;
      next = argument;
    }
  }
  return next;
}

/// `value`, with the arguments of `edge` in the place of its block's parameters.
Sym after(const Edge& edge, const Sym& value) {
  return value.substitute([&](const Sym& symbol) -> std::optional<Sym> {
    const std::vector<Var*>& parameters = edge.block->parameters;
    const auto found = std::ranges::find(parameters, symbol, &Var::symbol);
    if (found == parameters.end()) return std::nullopt;
    return std::get<Sym>(edge.arguments[found - parameters.begin()]);
  });
}

class Grower {
 public:
  /// `cat` joins the header's parameter `parameter` and one more part.
  Grower(Graph& graph, const std::vector<Loop>& loops, const Loop& loop, std::size_t parameter,
         Node& cat)
      : graph_(graph),
        loops_(loops),
        loop_(loop),
        uses_(graph),
        parameter_(parameter),
        cat_(cat),
        old_(cat.view(0)),
        joined_(View::of(cat.output())),
        dim_(static_cast<int>(cat.attribute("dim").as_int())) {
    for (const auto& block : graph.blocks) {
      for (Edge& edge : block->nodes.back().targets) {
        if (edge.block == loop.header) edges_.push_back({&edge, loop.contains(block.get())});
      }
    }
  }

  [[nodiscard]] bool applies() const {
    Syms slice = old_.sizes;
    slice[dim_] = 1;
    const double bytes = count_of(slice) * static_cast<double>(size_of(old_.dtype()));
    const auto is_the_cat = [&](const Node& node) { return &node == &cat_; };
    return bytes >= kFewestSliceBytes && old_.is_contiguous() && is_known_at_the_header() &&
           buffer_of(cat_.inputs[1]) != old_.buffer &&
           std::ranges::all_of(edges_, [&](const Way& way) { return carries_the_whole(way); }) &&
           are_uses_known(old_.buffer, is_the_cat) &&
           are_uses_known(joined_.buffer, [&](const Node& node) { return can_read_spaced(node); });
  }

  void run() {
    Var* capacity = graph_.add_parameter(*loop_.header, Type::Int, {0, kMaxSize});
    Var* is_ours = graph_.add_parameter(*loop_.header, Type::Bool);
    Block& block = *joined_.buffer->block;
    Builder builder(graph_, block, position_of(cat_, block), cat_.origin);
    Var* whole = call(
        builder, "tensor.extend",
        {with_room(old_, capacity->symbol), cat_.inputs[1], Sym(dim_), old_.sizes[dim_], is_ours},
        Type::Boxed);
    const Sym wider = call(builder, "tensor.size", {whole, Sym(dim_)}, Type::Int)->symbol;
    View grown = spaced(joined_, wider);
    grown.buffer = storage_of(builder, whole);

    // If no trip ran, the old tensor is still the one that the loop got. The joined one is copied,
    // as it would share the old one's memory.
    pack_after_the_loop(old_.buffer, spaced(old_, capacity->symbol), "tensor.contiguous");
    pack_after_the_loop(joined_.buffer, grown, "tensor.copy");
    for (const Uses::Use& use : uses_.of(joined_.buffer)) {
      for (Operand& input : use.node->inputs) {
        if (buffer_of(input) != joined_.buffer) continue;
        input = View{restride(std::get<View>(input), joined_, grown).value(), grown.buffer};
      }
    }
    for (const auto& [edge, is_back] : edges_) {
      const Sym first_length = after(*edge, old_.sizes[dim_]);
      if (is_back) edge->arguments[parameter_] = grown.buffer;
      edge->arguments.emplace_back(is_back ? wider : first_length);
      edge->arguments.emplace_back(Value(is_back));
    }
    erase_nodes(block, [&](const Node& node) { return &node == &cat_; });
  }

 private:
  struct Way {
    Edge* edge;
    bool is_back;
  };

  /// Whether the old tensor's layout takes nothing that a trip computes.
  [[nodiscard]] bool is_known_at_the_header() const {
    bool all = true;
    graph_.for_each_use(old_, [&](const Var* var) {
      all = all && (!loop_.contains(var->block) || (var->block == loop_.header && !var->producer));
    });
    return all;
  }

  /// Whether the next trip's old tensor is all of this trip's result.
  [[nodiscard]] bool carries_the_whole(const Way& way) const {
    const std::vector<Operand>& arguments = way.edge->arguments;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const bool is_int = loop_.header->parameters[i]->type == Type::Int;
      if (is_int && !std::holds_alternative<Sym>(arguments[i])) return false;
    }
    const auto is_next = [&](const Sym& old, const Sym& size) {
      return after(*way.edge, old) == size;
    };
    return !way.is_back ||
           (std::ranges::count(arguments, joined_.buffer, buffer_of) == 1 &&
            is_next(old_.offset, 0) && std::ranges::equal(old_.sizes, joined_.sizes, is_next));
  }

  /// Whether those within the loop are `is_expected`, and the others lie in one block.
  [[nodiscard]] bool are_uses_known(const Var* buffer,
                                    const std::function<bool(const Node&)>& is_expected) const {
    const Block* outside = nullptr;
    return std::ranges::all_of(uses_.of(buffer), [&](const Uses::Use& use) {
      if (loop_.contains(use.block)) return is_expected(*use.node);
      if (outside == nullptr) outside = use.block;
      return outside == use.block;
    });
  }

  [[nodiscard]] bool can_read_spaced(const Node& node) const {
    if (node.op == Op::Jump) return node.targets.front().block == loop_.header;
    // Any symbol that the graph lacks will do for the capacity.
    const View trial = spaced(joined_, Sym::symbol(graph_.var_count(), {0, kMaxSize}));
    return is_primitive(node.op) && std::ranges::all_of(node.inputs, [&](const Operand& input) {
             return buffer_of(input) != joined_.buffer ||
                    restride(std::get<View>(input), joined_, trial);
           });
  }

  /// The contiguous tensor whose first slices are `x`.
  [[nodiscard]] View with_room(View x, const Sym& capacity) const {
    x.sizes[dim_] = capacity;
    x.strides = Layout::contiguous(x.sizes).strides;
    return x;
  }

  [[nodiscard]] View spaced(View x, const Sym& capacity) const {
    x.strides = with_room(x, capacity).strides;
    return x;
  }

  Var* call(Builder& builder, const char* name, std::vector<Operand> inputs, Type type) {
    Var* result = graph_.add_var(type, {0, kMaxSize});
    builder.add(Op::Builtin, std::move(inputs), {result}, {{"name", std::string(name)}});
    return result;
  }

  Var* storage_of(Builder& builder, Var* tensor) {
    Var* buffer = call(builder, "tensor.storage", {tensor}, Type::Buffer);
    buffer->dtype = old_.dtype();
    return buffer;
  }

  /// The place before `use`, or before the later loops that would repeat what is put there.
  [[nodiscard]] Builder before(const Uses::Use& use) const {
    const Block* place = use.block;
    for (auto later = loops_.rbegin(); later != loops_.rend(); ++later) {
      if (!later->contains(place) || later->contains(loop_.header)) continue;
      const Block* entry = later->entries.front();
      const std::vector<Edge>& exits = entry->nodes.back().targets;
      const bool enters_at_its_end = std::ranges::count(exits, later->header, &Edge::block) != 0;
      if (later->entries.size() == 1 && enters_at_its_end && !loop_.contains(entry)) place = entry;
    }
    Block& block = **std::ranges::find(graph_.blocks, place, &std::unique_ptr<Block>::get);
    const Node& next = place == use.block ? *use.node : block.nodes.back();
    return {graph_, block, position_of(next, block), cat_.origin};
  }

  /// Gives the uses of `buffer` outside the loop the elements of `x` without gaps.
  void pack_after_the_loop(const Var* buffer, const View& x, const char* routine) {
    Substitution packed;
    bool is_first = true;
    for (const Uses::Use& use : uses_.of(buffer)) {
      if (loop_.contains(use.block)) continue;
      if (std::exchange(is_first, false)) {
        Builder builder = before(use);
        packed.add(buffer, storage_of(builder, call(builder, routine, {x}, Type::Boxed)));
      }
      packed.apply(*use.node);
    }
  }

  Graph& graph_;
  const std::vector<Loop>& loops_;
  const Loop& loop_;
  const Uses uses_;
  std::size_t parameter_;
  Node& cat_;
  const View old_;
  const View joined_;
  int dim_;
  std::vector<Way> edges_;
};

}  // namespace

void grow_in_place(Graph& graph, const Effects& effects) {
  const std::vector<Loop> loops = find_loops(graph);
  for (const Loop& loop : loops) {
    for (std::size_t i = 0; i < loop.header->parameters.size(); ++i) {
      const Var* old = loop.header->parameters[i];
      const Var* next = old->type == Type::Buffer ? next_of(loop, i) : nullptr;
      Node* cat = next != nullptr ? next->producer : nullptr;
      if (cat == nullptr || cat->op != Op::Cat || cat->inputs.size() != 2 ||
          cat->view(0).buffer != old || effects.is_mutable(old) || effects.is_mutable(next)) {
        continue;
      }
      if (Grower grower(graph, loops, loop, i, *cat); grower.applies()) grower.run();
    }
  }
}

}  // namespace braze::passes
