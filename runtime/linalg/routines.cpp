#include "runtime/linalg/routines.h"

namespace braze::runtime {
namespace {

constexpr Builtin kTable[] = {
    builtin<linalg::lu>("linalg.lu", Effect::Reads),
    builtin<linalg::swap_rows>("linalg.swap_rows", Effect::Reads),
    builtin<linalg::solve_triangular>("linalg.solve_triangular", Effect::Reads),
    builtin<linalg::cholesky>("linalg.cholesky", Effect::Reads),
    builtin<linalg::ldl>("linalg.ldl", Effect::Reads),
    builtin<linalg::ldl_solve>("linalg.ldl_solve", Effect::Reads),
    builtin<linalg::qr>("linalg.qr", Effect::Reads),
    builtin<linalg::reflect>("linalg.reflect", Effect::Reads),
    builtin<linalg::svd>("linalg.svd", Effect::Reads),
    builtin<linalg::eigh>("linalg.eigh", Effect::Reads),
    builtin<linalg::eig>("linalg.eig", Effect::Reads),
};

}  // namespace

std::span<const Builtin> linalg_builtins() { return kTable; }

}  // namespace braze::runtime
