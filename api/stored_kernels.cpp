#include "api/stored_kernels.h"

#include <fmt/core.h>

namespace braze::api {

void store_kernels(const DiskCache& disk, const Binary& binary,
                   std::span<const std::string> texts) {
  if (!disk.is_on()) return;
  std::string names;
  for (const std::string& function : binary.functions) names += function + ' ';
  const std::string key = digest_of(names, binary.bytes);
  disk.write(key, names + '\n' + binary.bytes);
  for (std::size_t i = 0; i < texts.size(); ++i) disk.write(texts[i], fmt::format("{} {}", key, i));
}

std::optional<StoredKernel> find_kernel(const DiskCache& disk, const std::string& text) {
  const std::optional<std::string> entry = disk.read(text);
  if (!entry) return {};
  const std::size_t space = entry->find(' ');
  return StoredKernel{entry->substr(0, space), std::stoul(entry->substr(space))};
}

std::optional<Binary> binary_of(const DiskCache& disk, const StoredKernel& kernel) {
  const std::optional<std::string> entry = disk.read(kernel.binary_key);
  if (!entry) return {};
  Binary binary;
  std::size_t start = 0;
  while (entry->at(start) != '\n') {
    const std::size_t space = entry->find(' ', start);
    binary.functions.push_back(entry->substr(start, space - start));
    start = space + 1;
  }
  binary.bytes = entry->substr(start + 1);
  return binary;
}

}  // namespace braze::api
