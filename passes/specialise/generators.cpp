#include "passes/specialise/generators.h"

#include <algorithm>

#include "passes/specialise/calls.h"
#include "passes/specialise/dispatch.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/operations.h"

namespace braze::specialise {
namespace {

Abstract resume_at(Specialiser& s, const Abstracts& arguments, int point) {
  const Object& body = *arguments[0].object();
  const source::Function& code = *body.code;
  const Abstracts& variables = arguments[2].tuple()->items;
  // Where two generators were joined, splitting also pairs each body with the other's variables.
  if (variables.size() != code.locals + code.carried.size()) {
    fail("RuntimeError", "the generator is in no valid state");
  }
  Frame frame = make_frame(s, body);
  frame.cells = body.cells;
  frame.resumption = {point, arguments[2], arguments[3], arguments[4]};
  for (std::size_t i = 0; i < code.carried.size(); ++i) {
    frame.temps[code.carried[i]] = refine(s, variables[code.locals + i]);
  }
  return run_frame(s, frame, {variables.begin(), variables.begin() + code.locals});
}

Abstract resume_from(Specialiser& s, const Abstracts& arguments, int point) {
  const auto here = [&] { return resume_at(s, arguments, point); };
  if (point >= arguments[0].object()->code->yields) return here();
  return s.branch(compare(s, Operation::Eq, to_int(s, arguments[1]), point), here,
                  [&] { return resume_from(s, arguments, point + 1); });
}

}  // namespace

Abstract make_generator(Specialiser& s, const Object& function, Abstracts locals) {
  Object* body = make_function(s, function.code, function.globals);
  body->cells = make_frame(s, function).cells;
  locals.resize(function.code->locals + function.code->carried.size());
  return call_helper(s, "_Generator", {body, tuple_of(std::move(locals))});
}

Abstract resume_generator(Specialiser& s, const Abstracts& arguments) {
  if (any_uncertain(arguments, 3)) {
    return split(s, DispatchSite::Kind::General, "resume", arguments, resume_generator);
  }
  const auto is_open_recursion = [&](const Frame* frame) {
    return frame->code == arguments[0].object()->code.get() && frame->entered != s.path.block;
  };
  if (std::ranges::count_if(s.frames, is_open_recursion) > 1) {
    return dispatch(s, DispatchSite::Kind::General, "resume", arguments, resume_generator);
  }
  return arguments[1].is(Tag::None) ? resume_at(s, arguments, 0) : resume_from(s, arguments, 1);
}

Abstract pause(Specialiser& s, const source::Node* yield, const Abstract& value) {
  const Frame& frame = s.frame();
  // Nothing reads them again, and the old ones join with the other paths' at no cost.
  if (yield == nullptr) return tuple_of({Sym(0), frame.resumption.variables, value});
  Abstracts variables = s.path.locals;
  for (std::size_t slot = 0; slot < variables.size(); ++slot) {
    if (!yield->live_after[slot]) variables[slot] = {};
  }
  // A temporary that is out of reach may be left over from another path.
  for (const source::Temp temp : frame.code->carried) {
    variables.push_back(std::ranges::count(yield->in_reach, temp) != 0 ? frame.temps[temp]
                                                                       : Abstract());
  }
  return tuple_of({Sym(yield->index), tuple_of(std::move(variables)), value});
}

bool leads_to(const source::Block& block, int point) {
  return std::ranges::any_of(block,
                             [&](const source::Node& node) { return leads_to(node, point); });
}

bool leads_to(const source::Node& node, int point) {
  return (node.op == source::Op::Yield && node.index == point) ||
         std::ranges::any_of(node.blocks,
                             [&](const source::Block& block) { return leads_to(block, point); });
}

}  // namespace braze::specialise
