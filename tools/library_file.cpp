#include "tools/library_file.h"

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <utility>
#include <vector>

#include "braze/error.h"

namespace braze::tools {
namespace {

constexpr std::string_view kMark = "_braze_abi";
#ifdef __aarch64__
constexpr Elf64_Half kMachine = EM_AARCH64;
#else
constexpr Elf64_Half kMachine = EM_X86_64;
#endif

[[noreturn]] void reject(const std::string& path, std::string_view cause) {
  throw Error(Error::Kind::Program, "", fmt::format("cannot load {}: {}", path, cause));
}

class ElfFile {
 public:
  explicit ElfFile(std::string path) : path_(std::move(path)) {
    std::error_code error;
    size_ = std::filesystem::file_size(path_, error);
    if (error) reject(path_, error.message());
    stream_.open(path_, std::ios::binary);
    if (!stream_) reject(path_, std::strerror(errno));
  }

  /// The NAME that starts the names of its functions.
  std::string model_name() {
    const std::vector<Elf64_Shdr> all = sections();
    for (const Elf64_Shdr& table : all) {
      if (table.sh_type != SHT_DYNSYM || table.sh_link >= all.size()) continue;
      std::vector names = read<char>(all[table.sh_link].sh_offset, all[table.sh_link].sh_size);
      names.push_back('\0');
      for (const auto& symbol :
           read<Elf64_Sym>(table.sh_offset, table.sh_size / sizeof(Elf64_Sym))) {
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= names.size()) continue;
        const std::string_view name = &names[symbol.st_name];
        if (name.ends_with(kMark)) return std::string(name.substr(0, name.size() - kMark.size()));
      }
    }
    reject(path_, "it is a shared library, but `braze compile` did not write it");
  }

 private:
  std::vector<Elf64_Shdr> sections() {
    if (size_ < SELFMAG || std::memcmp(read<char>(0, SELFMAG).data(), ELFMAG, SELFMAG) != 0) {
      reject(path_, "it is no shared library; only what `braze compile` wrote may end in .so");
    }
    const Elf64_Ehdr header = read<Elf64_Ehdr>(0, 1).front();
    if (header.e_machine != kMachine) reject(path_, "it is for another family of processors");
    // They lie at the end, so a file that has them is whole.
    return read<Elf64_Shdr>(header.e_shoff, header.e_shnum);
  }

  template <class T>
  std::vector<T> read(std::uint64_t position, std::uint64_t count) {
    if (position > size_ || count > (size_ - position) / sizeof(T)) {
      reject(path_, "it is cut short or damaged");
    }
    std::vector<T> items(count);
    stream_.seekg(static_cast<std::streamoff>(position));
    stream_.read(reinterpret_cast<char*>(items.data()),
                 static_cast<std::streamsize>(count * sizeof(T)));
    if (!stream_) reject(path_, std::strerror(errno));
    return items;
  }

  std::string path_;
  std::ifstream stream_;
  std::uint64_t size_ = 0;
};

}  // namespace

LoadFunction open_library(const std::string& path) {
  const std::string name = ElfFile(path).model_name();
  // Without a slash, the loader would search its own folders.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) reject(path, dlerror());
  const auto function = [&](std::string_view suffix) {
    void* address = dlsym(library, (name + std::string(suffix)).c_str());
    if (address == nullptr) reject(path, fmt::format("it lacks the function {}{}", name, suffix));
    return address;
  };
  const std::uint32_t version = reinterpret_cast<std::uint32_t (*)()>(function(kMark))();
  if (version > BRAZE_ABI_VERSION) {
    reject(path, fmt::format("it has version {} of the C interface, and this Braze knows only {}; "
                             "use a later Braze, or compile it again",
                             version, BRAZE_ABI_VERSION));
  }
  return reinterpret_cast<LoadFunction>(function("_load"));
}

}  // namespace braze::tools
