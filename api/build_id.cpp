#include "api/build_id.h"

#include <link.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace braze::api {
namespace {

std::string id_among(std::string_view notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t size) { return (size + alignment - 1) & ~(alignment - 1); };
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    const auto& note = *reinterpret_cast<const Elf64_Nhdr*>(notes.data());
    const std::size_t start = aligned(sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with(ELF_NOTE_GNU)) {
      return std::string(notes.substr(start, note.n_descsz));
    }
    notes.remove_prefix(std::min(notes.size(), aligned(start + note.n_descsz)));
  }
  return {};
}

int read_id_if_ours(dl_phdr_info* object, std::size_t /*size*/, void* result) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto here = reinterpret_cast<std::uintptr_t>(&read_id_if_ours) - object->dlpi_addr;
  const auto holds_this_code = [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_this_code)) return 0;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    const auto* notes = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
    *static_cast<std::string*>(result) +=
        id_among({notes, segment.p_memsz}, std::max<std::size_t>(segment.p_align, 4));
  }
  return 1;
}

}  // namespace

std::string build_id() {
  std::string id;
  dl_iterate_phdr(read_id_if_ours, &id);
  return id;
}

}  // namespace braze::api
