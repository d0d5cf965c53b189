#include "api/ahead/data_object.h"

#include <elf.h>

#include <array>
#include <map>

#include "api/ahead/image_writer.h"

namespace braze::api {
namespace {

constexpr std::uint64_t kLargeOnX86 = 0x10000000;  ///< SHF_X86_64_LARGE
constexpr std::array<std::byte, runtime::image::kAlignment> kPadding{};

template <class T>
std::span<const std::byte> bytes_of(const T& items) {
  return std::as_bytes(std::span(items));
}

class ObjectWriter {
 public:
  ObjectWriter(Workshop::File file, codegen::Family family)
      : file_(std::move(file)), is_x86_(family == codegen::Family::X86_64) {
    put(bytes_of(std::array{Elf64_Ehdr{}}));
    sections_[kNames].sh_name = name_of(".strtab");
    sections_[kSymbols].sh_name = name_of(".symtab");
    // Without it, a linker makes the stack executable.
    add_section(".note.GNU-stack", {.sh_type = SHT_PROGBITS}, {});
  }

  void add(const Datum& datum) {
    const bool has_pointers = datum.pieces.empty();
    const std::vector<std::uint64_t> nulls(datum.pointers.size());
    const std::array pointers{bytes_of(nulls)};
    const char* kind = has_pointers ? ".data.rel.ro." : datum.is_large ? ".lrodata." : ".rodata.";
    const std::uint64_t flags =
        SHF_ALLOC | (has_pointers ? SHF_WRITE : 0) | (datum.is_large && is_x86_ ? kLargeOnX86 : 0);
    const Elf64_Section section =
        add_section(kind + datum.symbol, {.sh_type = SHT_PROGBITS, .sh_flags = flags},
                    has_pointers ? std::span<const Bytes>(pointers) : datum.pieces);
    Elf64_Sym& symbol = symbols_[symbol_named(datum.symbol)];
    symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT);
    symbol.st_other = STV_HIDDEN;
    symbol.st_shndx = section;

    std::vector<Elf64_Rela> relocations;
    for (std::size_t i = 0; i < datum.pointers.size(); ++i) {
      if (datum.pointers[i].empty()) continue;
      relocations.push_back({.r_offset = i * sizeof(std::uint64_t),
                             .r_info = ELF64_R_INFO(symbol_named(datum.pointers[i]),
                                                    (is_x86_ ? R_X86_64_64 : R_AARCH64_ABS64))});
    }
    if (relocations.empty()) return;
    sections_.push_back({.sh_name = name_of(".rela" + (kind + datum.symbol)),
                         .sh_type = SHT_RELA,
                         .sh_link = kSymbols,
                         .sh_info = section,
                         .sh_entsize = sizeof(Elf64_Rela)});
    fill_table(sections_.back(), bytes_of(relocations));
  }

  void finish() {
    sections_[kSymbols].sh_type = SHT_SYMTAB;
    sections_[kSymbols].sh_link = kNames;
    sections_[kSymbols].sh_info = 1;  // The first that is not local.
    sections_[kSymbols].sh_entsize = sizeof(Elf64_Sym);
    fill_table(sections_[kSymbols], bytes_of(symbols_));
    sections_[kNames].sh_type = SHT_STRTAB;
    fill_table(sections_[kNames], bytes_of(names_));
    const Elf64_Ehdr header{
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_machine = static_cast<Elf64_Half>(is_x86_ ? EM_X86_64 : EM_AARCH64),
        .e_version = EV_CURRENT,
        .e_shoff = size_,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = static_cast<Elf64_Half>(sections_.size()),
        .e_shstrndx = kNames};
    put(bytes_of(sections_));
    file_.write_at(0, bytes_of(std::array{header}));
  }

 private:
  using Bytes = std::span<const std::byte>;
  static constexpr Elf64_Section kNames = 1;
  static constexpr Elf64_Section kSymbols = 2;

  void put(Bytes bytes) {
    const std::size_t room = padded_size(bytes.size());
    file_.write_at(size_, bytes);
    file_.write_at(size_ + bytes.size(), std::span(kPadding).first(room - bytes.size()));
    size_ += room;
  }

  Elf64_Word name_of(const std::string& name) {
    const std::size_t offset = names_.size();
    names_.append(name).push_back('\0');
    return offset;
  }

  std::size_t symbol_named(const std::string& name) {
    const auto [found, is_new] = positions_.try_emplace(name, symbols_.size());
    if (is_new) {
      symbols_.push_back(
          {.st_name = name_of(name), .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE)});
    }
    return found->second;
  }

  Elf64_Section add_section(const std::string& name, Elf64_Shdr section,
                            std::span<const Bytes> pieces) {
    section.sh_name = name_of(name);
    section.sh_addralign = kPadding.size();
    section.sh_offset = size_;
    for (const Bytes piece : pieces) put(piece);
    section.sh_size = size_ - section.sh_offset;
    sections_.push_back(section);
    return sections_.size() - 1;
  }

  void fill_table(Elf64_Shdr& section, Bytes bytes) {
    section.sh_addralign = section.sh_entsize == 0 ? 1 : sizeof(std::uint64_t);
    section.sh_offset = size_;
    section.sh_size = bytes.size();
    put(bytes);
  }

  Workshop::File file_;
  bool is_x86_;
  std::size_t size_ = 0;
  std::string names_ = std::string(1, '\0');
  std::vector<Elf64_Shdr> sections_ = std::vector<Elf64_Shdr>(kSymbols + 1);
  std::vector<Elf64_Sym> symbols_ = std::vector<Elf64_Sym>(1);
  std::map<std::string, std::size_t> positions_;
};

}  // namespace

void write_data_object(Workshop::File file, codegen::Family family, std::span<const Datum> data) {
  ObjectWriter writer(std::move(file), family);
  for (const Datum& datum : data) writer.add(datum);
  writer.finish();
}

}  // namespace braze::api
