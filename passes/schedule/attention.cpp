// A task takes a block of queries past the keys, a block at a time, with a running softmax. The
// queries lie across the lanes, so the softmax needs no sum across them, and only the queries are
// ever transposed.
#include "passes/schedule/attention.h"

#include <algorithm>
#include <cmath>

#include "ir/products.h"
#include "passes/schedule/cost.h"
#include "passes/schedule/lowering.h"
#include "passes/schedule/register_tile.h"
#include "passes/schedule/score.h"
#include "passes/schedule/tile.h"

namespace braze::passes::scheduling {
namespace {

namespace expr = ir::expr;
using enum ir::ScalarOp;

constexpr int kQueryVectors = 3;
/// A block of keys, or of values, takes about this much.
constexpr std::int64_t kBlockBytes = 32 << 10;
constexpr std::int64_t kLeastBlockKeys = 32;
constexpr std::int64_t kMostBlockKeys = 256;

/// A stretch of the queries or of the keys.
struct Block {
  Sym first;
  Sym count;
};

/// Where the arrays of a task are. Each row of the first two has a lane for each query.
struct Slots {
  int queries = 0;  ///< [feature][query]
  int scores = 0;   ///< [key][query], and then their powers.
  int values = 0;   ///< [key][column]
  int sums = 0;     ///< [query][column]
  int highest = 0;  ///< [query], like the next two.
  int total = 0;
  int rescale = 0;  ///< What the earlier sums shrink by, as `highest` grows.
};

class AttentionLowering {
 public:
  AttentionLowering(NestBuilder& builder, const ir::Kernel& kernel, const ir::Target& target)
      : builder_(builder),
        kernel_(kernel),
        product_(*kernel.contraction),
        attention_(*kernel.attention),
        dtype_(product_.left->dtype),
        registers_(target.vector_registers),
        lanes_(builder.lanes()),
        block_queries_(kQueryVectors * lanes_),
        features_(points_of(attention_.features).constant()),
        columns_(ceil_div(product_.column.extent, lanes_).constant() * lanes_),
        batch_(product_.batch),
        rows_(product_.rows) {
    const auto row_bytes = std::max(features_, columns_) * std::int64_t(size_of(dtype_));
    const std::int64_t wanted = std::min(
        {kBlockBytes / row_bytes, kMostBlockKeys,
         std::min(points_of(product_.depth).range().high, kMostBlockKeys) + kLeastBlockKeys - 1});
    block_keys_ = std::max<std::int64_t>(wanted / kLeastBlockKeys, 1) * kLeastBlockKeys;
    // Heads that share their keys count as rows. Long ones are simpler apart.
    while (rows_.size() > 1 && typical(rows_.back().extent) >= block_queries_) {
      batch_.push_back(rows_.front());
      rows_.erase(rows_.begin());
    }
    const auto array = [&](std::int64_t rows, std::int64_t length) {
      return builder_.scratch(dtype_, rows * length);
    };
    slots_ = {array(features_, block_queries_), array(block_keys_, block_queries_),
              array(block_keys_, columns_),     array(block_queries_, columns_),
              array(1, block_queries_),         array(1, block_queries_),
              array(1, block_queries_)};
  }

  void run() {
    const Sym rows = points_of(rows_);
    const Sym blocks = ceil_div(rows, block_queries_);
    builder_.loop(points_of(batch_) * blocks, true, [&](const Sym& task) {
      head_ = floor_div(task, blocks);
      queries_.first = mod(task, blocks) * block_queries_;
      queries_.count = min(block_queries_, rows - queries_.first);
      const Sym visible = visible_keys();
      stage_queries();
      start_sums({visible, points_of(product_.depth) - visible});
      builder_.loop(ceil_div(visible, block_keys_), false, [&](const Sym& block) {
        const Block keys{block * block_keys_, min(block_keys_, visible - block * block_keys_)};
        score(keys);
        builder_.loop(query_vectors(), false, [&](const Sym& vector) { weigh(keys, vector); });
        add_values(keys);
      });
      finish();
    });
  }

