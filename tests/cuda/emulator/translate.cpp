#include "tests/cuda/emulator/translate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <vector>

namespace emulator {
namespace {

using std::string_view;
constexpr auto kNowhere = string_view::npos;

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

std::string without_line_comments(string_view text) {
  std::string result;
  for (std::size_t at; (at = text.find("//")) != kNowhere;) {
    result += text.substr(0, at);
    text.remove_prefix(std::min(text.find('\n', at), text.size()));
  }
  return result += text;
}

string_view last_word(string_view text) {
  while (!text.empty() && !is_in_word(text.back())) text.remove_suffix(1);
  std::size_t start = text.size();
  while (start > 0 && is_in_word(text[start - 1])) --start;
  return text.substr(start);
}

/// Where the first of `stops` is that no bracket encloses.
std::size_t find_outside_brackets(string_view text, string_view stops, std::size_t at = 0) {
  for (int depth = 0; at < text.size(); ++at) {
    if (depth == 0 && stops.find(text[at]) != kNowhere) break;
    depth += (text[at] == '(' || text[at] == '[') - (text[at] == ')' || text[at] == ']');
  }
  return at;
}

/// `a` and `b` of `float a[4], b`.
std::vector<string_view> declared_names(string_view declaration) {
  std::vector<string_view> names;
  for (std::size_t start = 0, end; start < declaration.size(); start = end + 1) {
    end = find_outside_brackets(declaration, ",", start);
    const string_view declarator = declaration.substr(start, end - start);
    // This comma parts the arguments of a template.
    if (std::ranges::count(declaration.substr(0, end), '<') >
            std::ranges::count(declaration.substr(0, end), '>') &&
        end < declaration.size()) {
      continue;
    }
    names.push_back(last_word(declarator.substr(0, declarator.find('['))));
  }
  return names;
}

bool remove_word(std::string& text, string_view word) {
  const std::size_t at = text.find(word);
  if (at != kNowhere) text.erase(at, word.size());
  return at != kNowhere;
}

/// A struct gives the variables the size and the alignment that they were declared with.
std::string shared_references(std::string declaration) {
  remove_word(declaration, "__shared__");
  remove_word(declaration, "static ");
  const bool is_dynamic = remove_word(declaration, "extern ");
  if (is_dynamic) declaration.replace(declaration.rfind("[]"), 2, "[1]");
  const std::vector<string_view> names = declared_names(declaration);
  std::string text = fmt::format("struct {}_layout {{ {}; }};", names.front(), declaration);
  if (is_dynamic) {
    return text + fmt::format(
                      " auto* const {0} = static_cast<{0}_layout*>("
                      "emulator::dynamic_shared(alignof({0}_layout)))->{0}",
                      names.front());
  }
  text += fmt::format(
      " static char {0}_place; auto* const {0}_memory = static_cast<{0}_layout*>("
      "emulator::static_shared(&{0}_place, sizeof({0}_layout), alignof({0}_layout)))",
      names.front());
  for (const string_view name : names) {
    text += fmt::format("; auto& {1} = {0}_memory->{1}", names.front(), name);
  }
  return text;
}

std::string with_shared_references(string_view text) {
  std::string result;
  for (std::size_t at; (at = text.find("__shared__")) != kNowhere;) {
    const std::size_t start = text.find_last_of(";{}\n", at) + 1;
    const std::size_t end = std::min(text.find(';', at), text.size());
    result += text.substr(0, start);
    result += shared_references(std::string(text.substr(start, end - start)));
    text.remove_prefix(end);
  }
  return result += text;
}

std::string entries(string_view text, string_view only) {
  std::string result;
  for (std::size_t at = 0; (at = text.find("__global__", at)) != kNowhere;) {
    std::size_t open = text.find('(', at);
    string_view bounds;
    if (open != kNowhere && last_word(text.substr(0, open)) == "__launch_bounds__") {
      const std::size_t close = find_outside_brackets(text, ")", open + 1);
      bounds = text.substr(open + 1, close - open - 1);
      open = text.find('(', close);
    }
    const string_view name = last_word(text.substr(0, open));
    at = open;
    if (!only.empty() && name != only) continue;
    result += fmt::format(
        "extern \"C\" [[gnu::externally_visible]] const emulator::Entry {0}_entry =\n"
        "    emulator::Signature<decltype({0})>::entry<{0}>({1});\n",
        name, bounds);
  }
  return result;
}

}  // namespace

std::string translate(string_view cuda, string_view only) {
  const std::string text = without_line_comments(cuda);
  return fmt::format("#include <ptx.h>\n#line 1 \"program.cu\"\n{}\n{}",
                     with_shared_references(text), entries(text, only));
}

}  // namespace emulator
