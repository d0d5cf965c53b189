#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/archive/zip.h"
#include "frontend/ast.h"

/// Serialised code has Python's syntax, but its names mean other things. The prelude's package
/// `torch._script` has those meanings; here is what cannot be said in Python.
namespace braze::archive {

/// How the names of classes begin that are built into PyTorch, and so have no code.
constexpr std::string_view kCppClasses = "__torch__.torch.classes.";
constexpr std::string_view kPackedLinear =
    "__torch__.torch.classes.quantized.LinearPackedParamsBase";

/// Where a name such as `__torch__.a.b.Net` is defined.
struct Definition {
  std::string module;    ///< "__torch__/a/b". It has no dots, so it is imported without parents.
  std::string variable;  ///< ".Net". No plain name of the code can mean it.
};
std::optional<Definition> definition_of(const Zip& zip, std::string_view qualified_name);
/// The record that holds a module's code.
std::string record_of(std::string_view module);

/// Makes plain Python of a file of serialised code.
void translate(frontend::ast::Tree& tree, const Zip& zip);

struct OperatorUse {
  std::string name;  ///< Such as "aten::add".
  ir::SourceRange range;
};
std::vector<OperatorUse> operators_in(const frontend::ast::Tree& tree);

}  // namespace braze::archive
