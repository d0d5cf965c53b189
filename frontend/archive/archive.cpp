#include "frontend/archive/archive.h"

#include <set>
#include <utility>

#include "frontend/archive/top_level.h"
#include "frontend/lowering.h"
#include "frontend/parser.h"
#include "frontend/source_text.h"

namespace braze::archive {

Archive::Archive(Zip zip)
    : Frontend(""), zip_(std::move(zip)), whole_{zip_.path().string(), "\n"} {}

std::shared_ptr<const ir::source::Function> Archive::top_level(
    const std::string& entry, const std::optional<std::map<std::string, Tensor>>& weights) {
  return lower_top_level(zip_, whole_, entry, weights);
}

Archive::Module Archive::load(const std::string& name) {
  if (!name.starts_with("__torch__")) return Frontend::load(name);
  frontend::ast::Tree tree = frontend::Parser(file(record_of(name))).parse_file();
  translate(tree, zip_);
  return {frontend::Lowering::lower(std::make_shared<frontend::ast::Tree>(std::move(tree)))};
}

std::vector<OperatorUse> Archive::operators() {
  std::vector<OperatorUse> uses;
  std::set<std::string> seen;
  for (const std::string& record : code_records()) {
    for (OperatorUse& use : operators_in(frontend::Parser(file(record)).parse_file())) {
      if (seen.insert(use.name).second) uses.push_back(std::move(use));
    }
  }
  return uses;
}

std::string Archive::syntax_trees() {
  std::string text;
  for (const std::string& record : code_records()) {
    text += "# " + record + '\n' + frontend::syntax_tree_text(file(record));
  }
  return text;
}

const ir::SourceFile& Archive::file(const std::string& record) {
  if (const auto found = files_.find(record); found != files_.end()) return found->second;
  return files_[record] = frontend::decode_source(whole_.name + '/' + record, zip_.read(record));
}

std::vector<std::string> Archive::code_records() const {
  std::vector<std::string> names;
  for (const auto& [name, record] : zip_.records()) {
    if (name.starts_with("code/") && name.ends_with(".py")) names.push_back(name);
  }
  return names;
}

}  // namespace braze::archive
