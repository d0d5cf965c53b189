#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace braze::api {

/// Bytes by key, in a folder that any threads and processes of one user may share. A read gives
/// exactly what this build of Braze wrote in the same scope, or nothing. Nothing here reports a
/// failure: it only costs the time to make the entry again.
class DiskCache {
 public:
  static constexpr std::uint64_t kDefaultLimit = 256 << 20;

  /// Keeps nothing if `folder` is empty. Before it grows past `limit` bytes, the entries that have
  /// gone unused for longest are dropped.
  DiskCache(const std::filesystem::path& folder, std::string_view scope,
            std::uint64_t limit = kDefaultLimit);

  [[nodiscard]] bool is_on() const { return !folder_.empty(); }
  [[nodiscard]] std::optional<std::string> read(std::string_view key) const;
  void write(std::string_view key, std::string_view bytes) const;

 private:
  [[nodiscard]] std::string path_of(std::string_view stem) const;
  /// False if there can be none.
  [[nodiscard]] bool make_room(std::uint64_t bytes) const;

  std::filesystem::path folder_;
  std::string scope_;
  std::uint64_t limit_;
};

/// A cryptographic hash of two texts, in hexadecimal.
std::string digest_of(std::string_view first, std::string_view second);

}  // namespace braze::api
