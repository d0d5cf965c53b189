// The singular value decomposition, by the method of Golub and Kahan. Of Eigen's two, one is too
// slow for large matrices, and the other is very slow to compile.

#include <Eigen/Jacobi>
#include <limits>

#include "runtime/linalg/householder.h"

namespace braze::runtime::linalg {
namespace {

/// Takes (x, y) to (length, 0).
struct Rotation {
  Rotation(double x, double y) : length(std::hypot(x, y)) {
    if (length == 0) return;
    cosine = x / length;
    sine = y / length;
  }

  void apply(Matrix<double>& vectors, Index i, Index j) const {
    if (vectors.rows() > 0) vectors.applyOnTheRight(i, j, Eigen::JacobiRotation(cosine, -sine));
  }

  double length;
  double cosine = 1;
  double sine = 0;
};

/// left B right^T, for a B with `d` on its diagonal and `e` above. The factors have no rows if
/// they are not wanted.
class Bidiagonal {
 public:
  Bidiagonal(Index n, bool has_vectors)
      : d(n), e(n), left(Matrix<double>::Identity(has_vectors ? n : 0, n)), right(left) {}

  /// Leaves the singular values in `d`, largest first. False if that does not converge.
  bool diagonalise() {
    double norm = 0;
    for (std::size_t i = 0; i < d.size(); ++i) {
      norm = std::max(norm, std::abs(d[i]) + std::abs(e[i]));
    }
    const auto is_negligible = [&](double x) {
      return std::abs(x) <= norm * std::numeric_limits<double>::epsilon() / 2;
    };
    Index sweeps_left = kSweepsPerValue * std::ssize(d);
    for (Index high = std::ssize(d) - 1; high > 0;) {
      Index low = high;
      while (low > 0 && !is_negligible(e[low - 1])) --low;
      if (low > 0) e[low - 1] = 0;
      const Index zero = std::find_if(&d[low], &d[high], is_negligible) - d.data();
      if (low == high) {
        --high;
      } else if (zero < high) {
        clear_row(zero, high);
      } else if (sweeps_left-- > 0) {
        sweep(low, high);
      } else {
        return false;
      }
    }
    sort();
    return true;
  }

  std::vector<double> d;
  std::vector<double> e;
  Matrix<double> left;
  Matrix<double> right;

 private:
  static constexpr Index kSweepsPerValue = 100;

  /// Splits B after a row whose diagonal element is zero.
  void clear_row(Index row, Index high) {
    d[row] = 0;
    double stray = std::exchange(e[row], 0);
    for (Index j = row + 1; j <= high; ++j) {
      const Rotation rotation(d[j], stray);
      rotation.apply(left, j, row);
      d[j] = rotation.length;
      stray = -rotation.sine * e[j];
      e[j] *= rotation.cosine;
    }
  }

  /// Wilkinson's: that eigenvalue of the last two rows of B^T B which is nearer to its corner.
  [[nodiscard]] double shift(Index low, Index high) const {
    const double before = high - 1 > low ? e[high - 2] : 0;
    const double corner = d[high] * d[high] + e[high - 1] * e[high - 1];
    const double gap = (d[high - 1] * d[high - 1] + before * before - corner) / 2;
    const double off = d[high - 1] * e[high - 1];
    return corner - off * off / (gap + std::copysign(std::hypot(gap, off), gap));
  }

  /// One step of the QR algorithm on B^T B, which chases an element off the band down to its end.
  void sweep(Index low, Index high) {
    double kept = d[low] * d[low] - shift(low, high);
    double stray = d[low] * e[low];
    for (Index k = low; k < high; ++k) {
      const Rotation across(kept, stray);
      across.apply(right, k, k + 1);
      if (k > low) e[k - 1] = across.length;
      const double above = across.cosine * e[k] - across.sine * d[k];
      const double next = across.cosine * d[k + 1];

      const Rotation down(across.cosine * d[k] + across.sine * e[k], across.sine * d[k + 1]);
      down.apply(left, k, k + 1);
      d[k] = down.length;
      d[k + 1] = down.cosine * next - down.sine * above;
      kept = e[k] = down.cosine * above + down.sine * next;
      stray = down.sine * e[k + 1];
      e[k + 1] *= down.cosine;
    }
  }

