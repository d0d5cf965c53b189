#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>

#include "braze/error.h"
#include "runtime/builtins.h"

namespace braze::runtime {

inline const Value kNone;

inline Value call(std::string_view name, const List& arguments) {
  Context context;
  return find_builtin(name)->call(context, arguments);
}

struct Call {
  const char* name;
  List arguments;
  const char* outcome;  ///< The result's `repr`, or "TYPE: MESSAGE".
};

inline void expect_outcomes(std::initializer_list<Call> calls) {
  for (const auto& [name, arguments, expected] : calls) {
    std::string outcome;
    try {
      outcome = repr(call(name, arguments));
    } catch (const Error& error) {
      outcome = (error.kind == Error::Kind::Unsupported ? "unsupported" : error.type) + ": " +
                error.message;
    }
    EXPECT_EQ(outcome, expected) << name << repr(Tuple{arguments});
  }
}

}  // namespace braze::runtime
