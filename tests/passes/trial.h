#pragma once

#include <string>
#include <vector>

#include "tests/support/program.h"

namespace braze::testing {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Le;
using ::testing::Not;
using ::testing::SizeIs;

/// What the passes made of a program, and what it then computed.
struct Trial {
  std::string graph;  ///< As `braze inspect --stage optimized` shows it.
  std::vector<std::string> launches;
  Value result;                  ///< Of the first call.
  std::vector<Value> arguments;  ///< As the first call left them.
};

/// Calls the program twice, on copies of `arguments`. Expects from each call the reference's
/// result and the reference's changes to the arguments. The second call shows a spoilt weight.
Trial try_out(const std::string& source, const std::vector<Value>& arguments,
              double tolerance = 1e-5);

/// How often `part` occurs in `text`.
int count_of(const std::string& part, const std::string& text);

}  // namespace braze::testing
