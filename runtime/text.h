#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// Strs are UTF-8, and Python counts their characters. A `wchar_t` holds any character.
namespace braze::runtime {

std::wstring decode(std::string_view text);
std::string encode(std::wstring_view characters);
inline std::string encode(wchar_t character) { return encode({&character, 1}); }

/// In characters.
std::int64_t length_of(std::string_view text);
/// The byte at which character `index` starts, or the end.
std::size_t offset_of(std::string_view text, std::int64_t index);
std::string repeat(std::string_view text, std::int64_t count);

// Beyond ASCII, these follow the C library's Unicode tables.
bool is_alpha(wchar_t character);
bool is_lower(wchar_t character);
bool is_upper(wchar_t character);
bool is_space(wchar_t character);
bool is_printable(wchar_t character);
wchar_t to_lower(wchar_t character);
wchar_t to_upper(wchar_t character);

/// Such as `\xe9` or `\u20ac`.
std::string escape(wchar_t character);

}  // namespace braze::runtime
