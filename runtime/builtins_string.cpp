// The methods of Python's `str`.

#include <algorithm>

#include "runtime/bind.h"
#include "runtime/compare.h"
#include "runtime/fail.h"
#include "runtime/format.h"
#include "runtime/format_spec.h"
#include "runtime/text.h"

namespace braze::runtime {
namespace {

using Str = std::string_view;
using Test = bool (*)(wchar_t);

enum class Side : std::uint8_t { Left, Right, Both };

// Letter case.

enum class Case : std::uint8_t { Lower, Upper, Title, Capitalized, Swapped, Folded };

constexpr wchar_t kSharpS = 0xdf;
constexpr wchar_t kDottedCapitalI = 0x130;
constexpr wchar_t kCapitalSigma = 0x3a3;

bool is_cased(wchar_t character) { return is_lower(character) || is_upper(character); }

std::wstring upper_form(wchar_t character) {
  if (character == kSharpS) return L"SS";
  if (is_lower(character) && to_upper(character) == character) {
    unsupported("changing the case of '{}'", encode(character));
  }
  return {to_upper(character)};
}

std::wstring lower_form(wchar_t character, bool ends_word) {
  if (character == kDottedCapitalI) return L"i\x307";
  if (character == kCapitalSigma && ends_word) return L"\x3c2";
  return {to_lower(character)};
}

template <Case kCase>
std::string change_case(Str text) {
  const std::wstring characters = decode(text);
  std::wstring result;
  for (std::size_t i = 0; i < characters.size(); ++i) {
    const wchar_t character = characters[i];
    const bool in_word = i > 0 && is_cased(characters[i - 1]);
    const bool is_initial =
        (kCase == Case::Title && !in_word) || (kCase == Case::Capitalized && i == 0);
    if (kCase == Case::Upper || (kCase == Case::Swapped && is_lower(character))) {
      result += upper_form(character);
    } else if (is_initial) {
      result += character == kSharpS ? L"Ss" : upper_form(character);
    } else if (kCase == Case::Folded) {
      for (const wchar_t capital : upper_form(character)) result += lower_form(capital, false);
    } else {
      result += lower_form(character, in_word && !is_cased(characters[i + 1]));
    }
  }
  return encode(result);
}

// Classes of characters.

bool is_ascii_digit(wchar_t character) { return character >= '0' && character <= '9'; }
bool is_alphanumeric(wchar_t character) { return is_alpha(character) || is_ascii_digit(character); }
bool is_in_identifier(wchar_t character) { return is_alphanumeric(character) || character == '_'; }

bool is_digit(wchar_t character) {
  // The C library does not know the digits of other scripts, but no early letter with case is one.
  if (character >= 0x80 && !(character < 0x2000 && is_cased(character))) {
    unsupported("asking whether '{}' is a digit", encode(character));
  }
  return is_ascii_digit(character);
}

template <Test kTest>
bool consists_of(Str text) {
  const std::wstring characters = decode(text);
  return !text.empty() && std::all_of(characters.begin(), characters.end(), kTest);
}

template <Test kWanted, Test kOther>
bool has_only_case(Str text) {
  const std::wstring characters = decode(text);
  return std::any_of(characters.begin(), characters.end(), kWanted) &&
         std::none_of(characters.begin(), characters.end(), kOther);
}

bool is_title(Str text) {
  bool in_word = false;
  bool has_word = false;
  for (const wchar_t character : decode(text)) {
    if (in_word ? is_upper(character) : is_lower(character)) return false;
    in_word = is_cased(character);
    has_word |= in_word;
  }
  return has_word;
}

bool is_identifier(Str text) {
  return consists_of<is_in_identifier>(text) && !is_ascii_digit(text[0]);
}
bool is_all_printable(Str text) { return text.empty() || consists_of<is_printable>(text); }
bool is_all_ascii(Str text) { return length_of(text) == std::ssize(text); }

// Searching.

/// The part of a text between two indices, if they leave even an empty one.
std::optional<Str> window_of(Str text, OptionalInt start, OptionalInt stop) {
  if (!start && !stop) return text;
  const std::int64_t length = length_of(text);
  const auto from_start = [&](std::int64_t i) { return i < 0 ? std::max(i, -length) + length : i; };
  const std::int64_t first = from_start(start.value_or(0));
  const std::int64_t last = std::min(from_start(stop.value_or(length)), length);
  if (first > last) return std::nullopt;
  return text.substr(0, offset_of(text, last)).substr(offset_of(text, first));
}

std::size_t search(Side side, Str text, Str part) {
  return side == Side::Left ? text.find(part) : text.rfind(part);
}

template <Side kSide>
std::int64_t find(Str text, Str part, OptionalInt start, OptionalInt stop) {
  const std::optional<Str> window = window_of(text, start, stop);
  const std::size_t found = window ? search(kSide, *window, part) : Str::npos;
  return found == Str::npos ? -1 : length_of({text.data(), window->data() + found});
}

template <Side kSide>
std::int64_t index_of(Str text, Str part, OptionalInt start, OptionalInt stop) {
  const std::int64_t found = find<kSide>(text, part, start, stop);
  if (found < 0) fail("ValueError", "substring not found");
  return found;
}

std::int64_t count(Str text, Str part, OptionalInt start, OptionalInt stop) {
  const std::optional<Str> window = window_of(text, start, stop);
  if (!window) return 0;
  if (part.empty()) return length_of(*window) + 1;
  std::int64_t total = 0;
  for (std::size_t at = 0; (at = window->find(part, at)) != Str::npos; at += part.size()) ++total;
  return total;
}

template <Side kSide>
bool has_affix(Str text, const Value& affixes, OptionalInt start, OptionalInt stop) {
  const std::optional<Str> window = window_of(text, start, stop);
  const auto matches = [&](const Value& value) {
    const Str affix = value.as_str();
    return window && (kSide == Side::Left ? window->starts_with(affix) : window->ends_with(affix));
  };
  if (!affixes.is(Value::Tag::Tuple)) return matches(affixes);
  return std::any_of(items_of(affixes).begin(), items_of(affixes).end(), matches);
}

std::string replace(Str text, Str old, Str replacement, OptionalInt most) {
  std::string result;
  // An empty str is found before each character and at the end.
  std::size_t from = 0;
  for (std::int64_t done = 0; done != most; ++done) {
    const std::size_t found = text.find(old, from);
    if (found == Str::npos) break;
    result.append(text.substr(0, found)).append(replacement);
    checked_length(std::ssize(result));
    text.remove_prefix(found + old.size());
    if (old.empty()) from = std::max<std::size_t>(offset_of(text, 1), 1);
  }
  return result.append(text);
}

// Cutting and joining.

template <Side kSide>
std::string strip(Str text, OptionalStr unwanted) {
  const std::wstring characters = decode(text);
  const std::wstring set = decode(unwanted.value_or(""));
  const auto goes = [&](wchar_t c) { return unwanted ? set.find(c) != set.npos : is_space(c); };
  std::wstring_view rest = characters;
  while (kSide != Side::Right && !rest.empty() && goes(rest.front())) rest.remove_prefix(1);
  while (kSide != Side::Left && !rest.empty() && goes(rest.back())) rest.remove_suffix(1);
  return encode(rest);
}

std::string remove_prefix(Str text, Str prefix) {
  return std::string(text.substr(text.starts_with(prefix) ? prefix.size() : 0));
}

std::string remove_suffix(Str text, Str suffix) {
  return std::string(text.substr(0, text.size() - (text.ends_with(suffix) ? suffix.size() : 0)));
}

std::vector<std::wstring> split_at_spaces(const std::wstring& text, OptionalInt most) {
  std::vector<std::wstring> parts;
  for (auto end = text.begin();;) {
    const auto begin = std::find_if_not(end, text.end(), is_space);
    if (begin == text.end()) return parts;
    end = std::ssize(parts) == most ? text.end() : std::find_if(begin, text.end(), is_space);
    parts.emplace_back(begin, end);
  }
}

std::vector<std::wstring> split_at(const std::wstring& text, const std::wstring& separator,
                                   OptionalInt most) {
  if (separator.empty()) fail("ValueError", "empty separator");
  std::vector<std::wstring> parts;
  for (std::size_t begin = 0;;) {
    const std::size_t end = std::ssize(parts) == most ? Str::npos : text.find(separator, begin);
    parts.push_back(text.substr(begin, end - begin));
    if (end == Str::npos) return parts;
    begin = end + separator.size();
  }
}

template <Side kSide>
List split(Str text, OptionalStr separator, OptionalInt most) {
  // Splitting from the right is splitting the mirror image.
  const auto oriented = [](auto sequence) {
    if (kSide == Side::Right) std::reverse(sequence.begin(), sequence.end());
    return sequence;
  };
  const std::wstring characters = oriented(decode(text));
  List parts;
  for (const std::wstring& part : separator
                                      ? split_at(characters, oriented(decode(*separator)), most)
                                      : split_at_spaces(characters, most)) {
    parts.emplace_back(encode(oriented(part)));
  }
  return oriented(std::move(parts));
}

List split_lines(Str text, std::optional<bool> keep_ends) {
  const std::wstring characters = decode(text);
  List lines;
  for (std::wstring_view rest = characters; !rest.empty();) {
    const std::size_t end =
        std::min(rest.find_first_of(L"\n\r\v\f\x1c\x1d\x1e\x85\x2028\x2029"), rest.size());
    const std::size_t next = std::min(end + (rest.substr(end, 2) == L"\r\n" ? 2 : 1), rest.size());
    lines.emplace_back(encode(rest.substr(0, keep_ends == true ? next : end)));
    rest.remove_prefix(next);
  }
  return lines;
}

template <Side kSide>
Tuple partition(Str text, Str separator) {
  if (separator.empty()) fail("ValueError", "empty separator");
  std::size_t found = search(kSide, text, separator);
  if (found == Str::npos) {
    found = kSide == Side::Left ? text.size() : 0;
    separator = "";
  }
  return {{std::string(text.substr(0, found)), std::string(separator),
           std::string(text.substr(found + separator.size()))}};
}

std::string join(Str separator, const Value& sequence) {
  const List& parts = items_of(sequence);
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].is(Value::Tag::Str)) {
      fail("TypeError", "sequence item {}: expected str instance, {} found", i,
           type_name(parts[i]));
    }
    text.append(i > 0 ? separator : "").append(parts[i].as_str());
    checked_length(std::ssize(text));
  }
  return text;
}