 private:
  [[nodiscard]] Sym query_vectors() const { return ceil_div(queries_.count, lanes_); }
  [[nodiscard]] Expr load(int slot, const Sym& offset) const {
    return expr::load(dtype_, slot, offset);
  }
  [[nodiscard]] Expr number(double value) const { return expr::real(dtype_, value); }

  /// `value` in this task's head, at a row-major `position` among `axes`.
  template <class T>
  T at(const Axes& axes, const Sym& position, const T& value) {
    ir::FreeIndices& free = builder_.free();
    return Substitution::unflatten(free, batch_,
                                   head_)(Substitution::unflatten(free, axes, position)(value));
  }

  /// Lanes past the last query repeat it, so that no load needs a mask.
  Expr at_query(const Sym& query, const Expr& value) {
    const Sym rows = points_of(rows_);
    const Sym row = queries_.first + query;
    return at(rows_, exact_div(rows, lanes_) ? row : min(row, rows - 1), value);
  }

  /// Those after them are hidden from all of the block.
  Sym visible_keys() {
    const Sym keys = points_of(product_.depth);
    if (rows_.size() != 1 || product_.depth.size() != 1) return keys;
    const std::optional<Sym> end = end_of_causal_keys(product_.left, rows_[0], product_.depth[0]);
    return end ? max(min(at(rows_, queries_.first + queries_.count - 1, *end), keys), 0) : keys;
  }

  void stage_queries() {
    const Axis feature = builder_.fresh().make(features_);
    builder_.loop(query_vectors(), false, [&](const Sym& vector) {
      const Sym query = vector * lanes_ + builder_.lane().index;
      const Expr value = at(attention_.features, feature.index, at_query(query, attention_.query));
      builder_.loop({feature, false, lanes_}, [&](const Syms& features) {
        Stores stores;
        for (const Sym& position : features) {
          stores.push_back({slots_.queries,
                            position * block_queries_ + query,
                            {},
                            Substitution(builder_.free(), {feature.index}, {position})(value)});
        }
        builder_.store(std::move(stores));
      });
      builder_.store({{slots_.highest, query, {}, number(ir::lowest_of(dtype_))},
                      {slots_.total, query, {}, number(0)}});
    });
  }

  Expr value_at(const Sym& key, const Sym& column) {
    const Expr value = at(product_.depth, key, at({product_.column}, column, product_.right));
    const Expr exists = expr::apply(Lt, {expr::index(column), expr::index(product_.column.extent)});
    return expr::guard(exists, value, number(0));
  }

  /// A hidden key has the weight 0, which still makes NaN of a value that is not finite.
  void start_sums(const Block& hidden) {
    const Axis key = builder_.fresh().make(hidden.count);
    const Axis column = builder_.fresh().make(columns_);
    const Axis query = builder_.fresh().make(query_vectors() * lanes_);
    Expr start = number(0);
    if (hidden.count != 0) {
      const Expr value = value_at(hidden.first + key.index, column.index);
      start = expr::reduce(ir::ReduceOp::Sum, {key}, expr::apply(Mul, {start, value}));
    }
    const LoopPlans loops{{column, true, copies_for(columns_, lanes_, 4)}, {query}};
    lower(builder_, {{slots_.sums, query.index * columns_ + column.index, {}, start}}, loops);
  }

  /// A key's feature for each `key` and `feature`, from scratch memory unless it is a plain load.
  Expr cheap_keys(const Block& keys, const Axis& key, const Axis& feature) {
    const Expr value = at(product_.depth, keys.first + key.index,
                          at(attention_.features, feature.index, attention_.key));
    if (value->kind == ExprNode::Kind::Load && value->operands.empty()) return value;
    // The values come later, and wait for no key.
    const int slot =
        features_ <= columns_ ? slots_.values : builder_.scratch(dtype_, block_keys_ * features_);
    const bool is_by_key = is_contiguous_along(value, feature.index);
    const Sym offset =
        is_by_key ? key.index * features_ + feature.index : feature.index * block_keys_ + key.index;
    const LoopPlans loops{{is_by_key ? key : feature}, {is_by_key ? feature : key, true}};
    lower(builder_, {{slot, offset, {}, value}}, loops);
    return load(slot, offset);
  }

