#pragma once

#include "braze/model.h"
#include "passes/specialise/specialiser.h"

namespace braze::specialise {

/// See Session::define_operator.
void define_operator(World& world, const CustomOperator& custom,
                     const std::shared_ptr<const source::Function>& top_level);

}  // namespace braze::specialise
