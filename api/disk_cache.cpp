#include "api/disk_cache.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <vector>

#include "api/build_id.h"
#include "runtime/on_exit.h"

namespace braze::api {
namespace {

namespace fs = llvm::sys::fs;

constexpr std::size_t kDigestBytes = 16;
constexpr std::size_t kDigestLength = 2 * kDigestBytes;
constexpr std::uint64_t kBlockBytes = 4096;
/// No file of another name is ever removed, as the folder may hold the user's own.
constexpr const char* kExtension = ".braze-cache";
/// Has a byte for each block written since the folder was last measured, which is slow.
constexpr const char* kTally = "braze-cache.tally";

std::uint64_t blocks_of(std::uint64_t bytes) { return llvm::divideCeil(bytes, kBlockBytes); }

/// Entries are run as code, so nobody else may have had a hand in them.
bool is_private(const fs::file_status& status) {
  return status.getUser() == geteuid() &&
         (status.permissions() & (fs::group_write | fs::others_write)) == 0;
}

bool is_private_folder(const std::filesystem::path& folder) {
  fs::file_status status;
  return !fs::status(folder.native(), status) && fs::is_directory(status) && is_private(status);
}

bool write_file(const std::string& path, fs::CreationDisposition creation, fs::OpenFlags flags,
                std::string_view bytes) {
  int file = -1;
  if (fs::openFileForWrite(path, file, creation, flags, fs::owner_read | fs::owner_write)) {
    return false;
  }
  llvm::raw_fd_ostream stream(file, /*shouldClose=*/true);
  stream << bytes;
  stream.close();
  const bool is_written = !stream.has_error();
  stream.clear_error();  // Or else its destructor ends the process.
  return is_written;
}

/// What a killed writer left behind ages like any entry.
void drop_oldest(const std::filesystem::path& folder, std::uint64_t blocks_to_keep) {
  struct File {
    std::string path;
    llvm::sys::TimePoint<> used;
    std::uint64_t blocks;
  };
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder.native(), error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->path().ends_with(kExtension)) continue;
    if (const auto status = entry->status()) {
      files.push_back(
          {entry->path(), status->getLastModificationTime(), blocks_of(status->getSize())});
    }
  }
  std::ranges::sort(files, std::greater(), &File::used);
  std::uint64_t blocks = 0;
  for (const File& file : files) {
    blocks += file.blocks;
    if (blocks > blocks_to_keep) std::filesystem::remove(file.path, error);
  }
}

}  // namespace

std::string digest_of(std::string_view first, std::string_view second) {
  llvm::BLAKE3 hash;
  hash.update(fmt::format("{} ", first.size()));
  hash.update(first);
  hash.update(second);
  return llvm::toHex(hash.final<kDigestBytes>(), /*LowerCase=*/true);
}

DiskCache::DiskCache(const std::filesystem::path& folder, std::string_view scope,
                     std::uint64_t limit)
    : limit_(limit) {
  if (folder.empty()) return;
  const std::string build = build_id();
  if (build.empty()) return;
  scope_ = digest_of(build, scope);
  std::error_code error;
  folder_ = absolute(folder, error);
}

std::string DiskCache::path_of(std::string_view stem) const {
  return (folder_ / stem).native() + kExtension;
}

std::optional<std::string> DiskCache::read(std::string_view key) const {
  if (!is_on() || !is_private_folder(folder_)) return {};
  const std::string name = digest_of(scope_, key);
  const std::string path = path_of(name);
  int file = -1;
  if (fs::openFileForRead(path, file)) return {};
  const OnExit close_it([file] { close(file); });
  fs::file_status status;
  if (fs::status(file, status) || !is_private(status) || status.getSize() > limit_) return {};
  // Volatile, so not mapped: a mapped file that shrinks raises a signal.
  const auto contents = llvm::MemoryBuffer::getOpenFile(
      file, path, status.getSize(), /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  if (!contents) return {};
  const llvm::StringRef entry = (*contents)->getBuffer();
  const llvm::StringRef bytes = entry.substr(kDigestLength);
  if (entry.take_front(kDigestLength) != digest_of(name, bytes)) return {};
  std::ignore = fs::setLastAccessAndModificationTime(file, std::chrono::system_clock::now());
  return bytes.str();
}

void DiskCache::write(std::string_view key, std::string_view bytes) const {
  if (!is_on()) return;
  std::ignore = fs::create_directories(folder_.native(), /*IgnoreExisting=*/true, fs::owner_all);
  if (!is_private_folder(folder_) || !make_room(kDigestLength + bytes.size())) return;
  const std::string name = digest_of(scope_, key);
  // Not LLVM's TempFile, which would take over the host's signals.
  const std::string draft = path_of(fmt::format("{}-{:x}", name, std::random_device()()));
  // Nothing is synced: the checksum finds what a loss of power leaves.
  if (!write_file(draft, fs::CD_CreateNew, fs::OF_None, digest_of(name, bytes).append(bytes)) ||
      fs::rename(draft, path_of(name))) {
    std::ignore = fs::remove(draft);
  }
}

bool DiskCache::make_room(std::uint64_t bytes) const {
  const std::uint64_t blocks = blocks_of(bytes);
  const std::uint64_t most_blocks = limit_ / kBlockBytes;
  const std::uint64_t most_growth = most_blocks / 8;
  if (blocks > most_growth) return false;
  const std::string tally = folder_ / kTally;
  const auto count_them = [&] {
    return write_file(tally, fs::CD_OpenAlways, fs::OF_Append, std::string(blocks, '.'));
  };
  std::uint64_t growth = 0;
  if (!count_them() || fs::file_size(tally, growth)) return false;
  if (growth <= most_growth) return true;
  std::ignore = fs::remove(tally);
  drop_oldest(folder_, most_blocks - most_growth);
  return count_them();
}

}  // namespace braze::api