  void score(const Block& keys) {
    const int height = registers_ / 4;
    const Axis feature = builder_.fresh().make(features_);
    const Axis present = builder_.fresh().make(keys.count);
    const Expr factor = cheap_keys(keys, present, feature);
    const bool are_whole = exact_div(keys.count, height).has_value();
    const auto multiply = [&](const Sym& tile, const Sym& first_vector, int vectors) {
      RegisterTile sums{.depth = {feature}};
      for (int i = 0; i < height; ++i) {
        const Sym row = are_whole ? tile * height + i : min(tile * height + i, keys.count - 1);
        sums.lefts.push_back(Substitution(builder_.free(), {present.index}, {row})(factor));
      }
      const Sym query = first_vector * lanes_;
      for (int i = 0; i < vectors; ++i) {
        sums.rights.push_back(load(slots_.queries, feature.index * block_queries_ + query +
                                                       i * lanes_ + builder_.lane().index));
      }
      store_rows(builder_, accumulate(builder_, sums), vectors, slots_.scores,
                 tile * height * block_queries_ + query, block_queries_);
    };
    builder_.routine([&] {
      builder_.loop(ceil_div(keys.count, height), false, [&](const Sym& tile) {
        builder_.loop(floor_div(query_vectors(), kQueryVectors), false,
                      [&](const Sym&) { multiply(tile, 0, kQueryVectors); });
        builder_.loop(mod(query_vectors(), kQueryVectors), false,
                      [&](const Sym& vector) { multiply(tile, vector, 1); });
      });
    });
  }

  /// Puts `edit` of each of a vector of queries' scores in its place, and combines them all.
  Expr sweep(const LoopPlan& keys, const Sym& query, const Expr& start,
             const std::function<Expr(const Sym& key, const Expr& score)>& edit,
             const std::function<Expr(const Expr&, const Expr&)>& combine) {
    const Expr result = builder_.local(dtype_, true);
    builder_.assign({{result, start}});
    builder_.loop(keys, [&](const Syms& positions) {
      const auto place = [&](const Sym& key) { return key * block_queries_ + query; };
      Exprs scores;
      for (const Sym& key : positions) scores.push_back(edit(key, load(slots_.scores, place(key))));
      scores = builder_.keep(scores);
      Stores stores;
      for (std::size_t i = 0; i < scores.size(); ++i) {
        stores.push_back({slots_.scores, place(positions[i]), {}, scores[i]});
      }
      builder_.store(std::move(stores));
      for (std::size_t i = 0; i + 1 < scores.size(); i += 2) {
        scores.push_back(combine(scores[i], scores[i + 1]));
      }
      builder_.assign({{result, combine(result, scores.back())}});
    });
    return result;
  }

  /// Turns the products into powers.
  void weigh(const Block& keys, const Sym& vector) {
    const Sym query = vector * lanes_ + builder_.lane().index;
    const Axis key = builder_.fresh().make(keys.count);
    const Expr score = at(product_.depth, keys.first + key.index,
                          at_query(query, with_reciprocals(product_.left)));
    const auto score_at = [&](const Sym& position, const Expr& product) {
      return replaced(Substitution(builder_.free(), {key.index}, {position})(score),
                      {{expr::product(dtype_), product}});
    };
    // A NaN need not win, as its power spoils the total anyway.
    const auto higher = [](const Expr& a, const Expr& b) {
      return expr::apply(Where, {expr::apply(Lt, {a, b}), b, a});
    };
    // A mask with a row for each query is transposed in squares.
    const int copies = loads_along_both(score, key.index, builder_.lane().index) ? lanes_ : 4;
    const Expr before = load(slots_.highest, query);
    const Expr highest = sweep({key, false, copies}, query, before, score_at, higher);
    const auto power = [&](const Sym&, const Expr& value) { return weight_of(value, highest); };
    const Expr total = sweep({key, false, 2}, query, number(0), power,
                             [](const Expr& a, const Expr& b) { return expr::apply(Add, {a, b}); });
    const Expr rescale = weight_of(before, highest);
    builder_.store({{slots_.highest, query, {}, highest},
                    {slots_.rescale, query, {}, rescale},
                    {slots_.total,
                     query,
                     {},
                     expr::apply(MulAdd, {load(slots_.total, query), rescale, total})}});
  }

