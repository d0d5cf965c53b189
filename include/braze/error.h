#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

namespace braze {

/// A stretch of one line of source, with all that is needed to show it.
struct Place {
  std::string file;
  int line = 0;      ///< From 1.
  int column = 0;    ///< From 1, in characters.
  int width = 1;     ///< Characters to underline.
  std::string text;  ///< The whole line.
  std::string
      note;  ///< For a caller's place: what it called, such as "in 'blocks.2', called here".
};

/// A fault in the program or its data, or a valid program that Braze does not support.
class Error : public std::exception {
 public:
  enum class Kind : std::uint8_t { Program, Unsupported };

  /// `type` names the Python exception, such as "ValueError", and may be empty.
  Error(Kind kind, std::string type, std::string message, std::vector<Place> places = {});

  /// `FILE:LINE:COLUMN: error: TYPE: MESSAGE`, the line and a caret, then a note for each caller.
  [[nodiscard]] std::string render(bool colour = false) const;
  [[nodiscard]] const char* what() const noexcept override { return message.c_str(); }

  Kind kind;
  std::string type;
  std::string message;
  std::vector<Place> places;  ///< The innermost line of the user's source, then its callers.
};

}  // namespace braze
