#include <algorithm>

#include "frontend/lowering.h"

namespace braze::frontend {

using ir::source::Temp;

void Lowering::cases(const Syntax* first, Temp subject) {
  if (first == nullptr) return;
  const Syntax& option = *first;
  const Override at(range_, option.range);
  const Temp chosen = short_circuit(
      false, option.optional(1) != nullptr ? 2 : 1,
      [&](std::size_t i) { return i == 0 ? matches(option[0], subject) : truth(option[1]); });
  branch(chosen, [&] { statement(&option[2]); }, [&] { cases(option.optional(3), subject); });
}

Temp Lowering::matches(const Syntax& pattern, Temp subject) {
  const Override at(range_, pattern.range);
  switch (pattern.kind) {
    case Kind::MatchValue:
      return compare(pattern[0].is(Kind::Singleton) ? "is" : "==", subject, value(pattern[0]));
    case Kind::MatchAs: {
      const Temp result =
          pattern.optional(0) != nullptr ? matches(pattern[0], subject) : constant(true);
      if (pattern.optional(1) != nullptr) branch(result, [&] { assign(pattern[1], subject); });
      return result;
    }
    case Kind::MatchOr:
      return short_circuit(true, pattern.size(),
                           [&](std::size_t i) { return matches(pattern[i], subject); });
    case Kind::Starred: return matches(pattern[0], subject);
    case Kind::MatchSequence: return matches_sequence(pattern, subject);
    case Kind::MatchClass: return matches_class(pattern, subject);
    default: return unsupported("a mapping pattern");
  }
}

Temp Lowering::matches_sequence(const Syntax& pattern, Temp subject) {
  const int count = static_cast<int>(pattern.size());
  const bool has_star = std::any_of(pattern.children.begin(), pattern.children.end(),
                                    [](const Syntax* item) { return item->is(Kind::Starred); });
  Temp items = -1;
  return short_circuit(false, count + 2, [&](std::size_t step) {
    if (step == 0) return helper("_matches_sequences", {subject});
    if (step == 1) {
      const Temp length = apply(Operation::Len, {subject});
      return has_star ? compare(">=", length, constant(count - 1))
                      : compare("==", length, constant(count));
    }
    const int position = static_cast<int>(step) - 2;
    if (position == 0) items = unpacked(pattern, subject);
    return matches(pattern[position], apply(Operation::ItemAt, {items, constant(position)}));
  });
}

Temp Lowering::matches_class(const Syntax& pattern, Temp subject) {
  return short_circuit(false, pattern.size(), [&](std::size_t i) {
    const Syntax& part = pattern[i];
    if (i == 0) return helper("isinstance", {subject, value(part)});
    if (!part.is(Kind::Keyword)) return unsupported("a positional argument in a class pattern");
    return short_circuit(false, 2, [&](std::size_t step) {
      if (step == 0) return helper("hasattr", {subject, constant(std::string(part.text))});
      return matches(part[0], add_value(Op::GetAttr, {subject}, part.text).result);
    });
  });
}

}  // namespace braze::frontend
