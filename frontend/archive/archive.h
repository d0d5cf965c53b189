#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "frontend/archive/dialect.h"
#include "frontend/archive/zip.h"
#include "frontend/frontend.h"

namespace braze::archive {

/// What `torch.jit.save` wrote, as a program: its files of code are modules beside the prelude's.
class Archive : public frontend::Frontend {
 public:
  explicit Archive(Zip zip);

  /// See top_level.h.
  std::shared_ptr<const ir::source::Function> top_level(
      const std::string& entry, const std::optional<std::map<std::string, Tensor>>& weights);
  Module load(const std::string& name) override;

  /// The first use of each operator in all the code, whether or not it can be reached.
  std::vector<OperatorUse> operators();
  std::string syntax_trees();
  [[nodiscard]] const Zip& zip() const { return zip_; }

 private:
  const ir::SourceFile& file(const std::string& record);
  [[nodiscard]] std::vector<std::string> code_records() const;

  Zip zip_;
  ir::SourceFile whole_;  ///< Stands for the archive where a place has no line.
  std::map<std::string, ir::SourceFile> files_;
};

}  // namespace braze::archive
