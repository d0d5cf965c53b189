#include "runtime/text.h"

#include <locale.h>
#include <wctype.h>

#include <algorithm>
#include <climits>
#include <cwchar>

#include "runtime/bind.h"
#include "runtime/fail.h"

namespace braze::runtime {
namespace {

constexpr bool is_ascii(wchar_t character) { return (character & ~0x7f) == 0; }
constexpr bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

locale_t utf8_locale() {
  static const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (!locale) fail("RuntimeError", "text needs the C.UTF-8 locale, which is not installed");
  return locale;
}

/// Makes this thread's conversions use UTF-8, whatever locale the host has chosen.
class Utf8Scope {
 public:
  Utf8Scope() : previous_(uselocale(utf8_locale())) {}
  Utf8Scope(const Utf8Scope&) = delete;
  Utf8Scope& operator=(const Utf8Scope&) = delete;
  ~Utf8Scope() { uselocale(previous_); }

 private:
  locale_t previous_;
};

}  // namespace

std::wstring decode(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), is_ascii)) return {text.begin(), text.end()};
  const Utf8Scope scope;
  std::wstring characters;
  for (std::mbstate_t state{}; !text.empty();) {
    wchar_t character = 0;
    const std::size_t bytes = std::mbrtowc(&character, text.data(), text.size(), &state);
    if (bytes > text.size()) fail("UnicodeDecodeError", "a str is not valid UTF-8");
    characters += character;
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return characters;
}

std::string encode(std::wstring_view characters) {
  if (std::all_of(characters.begin(), characters.end(), is_ascii)) {
    return {characters.begin(), characters.end()};
  }
  const Utf8Scope scope;
  std::string text;
  std::mbstate_t state{};
  for (const wchar_t character : characters) {
    char bytes[MB_LEN_MAX];
    const std::size_t count = std::wcrtomb(bytes, character, &state);
    if (count > MB_LEN_MAX) unsupported("the surrogate {} in a str", escape(character));
    text.append(bytes, count);
  }
  return text;
}

std::int64_t length_of(std::string_view text) {
  return std::count_if(text.begin(), text.end(), starts_character);
}

std::size_t offset_of(std::string_view text, std::int64_t index) {
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    if (starts_character(text[offset]) && index-- == 0) return offset;
  }
  return text.size();
}

std::string repeat(std::string_view text, std::int64_t count) {
  const std::size_t bytes = checked_length(count, text.size());
  std::string result;
  result.reserve(bytes);
  while (result.size() < bytes) result += text;
  return result;
}

bool is_alpha(wchar_t character) { return iswalpha_l(character, utf8_locale()); }
bool is_lower(wchar_t character) { return iswlower_l(character, utf8_locale()); }
bool is_upper(wchar_t character) { return iswupper_l(character, utf8_locale()); }
wchar_t to_lower(wchar_t character) { return towlower_l(character, utf8_locale()); }
wchar_t to_upper(wchar_t character) { return towupper_l(character, utf8_locale()); }

bool is_space(wchar_t character) {
  // C leaves out the separators and the spaces that do not break.
  constexpr std::wstring_view kAlsoSpaces = L"\x1c\x1d\x1e\x1f\x85\xa0\x2007\x202f";
  return iswspace_l(character, utf8_locale()) || kAlsoSpaces.find(character) != kAlsoSpaces.npos;
}

bool is_printable(wchar_t character) {
  if (is_ascii(character)) return character >= ' ' && character != 0x7f;
  // C counts marks that only steer the layout, and characters for private use.
  constexpr wchar_t kInvisible[][2] = {{0xad, 0xad},     {0x200b, 0x200f},   {0x202a, 0x202e},
                                       {0x2060, 0x206f}, {0xe000, 0xf8ff},   {0xfeff, 0xfeff},
                                       {0xfff9, 0xfffb}, {0xe0001, 0xe007f}, {0xf0000, 0x10ffff}};
  for (const auto& [first, last] : kInvisible) {
    if (character >= first && character <= last) return false;
  }
  return iswprint_l(character, utf8_locale()) && !is_space(character);
}

std::string escape(wchar_t character) {
  const auto code = static_cast<std::uint32_t>(character);
  if (code < 0x100) return fmt::format("\\x{:02x}", code);
  return code < 0x10000 ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
}

}  // namespace braze::runtime
