#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/code.h"

namespace braze::runtime {

/// Code that was compiled ahead of time, with no compiler behind it.
class Library final : public Code {
 public:
  struct Entry {
    Method method;
    std::map<Keywords, std::int64_t> sites;
    /// What it was compiled for, such as "(x: f32[batch, 128], steps: int)".
    std::vector<std::string> signatures;
  };

  /// All that has to be stored.
  struct Contents {
    std::vector<Entry> entries;  ///< The first is also the one without a name.
    std::vector<VariantPtr> variants;
    std::set<const Storage*> state;  ///< See `is_state`.
    std::uint64_t random_seed = 0;
    std::uint64_t random_draws = 0;
    bool reads_offsets = false;  ///< See `braze_reads_offsets`.
  };

  /// Gives null for the CPU.
  using AcceleratorMaker = std::function<std::unique_ptr<Accelerator>()>;

  Library(Contents contents, AcceleratorMaker make_accelerator);

  [[nodiscard]] const Contents& contents() const { return contents_; }
  [[nodiscard]] Device device() const { return make_accelerator_ ? Device::Cuda : Device::Cpu; }

  const Method& method(std::string_view name) override;
  std::int64_t site_of(const Method& method, const Keywords& keywords) override;
  VariantPtr variant_for(std::int64_t site, std::span<const Value> arguments,
                         bool is_nested) override;
  bool is_state(const Storage& constant) override { return contents_.state.contains(&constant); }
  std::unique_ptr<Accelerator> make_accelerator() override;

 private:
  Contents contents_;
  AcceleratorMaker make_accelerator_;
  Variants variants_;
};

/// A value's type as a signature shows it: "f32[8, 128]", "(int, float)", "True". `names` gives
/// some numbers and sizes another text, by their addresses.
std::string type_text(const Value& value, const std::map<const void*, std::string>& names = {});

}  // namespace braze::runtime
