#pragma once

#include <vector>

#include "braze/model.h"
#include "python/native/crossing.h"

namespace braze::python {

/// The tensors whose memory a model shares with Python. Compiled code holds packed copies of them,
/// so each call first looks for writes. Memory is hashed in full, unless it is known to be
/// untouched: because `braze._watch` says so, or because nobody else can reach it.
class SharedTensors {
 public:
  /// All its inputs. `may_be_state`: the model itself may write to them, and then needs no telling.
  void add(Crossing& crossing, bool may_be_state);
  /// Notes what they hold now. Until then, they count as current.
  void start_watching();
  [[nodiscard]] bool is_watching() const { return is_watching_; }

  /// Whether the model still computes with the values that Python sees.
  bool are_current(const Model& model);
  /// After a call, tells other models that share this one's state that it may have been written.
  void announce_writes(const Model& model);
  /// See `Crossing::Input::view_for`.
  [[nodiscard]] nb::object view_for(const Tensor& x) const;
  /// Python is given a view of this memory, and can write through it unseen.
  void expose(const Storage& storage);
  [[nodiscard]] bool need_gradients() const;

 private:
  /// Where Python says that a tensor's elements lie.
  struct Layout {
    static Layout of(const Crossing::Input& input);
    bool operator==(const Layout& other) const;

    nb::object address, dtype, sizes, strides;
  };

  struct View {
    [[nodiscard]] bool is_untouched() const;

    Crossing::Input input;
    bool is_private = false;
    Layout layout;
    /// What `braze._watch.contents_of` gave when the memory last had the right hash.
    nb::object contents;
  };

  /// The views of one storage.
  struct Block {
    [[nodiscard]] const Tensor& tensor() const { return views.front().input.tensor; }
    [[nodiscard]] bool is_always_hashed() const;
    [[nodiscard]] std::size_t present_hash() const;
    /// `exports` is made on demand, and serves all the blocks.
    [[nodiscard]] std::vector<nb::object> watch(nb::object& exports) const;
    void trust(std::vector<nb::object> contents);
    bool is_unchanged(nb::object& exports);

    std::vector<View> views;
    bool may_be_state = false;
    bool is_state = false;
    bool is_exposed = false;
    std::size_t hash = 0;
  };

  /// An array of which the model has only a copy.
  struct Original {
    [[nodiscard]] std::size_t present_hash() const;

    nb::object array;
    std::size_t hash = 0;
  };

  void find_state(const Model& model);

  std::vector<Block> blocks_;
  std::vector<Original> originals_;
  bool is_watching_ = false;
  bool has_torchs_ = false;
};

/// Python is given a view of this tensor of PyTorch's that PyTorch does not know to be one.
void stop_watching(nb::handle tensor);

}  // namespace braze::python
