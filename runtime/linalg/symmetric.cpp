// Factorisations of symmetric matrices. Eigen's own do not say where they fail, and its LDLT has no
// blocks of two, which indefinite matrices need.

#include "runtime/linalg/matrices.h"

namespace braze::runtime::linalg {
namespace {

template <class Scalar>
void give_lower(Item<Scalar>& item, Matrix<Scalar>& a) {
  for (Index column = 1; column < a.cols(); ++column) a.col(column).head(column).setZero();
  item.give(a);
}

template <class Scalar>
void factor_positive(Item<Scalar>& item) {
  Matrix<Scalar>& a = item.inputs[0];
  const Index n = a.rows();
  Index k = 0;
  for (; k < n; ++k) {
    // The unused upper triangle holds row k as a column.
    a.col(k).head(k) = a.row(k).head(k).adjoint();
    const double square = std::real(a(k, k)) - a.col(k).head(k).squaredNorm();
    a(k, k) = square > 0 ? std::sqrt(square) : square;
    if (!(square > 0)) break;
    auto below = a.col(k).tail(n - k - 1);
    below.noalias() -= a.block(k + 1, 0, n - k - 1, k) * a.col(k).head(k);
    for (Scalar& element : below) element /= std::sqrt(square);
  }
  give_lower(item, a);
  item.give_number(k < n ? static_cast<double>(k + 1) : 0);
}

template <class Scalar>
Scalar mirrored(Scalar element, bool is_hermitian) {
  return is_hermitian ? conj(element) : element;
}

/// A diagonal block of D, and the row that was exchanged with its last one.
struct Block {
  [[nodiscard]] Index end() const { return first + size; }

  Index first;
  Index size;
  Index pivot;
};

/// By the rule of Bunch and Kaufman.
template <class Scalar>
Block choose_block(const Matrix<Scalar>& a, Index k) {
  constexpr double kAlpha = 0.6403882032022076;  // (1 + sqrt(17)) / 8 bounds the growth best.
  if (k + 1 == a.rows()) return {k, 1, k};
  const Index row = pivot_row(a, k + 1, k);
  const double own = pivot_size(a(k, k));
  const double in_column = pivot_size(a(row, k));
  if (!(own < kAlpha * in_column)) return {k, 1, k};
  double in_row = 0;
  for (Index j = k; j < a.rows(); ++j) {
    if (j != row) in_row = std::max(in_row, pivot_size(a(j, row)));
  }
  if (own >= kAlpha * in_column * (in_column / in_row)) return {k, 1, k};
  return {k, pivot_size(a(row, row)) >= kAlpha * in_row ? 1 : 2, row};
}

/// Solves [[a, b], [c, d]] [x, y] = [x, y], where b and c are the large elements.
template <class Scalar>
void solve_pair(Scalar a, Scalar b, Scalar c, Scalar d, Scalar& x, Scalar& y) {
  const Scalar first = x / b;
  const Scalar second = y / c;
  const Scalar determinant = (a / b) * (d / c) - 1.0;
  x = (d / c * first - second) / determinant;
  y = (a / b * second - first) / determinant;
}

template <class Scalar>
void factor_indefinite(Item<Scalar>& item) {
  Matrix<Scalar>& a = item.inputs[0];
  const Index n = a.rows();
  const bool is_hermitian = item.option != 0;
  // With both triangles at hand, an exchange is one of whole rows and columns.
  for (Index j = 0; j < n; ++j) {
    if (is_hermitian) a(j, j) = std::real(a(j, j));
    for (Index i = j + 1; i < n; ++i) a(j, i) = mirrored(a(i, j), is_hermitian);
  }
  Matrix<Scalar> pivots(n, 1);
  Index info = 0;
  for (Index k = 0; k < n;) {
    const Block block = choose_block(a, k);
    const Index end = block.end();
    a.row(end - 1).tail(n - k).swap(a.row(block.pivot).tail(n - k));
    a.col(end - 1).tail(n - k).swap(a.col(block.pivot).tail(n - k));
    pivots(k) = pivots(end - 1) = static_cast<double>(block.pivot + 1) * (block.size == 1 ? 1 : -1);
    if (block.size == 1 && !(pivot_size(a(k, k)) > 0)) {
      if (info == 0) info = k + 1;
      k = end;
      continue;
    }
    for (Index i = end; i < n; ++i) {
      if (block.size == 1) {
        a(i, k) /= a(k, k);
      } else {
        solve_pair(a(k, k), a(k + 1, k), a(k, k + 1), a(k + 1, k + 1), a(i, k), a(i, k + 1));
      }
    }
    for (Index j = end; j < n; ++j) {
      for (Index i = k; i < end; ++i) a.col(j).tail(n - end) -= a.col(i).tail(n - end) * a(i, j);
      if (is_hermitian) a(j, j) = std::real(a(j, j));
    }
    k = end;
  }
  give_lower(item, a);
  item.give(pivots);
  item.give_number(static_cast<double>(info));
}

template <class Scalar>
std::vector<Block> blocks_of(const Matrix<Scalar>& pivots) {
  const Index n = pivots.size();
  std::vector<Block> blocks;
  for (Index k = 0; k < n; k = blocks.back().end()) {
    const double pivot = std::real(pivots(k));
    if (pivot < 0 && (k + 1 == n || pivots(k + 1) != pivots(k))) {
      fail("RuntimeError", "negative pivots must come in equal pairs, as ldl_factor gives them");
    }
    blocks.push_back({k, pivot < 0 ? 2 : 1, checked_pivot(std::abs(pivot), n)});
  }
  return blocks;
}

template <class Scalar>
void solve_indefinite(Item<Scalar>& item) {
  const Matrix<Scalar>& a = item.inputs[0];
  const std::vector<Block> blocks = blocks_of(item.inputs[1]);
  Matrix<Scalar>& b = item.inputs[2];
  const Index n = a.rows();
  const bool is_hermitian = item.option != 0;
  for (Index column = 0; column < b.cols(); ++column) {
    auto x = b.col(column);
    for (const Block& block : blocks) {
      const Index k = block.first;
      const Index end = block.end();
      std::swap(x(end - 1), x(block.pivot));
      for (Index j = k; j < end; ++j) x.tail(n - end) -= a.col(j).tail(n - end) * x(j);
      if (block.size == 1) {
        x(k) /= is_hermitian ? std::real(a(k, k)) : a(k, k);
      } else {
        const Scalar above = mirrored(a(k + 1, k), is_hermitian);
        solve_pair(a(k, k), above, a(k + 1, k), a(k + 1, k + 1), x(k), x(k + 1));
      }
    }
    for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
      for (Index j = block->first; j < block->end(); ++j) {
        for (Index i = block->end(); i < n; ++i) x(j) -= mirrored(a(i, j), is_hermitian) * x(i);
      }
      std::swap(x(block->end() - 1), x(block->pivot));
    }
  }
  item.give(b);
}

}  // namespace

Tensor cholesky(Context& context, Rest arguments) {
  return for_each_item(context, arguments, factor_positive, factor_positive);
}

Tensor ldl(Context& context, Rest arguments) {
  return for_each_item(context, arguments, factor_indefinite, factor_indefinite);
}

Tensor ldl_solve(Context& context, Rest arguments) {
  return for_each_item(context, arguments, solve_indefinite, solve_indefinite);
}

}  // namespace braze::runtime::linalg
