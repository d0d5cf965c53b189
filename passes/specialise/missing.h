#pragma once

#include "passes/specialise/specialiser.h"

/// What Braze lacks counts only where it is used. Until then it is a Missing object, which can be
/// imported, stored and passed on.
namespace braze::specialise {

/// `name` is dotted, or empty for a result that could not be computed. `lack` is the error that its
/// use gives: by default, that `name` is not supported.
Object* make_missing(Specialiser& s, std::string name, std::string lack = "");
bool is_missing(const Abstract& value);
/// Whether it stands for the result of something that a survey has listed.
bool is_reported(const Abstract& value);
[[noreturn]] void use_missing(const Object& missing);
Abstract call_missing(Specialiser& s, Object* missing, const Arguments& arguments);

/// If `run` meets something unsupported, puts the specialiser back as it was and gives the error.
std::optional<Error> catch_unsupported(Specialiser& s, const std::function<void()>& run);
/// The error with its place, for reporting it at another.
std::string deferred_text(const Error& lack);

/// Whether the current node may give a Missing object instead of failing: in a file's definitions,
/// where nothing but its result could be affected, and anywhere during a survey.
bool may_defer(Specialiser& s, const source::Node& node);
/// Runs such a node.
Abstract run_deferring(Specialiser& s, const Arm& run);

}  // namespace braze::specialise