  void sort() {
    for (Index k = 0; k < std::ssize(d); ++k) {
      if (d[k] < 0) right.col(k) *= -1;
      d[k] = std::abs(d[k]);
    }
    for (Index k = 0; k < std::ssize(d); ++k) {
      const Index largest = std::max_element(d.begin() + k, d.end()) - d.begin();
      std::swap(d[k], d[largest]);
      left.col(k).swap(left.col(largest));
      right.col(k).swap(right.col(largest));
    }
  }
};

/// The product of some reflectors.
template <class Scalar>
struct Reflectors {
  Matrix<Scalar> vectors;
  Matrix<Scalar> taus;
};

/// Reduces `left.vectors`, which is no wider than high, to the band. The reflectors for its rows
/// leave its first column alone, and so are shorter by one.
template <class Scalar>
void bidiagonalise(Reflectors<Scalar>& left, Reflectors<Scalar>& right, Bidiagonal& band) {
  Matrix<Scalar>& a = left.vectors;
  const Index n = a.cols();
  left.taus.resize(n, 1);
  right.vectors.resize(n - 1, n - 1);
  right.taus.resize(n - 1, 1);
  Matrix<Scalar> v;
  Matrix<Scalar> image;
  for (Index k = 0; k < n; ++k) {
    left.taus(k) = reduce_column(a, k);
    band.d[k] = std::real(a(k, k));
    const Index width = n - k - 1;
    if (width == 0) break;

    v = a.row(k).tail(width).adjoint();
    const Scalar tau = right.taus(k) = reduce_column(v, 0);
    band.e[k] = std::real(std::exchange(v(0), 1));
    right.vectors.col(k).tail(width) = v.col(0);
    auto rest = a.bottomRightCorner(a.rows() - k - 1, width);
    image.setZero(rest.rows(), 1);
    for (Index j = 0; j < width; ++j) image.col(0) += rest.col(j) * v(j);
    for (Index j = 0; j < width; ++j) rest.col(j) -= image.col(0) * (tau * conj(v(j)));
  }
}

template <class Scalar>
void decompose(Item<Scalar>& item) {
  Matrix<Scalar>& a = item.inputs[0];
  const bool is_wide = a.rows() < a.cols();
  const Index m = std::max(a.rows(), a.cols());
  const Index n = std::min(a.rows(), a.cols());
  const bool has_vectors = item.option != 0;
  Bidiagonal band(n, has_vectors);
  if (!a.allFinite()) {
    item.give(Matrix<Scalar>::Constant(n, 1, std::numeric_limits<double>::quiet_NaN()));
    return item.give_number(has_vectors || a.hasNaN() ? 1 : 0);
  }

  // Scaled exactly to about 1, so that no square leaves the range.
  const std::span elements(a.data(), a.size());
  double largest = std::numeric_limits<double>::min();
  for (const Scalar& element : elements) largest = std::max(largest, pivot_size(element / 2.0));
  const double scale = std::ldexp(1.0, std::ilogb(largest));
  for (Scalar& element : elements) element /= scale;

  Reflectors<Scalar> left{is_wide ? Matrix<Scalar>(a.adjoint()) : std::move(a)};
  Reflectors<Scalar> right;
  if (n > 0) bidiagonalise(left, right, band);
  const bool converges = band.diagonalise();
  for (const double value : band.d) item.give_number(value * scale);
  item.give_number(converges ? 0 : 1);
  if (!has_vectors) return;

  Matrix<Scalar> u = Matrix<Scalar>::Identity(m, item.option == 2 ? m : n);
  u.topLeftCorner(n, n) = band.left.cast<Scalar>();
  apply_reflectors(left.vectors, left.taus, false, u);
  Matrix<Scalar> v = band.right.cast<Scalar>();
  Matrix<Scalar> later_rows = v.bottomRows(right.taus.size());
  apply_reflectors(right.vectors, right.taus, false, later_rows);
  v.bottomRows(later_rows.rows()) = later_rows;
  item.give(is_wide ? v : u);
  item.give((is_wide ? u : v).adjoint());
}

}  // namespace

Tensor svd(Context& context, Rest arguments) {
  return for_each_item(context, arguments, decompose, decompose);
}

}  // namespace braze::runtime::linalg
