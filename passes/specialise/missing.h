#pragma once

#include "passes/specialise/specialiser.h"

/// What Braze lacks counts only where it is used. Until then it is a Missing object, which can be
/// imported, stored and passed on.
namespace braze::specialise {

Object* make_missing(Specialiser& s, std::string name);
bool is_missing(const Abstract& value);
/// Whether it stands for the result of something that a survey has listed.
bool is_reported(const Abstract& value);
[[noreturn]] void use_missing(const Object& missing);
Abstract call_missing(Specialiser& s, Object* missing, const Arguments& arguments);

/// If `run` meets something unsupported, puts the specialiser back as it was and gives the error.
std::optional<Error> catch_unsupported(Specialiser& s, const std::function<void()>& run);
/// An object whose use gives the error.
Object* defer(Specialiser& s, const Error& lack);

/// Whether the current node may give a Missing object instead of failing: in a file's definitions,
/// where nothing but its result could be affected, and anywhere during a survey.
bool may_defer(Specialiser& s, const source::Node& node);
/// Runs such a node.
Abstract run_deferring(Specialiser& s, const Arm& run);

}  // namespace braze::specialise