  /// Copied, the values are no longer a multiple of a page apart, nor in any other dtype.
  void stage_values(const Block& keys) {
    const Axis key = builder_.fresh().make(keys.count);
    const Axis column = builder_.fresh().make(columns_);
    const Expr value = value_at(keys.first + key.index, column.index);
    const bool is_turned = !is_contiguous_along(value, column.index);
    const LoopPlans loops{{key, false, is_turned ? lanes_ : 1},
                          {column, true, is_turned ? 1 : copies_for(columns_, lanes_, 4)}};
    lower(builder_, {{slots_.values, key.index * columns_ + column.index, {}, value}}, loops);
  }

  void add_values(const Block& keys) {
    stage_values(keys);
    const int vectors = largest_divisor(columns_ / lanes_, registers_ > 16 ? 5 : 3);
    const int height = largest_divisor(lanes_, std::min((registers_ - 1) / vectors - 1, 8));
    const Axis key = builder_.fresh().make(keys.count);
    const auto multiply = [&](const Sym& top, const Sym& left) {
      const Sym column = left + builder_.lane().index;
      RegisterTile sums{.depth = {key}};
      for (int j = 0; j < vectors; ++j) {
        sums.rights.push_back(load(slots_.values, key.index * columns_ + column + j * lanes_));
      }
      for (int i = 0; i < height; ++i) {
        sums.lefts.push_back(load(slots_.scores, key.index * block_queries_ + top + i));
        for (int j = 0; j < vectors; ++j) {
          const Expr earlier = load(slots_.sums, (top + i) * columns_ + column + j * lanes_);
          sums.start.push_back(expr::apply(Mul, {earlier, load(slots_.rescale, top + i)}));
        }
      }
      store_rows(builder_, accumulate(builder_, sums), vectors, slots_.sums, top * columns_ + left,
                 columns_);
    };
    builder_.routine([&] {
      builder_.loop(columns_ / lanes_ / vectors, false, [&](const Sym& strip) {
        builder_.loop(ceil_div(queries_.count, height), false,
                      [&](const Sym& tile) { multiply(tile * height, strip * vectors * lanes_); });
      });
    });
  }

  void finish() {
    const Axis query = builder_.fresh().make(queries_.count);
    const Axis column = builder_.fresh().make(product_.column.extent);
    Expr total = load(slots_.total, query.index);
    if (attention_.zeroes_hidden_rows) total = expr::apply(Max, {total, number(1)});
    const Expr result = expr::apply(Mul, {load(slots_.sums, query.index * columns_ + column.index),
                                          expr::apply(Div, {number(1), total})});
    Stores stores = at(rows_, queries_.first + query.index,
                       at({product_.column}, column.index, kernel_.stores));
    replace(stores, {{expr::product(dtype_), result}});
    const int cost = cost_along(roots_of(stores), column.index, builder_.free());
    const LoopPlans loops{{query},
                          {column, true, copies_for(column.extent, lanes_, copy_limit(cost))}};
    lower(builder_, std::move(stores), loops);
  }

  NestBuilder& builder_;
  const ir::Kernel& kernel_;
  const ir::Contraction& product_;
  const ir::Attention& attention_;
  const DType dtype_;
  const int registers_;
  const int lanes_;
  const int block_queries_;
  const std::int64_t features_;
  const std::int64_t columns_;  ///< In whole vectors.
  std::int64_t block_keys_ = 0;
  Axes batch_;
  Axes rows_;
  Slots slots_;
  Sym head_;  ///< The task's position in `batch_`.
  Block queries_;
};

}  // namespace

ir::LoopNest schedule_attention(const ir::Kernel& kernel, const ir::Target& target) {
  NestBuilder builder(kernel, lanes_of(*kernel.contraction, target));
  AttentionLowering(builder, kernel, target).run();
  return builder.finish();
}

}  // namespace braze::passes::scheduling
