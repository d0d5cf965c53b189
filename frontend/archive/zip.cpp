#include "frontend/archive/zip.h"

#include <llvm/Support/MemoryBuffer.h>
#include <minizip/unzip.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include "runtime/fail.h"
#include "runtime/file_pages.h"

namespace braze::archive {
namespace {

/// Deflate cannot do better, so a larger size is a lie that would cost memory.
constexpr std::uint64_t kBestCompression = 1032;
/// All records together may be this much, and this many times the file. Weights hardly compress.
constexpr std::uint64_t kMostUnpacked = std::uint64_t{1} << 30;
constexpr std::uint64_t kMostGrowth = 20;
constexpr std::string_view kCannotRead = "cannot read ";

}  // namespace

Zip::Zip(std::filesystem::path path, Contents expected) : path_(std::move(path)) {
  auto mapped = llvm::WritableMemoryBuffer::getFile(path_.string());
  if (!mapped) reject(mapped.getError().message());
  const std::shared_ptr<llvm::WritableMemoryBuffer> buffer = std::move(*mapped);
  size_ = buffer->getBufferSize();
  bytes_ = runtime::note_mapped_file({buffer, buffer->getBufferStart()}, size_);
  start(expected);
}

Zip::Zip(std::filesystem::path name, std::string_view bytes, Contents expected)
    : path_(std::move(name)), size_(bytes.size()) {
  const std::shared_ptr<Storage> copy = Storage::allocate(size_);
  std::memcpy(copy->data(), bytes.data(), size_);
  bytes_ = {copy, reinterpret_cast<char*>(copy->data())};
  start(expected);
}

void Zip::start(Contents expected) {
  zlib_filefunc64_def functions{};
  fill_fopen64_filefunc(&functions);
  functions.zopen64_file = [](void*, const void* self, int) -> void* {
    const auto& zip = *static_cast<const Zip*>(self);
    return fmemopen(zip.bytes_.get(), zip.size_, "rb");
  };
  unzFile reader = unzOpen2_64(this, &functions);
  if (reader == nullptr) {
    reject(size_ < 2 || std::string_view(bytes_.get(), 2) == "PK"
               ? "it starts as a zip file, but lacks the directory at its end, as after a download "
                 "that was cut short; fetch it again"
               : "it is not a zip file, as PyTorch writes them");
  }
  reader_ = {reader, unzClose};
  read_directory();
  require(expected);
  if (has("byteorder") && read("byteorder") == "big") {
    unsupported("{}: a file from a big-endian machine", path_.string());
  }
}

void Zip::read_directory() {
  std::vector<char> buffer(std::numeric_limits<std::uint16_t>::max());
  std::string folder;
  std::uint64_t unpacked = 0;
  for (int status = unzGoToFirstFile(reader_.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(reader_.get())) {
    unz_file_info64 info{};
    unz64_file_pos place{};
    if (status != UNZ_OK ||
        unzGetCurrentFileInfo64(reader_.get(), &info, buffer.data(), buffer.size(), nullptr, 0,
                                nullptr, 0) != UNZ_OK ||
        unzGetFilePos64(reader_.get(), &place) != UNZ_OK) {
      reject("its zip directory is damaged");
    }
    const std::string_view name(buffer.data(), info.size_filename);
    if (name.ends_with('/')) continue;
    if (records_.empty()) folder = name.substr(0, name.find('/') + 1);
    if (!name.starts_with(folder)) continue;
    const bool is_stored = info.compression_method == 0;
    if (info.uncompressed_size > size_ * (is_stored ? 1 : kBestCompression)) {
      reject(fmt::format("its record '{}' has an impossible size", name));
    }
    unpacked += info.uncompressed_size;
    if (unpacked > kMostUnpacked + kMostGrowth * size_) {
      reject(fmt::format("unpacked, it passes the limit of {} GiB and {} times its own size",
                         kMostUnpacked >> 30, kMostGrowth));
    }
    // `set_crc32_options(False)` has PyTorch write zeros for checksums.
    records_[std::string(name.substr(folder.size()))] = {info.uncompressed_size, is_stored,
                                                         info.crc != 0, place.pos_in_zip_directory,
                                                         place.num_of_file};
  }
}

void Zip::require(Contents expected) const {
  const auto has_any = [&](std::string_view ending) {
    return std::ranges::any_of(records_,
                               [&](const auto& record) { return record.first.ends_with(ending); });
  };
  if (has("archive_format") || has_any("serialized_exported_program.json")) {
    reject(
        "it is a package from torch.export, which Braze does not read; give it the model's "
        "Python source, or save the model with torch.jit.save");
  }
  if (has(".data/extern_modules")) {
    reject(
        "it is a torch.package; give Braze the model's Python source, or save the model with "
        "torch.jit.save");
  }
  if (has("model.json")) {
    reject(
        "it is an archive from PyTorch 1.2 or earlier; load it with PyTorch 1.13 and save it "
        "again");
  }
  if (!has("data.pkl")) {
    reject(has_any(".npy") ? "it is a NumPy .npz file, not one from PyTorch"
                           : "it is a zip file, but not one from torch.jit.save or torch.save; if "
                             "the model lies inside it, unpack it first");
  }
  if (has("constants.pkl") == (expected == Contents::Archive)) return;
  reject(expected == Contents::Archive
             ? "it is a checkpoint from torch.save, which holds no code; give the model's Python "
               "source as the program, and this file as --weights"
             : "it is an archive from torch.jit.save, which holds its code too; give it as the "
               "program");
}

const Zip::Record& Zip::open(const std::string& name) const {
  const auto found = records_.find(name);
  if (found == records_.end()) reject(fmt::format("its record '{}' is missing", name));
  const unz64_file_pos place{found->second.position, found->second.number};
  if (unzGoToFilePos64(reader_.get(), &place) != UNZ_OK ||
      unzOpenCurrentFile(reader_.get()) != UNZ_OK) {
    reject(fmt::format("its record '{}' is damaged", name));
  }
  return found->second;
}

/// Reads the record that is open.
void Zip::extract(const std::string& name, void* destination) const {
  constexpr std::uint64_t kMostAtOnce = 1 << 30;
  const Record& record = records_.at(name);
  for (std::uint64_t done = 0; done < record.size;) {
    const int count = unzReadCurrentFile(reader_.get(), static_cast<char*>(destination) + done,
                                         std::min(record.size - done, kMostAtOnce));
    if (count <= 0) reject(fmt::format("its record '{}' is damaged", name));
    done += count;
  }
  if (unzCloseCurrentFile(reader_.get()) != UNZ_OK && record.has_checksum) {
    reject(fmt::format("its record '{}' is damaged: the checksum is wrong", name));
  }
}

std::string Zip::read(const std::string& name) const {
  std::string bytes(open(name).size, '\0');
  extract(name, bytes.data());
  return bytes;
}

std::shared_ptr<Storage> Zip::map(const std::string& name, std::size_t alignment) const {
  const Record& record = open(name);
  const std::uint64_t offset = unzGetCurrentFileZStreamPos64(reader_.get());
  if (record.is_stored && record.size > 0 && offset % alignment == 0 &&
      offset <= size_ - record.size) {
    return Storage::wrap(bytes_.get() + offset, record.size, bytes_);
  }
  std::shared_ptr<Storage> storage = Storage::allocate(record.size);
  extract(name, storage->data());
  return storage;
}

void Zip::blame(Error& error, const std::string& name) const {
  if (error.message.starts_with(kCannotRead)) return;
  error.type.clear();
  error.message = fmt::format("{}{}: in {}: {}", kCannotRead, path_.string(), name, error.message);
}

void Zip::reject(std::string_view cause) const {
  fail("", "{}{}: {}", kCannotRead, path_.string(), cause);
}

}  // namespace braze::archive
