#pragma once

#include "passes/specialise/specialiser.h"

/// The border between abstract values and the runtime's.
namespace braze::specialise {

struct Packed {
  ir::Operand operand;
  Forms forms;
};

std::optional<Value> as_literal(const ir::Operand& operand);

/// The value for the runtime to keep. Lists, dicts and instances in it escape.
Packed box(Specialiser& s, const Abstract& value);
/// A copy of the value for the runtime to read, so nothing in it escapes.
Packed snapshot(Specialiser& s, const Abstract& value);
/// Boxes a value that is about to be put into `part` of a container.
ir::Operand box_into(Specialiser& s, const Abstract& value, Container* container,
                     Forms Container::* part);
/// Turns a value that construction made into a literal, and its lists and dicts into state.
Packed make_persistent(Specialiser& s, const Abstract& value);
void make_state(Specialiser& s, Object* container);

/// Ends the path if there is no form, as nothing can then get there.
Abstract unbox(Specialiser& s, const ir::Operand& operand, const Forms& forms);
/// Calls a builtin at run time, and unboxes its result.
Abstract emit_unboxed(Specialiser& s, const std::string& builtin, std::vector<ir::Operand> inputs,
                      const Forms& result);
/// A tuple of a class; or the closure or method that `type` is the model of, as those are boxed as
/// tuples of their parts.
Abstract record_of(Specialiser& s, Object* type, Abstracts items);
Abstract boxed_container(ir::Operand operand, Tag tag, Container* container);
Abstract boxed_instance(Specialiser& s, ir::Operand operand, Object* type, Container* container);
std::shared_ptr<const ClassInfo> class_info(Specialiser& s, Object* type);

/// The runtime's value, if all of it is known now.
std::optional<Value> to_value(Specialiser& s, const Abstract& value);
Abstract from_value(Specialiser& s, const Value& value);

/// Calls a builtin that only reads its arguments: now if they are known, or else at run time.
Abstract compute(Specialiser& s, const std::string& builtin, const Abstracts& arguments,
                 const std::optional<Forms>& result = std::nullopt);

}  // namespace braze::specialise
