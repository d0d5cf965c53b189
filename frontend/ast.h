#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "ir/source.h"

/// Python's syntax tree. One node type serves every construct, so that a walk need only know the
/// kinds that it cares about.
namespace braze::frontend::ast {

// Beside each kind: what its `text` is, in quotes, and its children. One marked `?` may be null.
#define BRAZE_SYNTAX_KINDS(X)                                                        \
  X(Name)          /* "identifier", mangled if private */                            \
  X(Number)        /* "as written" */                                                \
  X(String)        /* "value" */                                                     \
  X(Singleton)     /* "None", "True", "False" or "..." */                            \
  X(Unsupported)   /* "what it is" */                                                \
  X(FString)       /* String or Field... */                                          \
  X(Field)         /* "conversion" value, FString? */                                \
  X(Tuple)         /* items... */                                                    \
  X(List)          /* items... */                                                    \
  X(Set)           /* items... */                                                    \
  X(Dict)          /* Pair or DoubleStarred... */                                    \
  X(Pair)          /* key, value */                                                  \
  X(Starred)       /* value */                                                       \
  X(DoubleStarred) /* value */                                                       \
  X(Keyword)       /* "name" value */                                                \
  X(Attribute)     /* object, Name */                                                \
  X(Subscript)     /* container, key */                                              \
  X(Slice)         /* start?, stop?, step? */                                        \
  X(Call)          /* callee, arguments... */                                        \
  X(Unary)         /* "operator" operand */                                          \
  X(Binary)        /* first, Operand...: applied from left to right */               \
  X(Compare)       /* first, Operand... */                                           \
  X(Operand)       /* "operator" value */                                            \
  X(Not)           /* operand */                                                     \
  X(And)           /* operands... */                                                 \
  X(Or)            /* operands... */                                                 \
  X(Conditional)   /* test, value if true, value if false */                         \
  X(Walrus)        /* Name, value */                                                 \
  X(Lambda)        /* Group of Parameter, value */                                   \
  X(Comprehension) /* "opening bracket" element or Pair, Clause... */                \
  X(Clause)        /* target, iterable, conditions... */                             \
  X(Yield)         /* value? */                                                      \
  X(YieldFrom)     /* iterable */                                                    \
  X(Await)         /* value */                                                       \
  X(Group)         /* statements or other nodes... */                                \
  X(Assign)        /* value, targets... */                                           \
  X(AugAssign)     /* "operator" target, value */                                    \
  X(AnnAssign)     /* "annotation" target, value? */                                 \
  X(Delete)        /* target */                                                      \
  X(Pass)                                                                            \
  X(Break)                                                                           \
  X(Continue)                                                                        \
  X(Return)        /* value? */                                                      \
  X(Raise)         /* exception? */                                                  \
  X(Assert)        /* test, message? */                                              \
  X(Global)        /* Name... */                                                     \
  X(Nonlocal)      /* Name... */                                                     \
  X(Import)        /* "module" Name, and the String of the package bound instead? */ \
  X(ImportFrom)    /* "module" Alias... */                                           \
  X(Alias)         /* "name" Name? */                                                \
  X(If)            /* test, body, else? */                                           \
  X(While)         /* test, body, else? */                                           \
  X(For)           /* target, iterable, body, else? */                               \
  X(With)          /* manager, target?, body */                                      \
  X(Try)           /* body, Handler, else? */                                        \
  X(Handler)       /* type?, Name?, body, next Handler? */                           \
  X(Finally)       /* body, cleanup */                                               \
  X(Function)      /* "name" Group of Parameter, body, Name, Group of decorators */  \
  X(Parameter)     /* "annotation" Name, default? */                                 \
  X(Class)         /* "name" Group of arguments, body, Name, Group of decorators */  \
  X(Match)         /* subject, Case */                                               \
  X(Case)          /* pattern, guard?, body, next Case? */                           \
  X(MatchValue)    /* value */                                                       \
  X(MatchAs)       /* pattern?, Name? */                                             \
  X(MatchOr)       /* patterns... */                                                 \
  X(MatchSequence) /* pattern or Starred MatchAs... */                               \
  X(MatchMapping)  /* Pair or DoubleStarred MatchAs... */                            \
  X(MatchClass)    /* class, pattern or Keyword... */

enum class Kind : std::uint8_t {
#define BRAZE_ENUMERATOR(kind) kind,
  BRAZE_SYNTAX_KINDS(BRAZE_ENUMERATOR)
#undef BRAZE_ENUMERATOR
};

struct Node;
using Nodes = std::vector<const Node*>;

struct Node {
  Kind kind = Kind::Pass;
  bool is_async = false;            ///< Function, For, With, Clause.
  std::uint8_t parameter_kind = 0;  ///< An `ir::source::Parameter::Kind`.
  int depth = 0;                    ///< Bounds the recursion that a walk from here needs.
  ir::SourceRange range;
  std::string_view text;
  Nodes children;

  [[nodiscard]] bool is(Kind expected) const { return kind == expected; }
  const Node& operator[](std::size_t child) const { return *children[child]; }
  [[nodiscard]] const Node* optional(std::size_t child) const { return children[child]; }
  [[nodiscard]] std::size_t size() const { return children.size(); }
};

/// Owns the nodes, and those of their texts that are not in the file.
struct Tree {
  const Node* root = nullptr;
  std::deque<Node> nodes;
  std::deque<std::string> texts;
};

std::string to_text(const Node& node);

}  // namespace braze::frontend::ast
