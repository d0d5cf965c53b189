/// The softmax of some rows whose scores come a tile at a time. A few lanes share each row.
template <class Sum, int kRows, int kKeys, int kThreads>
struct OnlineSoftmax {
  static constexpr int kLanes = kThreads / kRows < 8 ? 8 : kThreads / kRows < 32 ? 16 : 32;
  static constexpr int kPasses = (kRows * kLanes + kThreads - 1) / kThreads;
  static constexpr int kShare = (kKeys + kLanes - 1) / kLanes;

  __device__ __forceinline__ OnlineSoftmax() {
    // Finite, so that hidden scores get weights of 0 while nothing else has been seen.
    const Sum lowest = sizeof(Sum) == 4 ? Sum(-0x1.fffffep127) : Sum(-0x1.fffffffffffffp1023);
    for_rows([&](int pass, int) { highest[pass] = lowest, total[pass] = 0; });
  }

  /// Gives each `score(row, key)` its weight. What a row has summed so far is to be multiplied by
  /// its `scales`. A NaN or +inf makes its own weight NaN, and so the whole row.
  template <class Score, class Weigh>
  __device__ __forceinline__ void add(const Score& score, const Weigh& weigh, Sum* scales) {
    for_rows([&](int pass, int row) {
      Sum scores[kShare];
      Sum top = highest[pass];
      for_keys([&](int i, int key) { top = fmax(top, scores[i] = score(row, key)); });
#pragma unroll
      for (int flip = 1; flip < kLanes; flip *= 2) top = fmax(top, __shfl_xor_sync(~0u, top, flip));
      const Sum scale = exp(highest[pass] - top);
      highest[pass] = top;
      total[pass] *= scale;
      for_keys([&](int i, int key) {
        const Sum weight = exp(scores[i] - top);
        total[pass] += weight;
        weigh(row, key, weight);
      });
      if (threadIdx.x % kLanes == 0) scales[row] = scale;
    });
  }

  __device__ __forceinline__ void write_totals(Sum* totals, Sum least) {
    for_rows([&](int pass, int row) {
      Sum sum = total[pass];
#pragma unroll
      for (int flip = 1; flip < kLanes; flip *= 2) sum += __shfl_xor_sync(~0u, sum, flip);
      if (threadIdx.x % kLanes == 0) totals[row] = sum < least ? least : sum;
    });
  }

  /// All lanes of a warp have a row, or none has.
  template <class Visit>
  static __device__ __forceinline__ void for_rows(const Visit& visit) {
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      const int row = (pass * kThreads + threadIdx.x) / kLanes;
      if (kRows * kLanes >= kThreads || row < kRows) visit(pass, row);
    }
  }

  template <class Visit>
  static __device__ __forceinline__ void for_keys(const Visit& visit) {
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      const int key = i * kLanes + threadIdx.x % kLanes;
      if (kKeys >= kLanes || key < kKeys) visit(i, key);
    }
  }

  Sum highest[kPasses];
  Sum total[kPasses];  ///< Of this lane's keys.
};

/// One block's rows of attention. Its queries stay in shared memory while the keys and values pass
/// by, `steps` tiles of them. `Scores` multiplies queries and keys, and `Results` weights and
/// values. With kMayHide, `is_visible(step, row, key)` is false only where the score is -inf.
template <class Scores, class Results, int kThreads, int kSlab, int kWidth, int kBytes,
          bool kMayHide, bool kZeroesHiddenRows, class Step, class LoadQuery, class LoadKey,
          class LoadValue, class IsVisible, class Score, class Finish>
__device__ __forceinline__ void tiled_attention(Step steps, const LoadQuery& load_query,
                                                const LoadKey& load_key,
                                                const LoadValue& load_value,
                                                const IsVisible& is_visible, const Score& score,
                                                const Finish& finish) {
  using Sum = typename Results::Sum;
  constexpr int kRows = Scores::Left::kOuter;
  struct Operands {
    typename Scores::Left queries;
    union {
      typename Scores::Right keys;
      typename Results::Left weights;
    };
    typename Results::Right values;
    Sums<Scores, kRows> products;
  };
  struct Shared {
    union {
      Operands operands;
      Sums<Results, kSlab> sums;
    };
    Sum of_rows[kRows];
  };
  __builtin_assume(threadIdx.x < kThreads);
  Shared& shared = shared_as<Shared, kBytes>();
  Operands& tiles = shared.operands;

  Prefetch<typename Scores::Left, kThreads> queries;
  queries.fetch(load_query, 0);
  queries.stage(tiles.queries);
  Prefetch<typename Scores::Right, kThreads> keys;
  Prefetch<typename Results::Right, kThreads> values;
  OnlineSoftmax<Sum, kRows, Scores::Right::kOuter, kThreads> softmax;
  Results results;
  const auto fetch = [&](Step step) {
    if (step >= steps) return;
    keys.fetch(load_key, step);
    values.fetch(load_value, step);
  };
  fetch(0);
#pragma unroll 1
  for (Step step = 0; step < steps; ++step) {
    // A hidden tile adds nothing, unless a value there makes NaN of its weight of 0.
    bool matters = !kMayHide;
    if (kMayHide) {
      softmax.for_rows([&](int, int row) {
        softmax.for_keys([&](int, int key) { matters |= is_visible(step, row, key); });
      });
      values.for_each([&](const typename Results::Right::Chunk& chunk, int, int) {
#pragma unroll
        for (const auto part : chunk.at) matters |= !Results::is_finite(part);
      });
    }
    matters = __syncthreads_or(matters) || !kMayHide;
    if (matters) {
      keys.stage(tiles.keys);
      values.stage(tiles.values);
    }
    fetch(step + 1);
    if (!matters) continue;
    __syncthreads();

    Scores products;
    products.add(tiles.queries, tiles.keys);
    tiles.products.collect(products, 0);
    __syncthreads();

    softmax.add(
        [&](int row, int key) {
          return score(step, row, key, tiles.products.template total<1>(row, key).at[0]);
        },
        [&](int row, int key, Sum weight) {
          tiles.weights.at(row, key) = Results::element_of(weight);
        },
        shared.of_rows);
    __syncthreads();

    results.for_each([&](int, int row, int, Sum& sum) { sum *= shared.of_rows[row]; });
    results.add(tiles.weights, tiles.values);
  }
  __syncthreads();

  // A row with any score at all has a total of 1 or more. Without keys, it is a sum of nothing.
  softmax.write_totals(shared.of_rows, kZeroesHiddenRows || steps == 0 ? 1 : 0);
  const auto normalise = [&](int row, int chunk, Pack<Sum, kWidth> sums) {
    const Sum inverse = 1 / shared.of_rows[row];
#pragma unroll
    for (Sum& sum : sums.at) sum *= inverse;
    finish(row, chunk, sums);
  };
  finish_results<kThreads, kWidth>(results, shared.sums, normalise);
}
