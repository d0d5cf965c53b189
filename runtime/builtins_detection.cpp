// Non-maximum suppression, in which each choice depends on those before it.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "runtime/bind.h"
#include "runtime/cancel.h"

namespace braze::runtime {
namespace {

constexpr std::size_t kLanes = 16;

/// Boxes side by side, so that one box meets them all in vector instructions.
template <class T>
struct Boxes {
  void set(std::size_t lane, const T* box) {
    left[lane] = box[0];
    top[lane] = box[1];
    right[lane] = box[2];
    bottom[lane] = box[3];
  }

  [[nodiscard]] bool any_covers(const T* box, T threshold) const {
    const T area = (box[2] - box[0]) * (box[3] - box[1]);
    std::array<T, kLanes> overlaps;
    for (std::size_t i = 0; i < kLanes; ++i) {
      const T width = std::min(right[i], box[2]) - std::max(left[i], box[0]);
      const T height = std::min(bottom[i], box[3]) - std::max(top[i], box[1]);
      // These halves are max(0, width) and max(0, height), without a branch.
      const T shared = (width + std::abs(width)) / 2 * ((height + std::abs(height)) / 2);
      overlaps[i] = shared / ((right[i] - left[i]) * (bottom[i] - top[i]) + area - shared);
    }
    int count = 0;
    for (const T overlap : overlaps) count += overlap > threshold;
    return count > 0;
  }

  std::array<T, kLanes> left, top, right, bottom;
};

template <class T>
std::vector<std::int64_t> survivors(const Tensor& boxes, double threshold) {
  // The greatest T that is not above the threshold compares as the threshold does.
  T limit = static_cast<T>(threshold);
  if (limit > threshold) limit = std::nextafter(limit, -std::numeric_limits<T>::infinity());

  std::vector<std::int64_t> kept;
  std::vector<Boxes<T>> groups;
  const Watch watch;
  for (std::int64_t i = 0; i < boxes.sizes()[0]; ++i) {
    watch.check();
    const T* box = boxes.data<T>() + 4 * i;
    const auto covers = [&](const Boxes<T>& group) { return group.any_covers(box, limit); };
    if (std::ranges::any_of(groups, covers)) continue;
    if (kept.size() % kLanes == 0) groups.emplace_back();
    // The spare lanes repeat the last box.
    for (std::size_t lane = kept.size() % kLanes; lane < kLanes; ++lane) {
      groups.back().set(lane, box);
    }
    kept.push_back(i);
  }
  return kept;
}

/// Of float32 or float64 boxes, the positions of those that overlap no earlier survivor too much.
Tensor nms(Context& context, const Tensor& boxes, double threshold) {
  ++context.launched;
  const std::vector<std::int64_t> kept = boxes.dtype() == DType::Float64
                                             ? survivors<double>(boxes.contiguous(), threshold)
                                             : survivors<float>(boxes.contiguous(), threshold);
  Tensor result = Tensor::empty(DType::Int64, {std::ssize(kept)});
  std::ranges::copy(kept, result.data<std::int64_t>());
  return result;
}

constexpr Builtin kTable[] = {builtin<nms>("tensor.nms", Effect::Reads)};

}  // namespace

std::span<const Builtin> detection_builtins() { return kTable; }

}  // namespace braze::runtime