// Layout.

/// `kSide` is where the fill goes.
template <Side kSide>
std::string justify(Str text, std::int64_t width, OptionalStr given_fill) {
  const Str fill = given_fill.value_or(" ");
  if (length_of(fill) != 1) {
    fail("TypeError", "The fill character must be exactly one character long");
  }
  const std::int64_t missing = std::max(width, length_of(text)) - length_of(text);
  const std::int64_t half = missing / 2 + (missing & width & 1);
  const std::int64_t before = kSide == Side::Both ? half : kSide == Side::Left ? missing : 0;
  return repeat(fill, before).append(text) + repeat(fill, missing - before);
}

std::string fill_zeros(Str text, std::int64_t width) {
  const std::size_t after_sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  const std::int64_t missing = std::max(width, length_of(text)) - length_of(text);
  return std::string(text).insert(after_sign, repeat("0", missing));
}

std::string expand_tabs(Str text, OptionalInt given_size) {
  const std::int64_t size = given_size.value_or(8);
  std::wstring result;
  std::size_t line_start = 0;
  for (const wchar_t character : decode(text)) {
    if (character != '\t') {
      result += character;
    } else if (size > 0) {
      result.append(checked_length(size - (result.size() - line_start) % size), ' ');
    }
    if (character == '\n' || character == '\r') line_start = result.size();
  }
  return encode(result);
}

