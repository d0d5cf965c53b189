#pragma once

#include <filesystem>
#include <string>

namespace braze::api {

/// The NAME of libNAME.so, made into an identifier of C.
inline std::string library_name(const std::filesystem::path& path) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::string name = path.stem();
  if (name.size() > 3 && name.starts_with("lib")) name.erase(0, 3);
  for (char& c : name) {
    if (!is_digit(c) && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z')) c = '_';
  }
  return name.empty() || is_digit(name[0]) ? "_" + name : name;
}

}  // namespace braze::api
