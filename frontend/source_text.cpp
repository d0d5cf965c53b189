#include "frontend/source_text.h"

#include <fmt/core.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace braze::frontend {
namespace {

const llvm::UTF8* as_utf8(const char* text) { return reinterpret_cast<const llvm::UTF8*>(text); }

void normalise_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t i = kept; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

/// Shows the line only as far as the offending byte, which cannot be printed.
[[noreturn]] void reject_byte(ir::SourceFile& file, std::size_t offset, const char* why) {
  const auto byte = static_cast<unsigned char>(file.text[offset]);
  file.text.resize(offset);
  file.text += '\n';
  const auto at = static_cast<std::uint32_t>(offset);
  syntax_error({&file, at, at}, fmt::format("{} (byte 0x{:02x})", why, byte));
}

bool is_never_in_identifier(char32_t code) {
  constexpr std::array<std::pair<char32_t, char32_t>, 16> kRanges{{{0x80, 0xA9},
                                                                   {0xAB, 0xB4},
                                                                   {0xB6, 0xB6},
                                                                   {0xB8, 0xB9},
                                                                   {0xBB, 0xBF},
                                                                   {0xD7, 0xD7},
                                                                   {0xF7, 0xF7},
                                                                   {0x2000, 0x203E},
                                                                   {0x2055, 0x2070},
                                                                   {0x20A0, 0x20CF},
                                                                   {0x2190, 0x2BFF},
                                                                   {0x3000, 0x3004},
                                                                   {0x3008, 0x3020},
                                                                   {0xFEFF, 0xFF0F},
                                                                   {0xFF1A, 0xFF20},
                                                                   {0x1F000, 0x1FAFF}}};
  return std::any_of(kRanges.begin(), kRanges.end(),
                     [&](auto range) { return range.first <= code && code <= range.second; });
}

/// Takes the digits of an octal or hexadecimal escape from the front of `rest`.
unsigned take_code(std::string_view& rest, const ir::SourceRange& range) {
  const std::size_t letter = std::string_view("xuU").find(rest.front());
  const bool is_hex = letter != std::string_view::npos;
  if (is_hex) rest.remove_prefix(1);
  const std::size_t digits = is_hex ? std::size_t{2} << letter : 3;
  unsigned code = 0;
  const char* limit = rest.data() + std::min(digits, rest.size());
  const std::size_t taken =
      std::from_chars(rest.data(), limit, code, is_hex ? 16 : 8).ptr - rest.data();
  if (is_hex && taken != digits) {
    syntax_error(range, fmt::format("truncated escape: expected {} hexadecimal digits", digits));
  }
  constexpr unsigned kLastCodePoint = 0x10FFFF;
  if (code > kLastCodePoint) syntax_error(range, "illegal Unicode character in an escape");
  rest.remove_prefix(taken);
  return code;
}

}  // namespace

void syntax_error(const ir::SourceRange& range, std::string message, const char* type) {
  throw Error(Error::Kind::Program, type, std::move(message), {ir::place_of(range)});
}

ir::SourceFile decode_source(std::string name, std::string bytes) {
  if (bytes.size() > kMostSourceBytes) {
    throw Error(Error::Kind::Program, "SyntaxError",
                fmt::format("the source passes the limit of {} MiB", kMostSourceBytes >> 20),
                {{.file = std::move(name)}});
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  normalise_line_ends(bytes);
  if (!bytes.ends_with('\n')) bytes += '\n';
  ir::SourceFile file{std::move(name), std::move(bytes)};

  const llvm::UTF8* begin = as_utf8(file.text.data());
  const std::size_t size = std::min(file.text.find('\0'), file.text.size());
  const llvm::UTF8* stop =
      std::find_if(begin, begin + size, [](llvm::UTF8 byte) { return byte >= 0x80; });
  if (llvm::isLegalUTF8String(&stop, begin + size) == 0) {
    reject_byte(file, stop - begin, "source code must be valid UTF-8");
  }
  if (size < file.text.size()) reject_byte(file, size, "source code cannot contain null bytes");
  return file;
}

void check_identifier(const ir::SourceRange& range) {
  const std::string_view text = text_of(range);
  const llvm::UTF8* next = as_utf8(text.data());
  const llvm::UTF8* end = next + text.size();
  while (next < end) {
    llvm::UTF32 code = 0;
    llvm::convertUTF8Sequence(&next, end, &code, llvm::strictConversion);
    if (is_never_in_identifier(code)) {
      syntax_error(range, fmt::format("invalid character U+{:04X}", code));
    }
  }
}

std::optional<std::string> unescape(const ir::SourceRange& range) {
  constexpr std::string_view kLetters = "\\'\"abfnrtv";
  constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  std::string value;
  for (std::string_view rest = text_of(range);;) {
    const std::size_t slash = rest.find('\\');
    if (slash == std::string_view::npos || slash + 1 == rest.size()) return value.append(rest);
    value += rest.substr(0, slash);
    rest.remove_prefix(slash + 1);
    const char letter = rest.front();
    if (const std::size_t known = kLetters.find(letter); known != std::string_view::npos) {
      value += kMeanings[known];
      rest.remove_prefix(1);
    } else if (letter == '\n') {
      rest.remove_prefix(1);
    } else if (letter == 'N') {
      return std::nullopt;
    } else if (std::string_view("01234567xuU").find(letter) != std::string_view::npos) {
      std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes{};
      char* end = bytes.data();
      if (!llvm::ConvertCodePointToUTF8(take_code(rest, range), end)) return std::nullopt;
      value.append(bytes.data(), end);
    } else {
      value += '\\';
    }
  }
}

}  // namespace braze::frontend