std::string format(Str pattern, const Value& positional, const Value& named) {
  return format_braces(pattern, items_of(positional), named.as_dict());
}

std::int64_t code_of(Str text) {
  if (length_of(text) != 1) {
    fail("TypeError", "ord() expected a character, but string of length {} found", length_of(text));
  }
  return decode(text).front();
}

List characters(std::string_view text) {
  List each;
  for (const wchar_t character : decode(text)) each.emplace_back(encode(character));
  return each;
}

// An archive's code counts bytes. It works on a str with a character for each, where those beyond
// ASCII lie in a block for private use, and so have no case and no class.

constexpr wchar_t kByteBlock = 0xf700;

std::string spread_bytes(Str text) {
  std::wstring characters;
  for (const unsigned char byte : text) characters += byte < 0x80 ? byte : kByteBlock + byte;
  return encode(characters);
}

std::string gather_bytes(Str text) {
  const std::wstring characters = decode(text);
  return {characters.begin(), characters.end()};
}

constexpr Builtin kTable[] = {
    builtin<spread_bytes>("str.spread_bytes", Effect::None),
    builtin<gather_bytes>("str.gather_bytes", Effect::None),
    builtin<code_of>("ord", Effect::Raises),
    builtin<character_numbered>("chr", Effect::Raises),
    builtin<change_case<Case::Lower>>("str.lower", Effect::None),
    builtin<change_case<Case::Upper>>("str.upper", Effect::None),
    builtin<change_case<Case::Title>>("str.title", Effect::None),
    builtin<change_case<Case::Capitalized>>("str.capitalize", Effect::None),
    builtin<change_case<Case::Swapped>>("str.swapcase", Effect::None),
    builtin<change_case<Case::Folded>>("str.casefold", Effect::None),
    builtin<consists_of<is_digit>>("str.isdigit", Effect::None),
    builtin<consists_of<is_digit>>("str.isdecimal", Effect::None),
    builtin<consists_of<is_digit>>("str.isnumeric", Effect::None),
    builtin<consists_of<is_alpha>>("str.isalpha", Effect::None),
    builtin<consists_of<is_alphanumeric>>("str.isalnum", Effect::None),
    builtin<consists_of<is_space>>("str.isspace", Effect::None),
    builtin<has_only_case<is_lower, is_upper>>("str.islower", Effect::None),
    builtin<has_only_case<is_upper, is_lower>>("str.isupper", Effect::None),
    builtin<is_title>("str.istitle", Effect::None),
    builtin<is_identifier>("str.isidentifier", Effect::None),
    builtin<is_all_printable>("str.isprintable", Effect::None),
    builtin<is_all_ascii>("str.isascii", Effect::None),
    builtin<find<Side::Left>>("str.find", Effect::None),
    builtin<find<Side::Right>>("str.rfind", Effect::None),
    builtin<index_of<Side::Left>>("str.index", Effect::Raises),
    builtin<index_of<Side::Right>>("str.rindex", Effect::Raises),
    builtin<count>("str.count", Effect::None),
    builtin<has_affix<Side::Left>>("str.startswith", Effect::None),
    builtin<has_affix<Side::Right>>("str.endswith", Effect::None),
    builtin<replace>("str.replace", Effect::None),
    builtin<strip<Side::Both>>("str.strip", Effect::None),
    builtin<strip<Side::Left>>("str.lstrip", Effect::None),
    builtin<strip<Side::Right>>("str.rstrip", Effect::None),
    builtin<remove_prefix>("str.removeprefix", Effect::None),
    builtin<remove_suffix>("str.removesuffix", Effect::None),
    // These make a list, so two calls are never one.
    builtin<split<Side::Left>>("str.split", Effect::Writes),
    builtin<split<Side::Right>>("str.rsplit", Effect::Writes),
    builtin<characters>("str.characters", Effect::Reads),
    builtin<split_lines>("str.splitlines", Effect::Reads),
    builtin<partition<Side::Left>>("str.partition", Effect::Raises),
    builtin<partition<Side::Right>>("str.rpartition", Effect::Raises),
    builtin<join>("str.join", Effect::Raises),
    builtin<justify<Side::Both>>("str.center", Effect::Raises),
    builtin<justify<Side::Right>>("str.ljust", Effect::Raises),
    builtin<justify<Side::Left>>("str.rjust", Effect::Raises),
    builtin<fill_zeros>("str.zfill", Effect::None),
    builtin<expand_tabs>("str.expandtabs", Effect::None),
    builtin<format>("str.format", Effect::Raises),
};

}  // namespace

std::span<const Builtin> string_builtins() { return kTable; }

}  // namespace braze::runtime
