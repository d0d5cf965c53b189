#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "braze/error.h"
#include "braze/tensor.h"

namespace braze::archive {

/// A zip file as PyTorch writes them: all its records lie in one folder, whose name is left out
/// here.
class Zip {
 public:
  enum class Contents : std::uint8_t {
    Archive,    ///< From `torch.jit.save`.
    Checkpoint  ///< From `torch.save`.
  };

  struct Record {
    std::uint64_t size = 0;
    bool is_stored = false;
    bool has_checksum = false;
    std::uint64_t position = 0;  ///< With `number`, its place in the central directory.
    std::uint64_t number = 0;
  };

  /// Throws if the file holds anything but `expected`, and says what it does hold.
  Zip(std::filesystem::path path, Contents expected);
  /// Likewise of a copy of these bytes.
  Zip(std::filesystem::path name, std::string_view bytes, Contents expected);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::map<std::string, Record>& records() const { return records_; }
  [[nodiscard]] bool has(const std::string& name) const { return records_.contains(name); }

  [[nodiscard]] std::string read(const std::string& name) const;
  /// The record's bytes, which may be written: the file stays as it is. They are mapped if they are
  /// stored at a multiple of `alignment`.
  [[nodiscard]] std::shared_ptr<Storage> map(const std::string& name, std::size_t alignment) const;

  /// Gives the record's bytes to `parse`, whose errors then name the file and the record.
  template <class Parse>
  auto parse(const std::string& name, const Parse& parse) const {
    const std::string bytes = read(name);
    try {
      return parse(std::string_view(bytes));
    } catch (Error& error) {
      blame(error, name);
      throw;
    }
  }

  /// Throws an error that names the file and `cause`.
  [[noreturn]] void reject(std::string_view cause) const;

 private:
  void start(Contents expected);
  void read_directory();
  void require(Contents expected) const;
  const Record& open(const std::string& name) const;
  void extract(const std::string& name, void* destination) const;
  void blame(Error& error, const std::string& name) const;

  std::filesystem::path path_;
  std::shared_ptr<char> bytes_;
  std::shared_ptr<void> reader_;
  std::uint64_t size_ = 0;
  std::map<std::string, Record> records_;
};

}  // namespace braze::archive
