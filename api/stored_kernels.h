#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/disk_cache.h"

/// Kernels are compiled many at a time, but each is found alone, whatever program wants it. So a
/// binary is one entry of the disk cache, and each of its kernels has another that points there.
namespace braze::api {

/// An object file, a cubin or PTX.
struct Binary {
  std::vector<std::string> functions;
  std::string bytes;
};

struct StoredKernel {
  std::string binary_key;
  std::size_t position = 0;  ///< Among the binary's functions.
};

/// `texts` has the kernel's text for each function.
void store_kernels(const DiskCache& disk, const Binary& binary, std::span<const std::string> texts);
std::optional<StoredKernel> find_kernel(const DiskCache& disk, const std::string& text);
/// Nothing if it has been dropped or damaged since.
std::optional<Binary> binary_of(const DiskCache& disk, const StoredKernel& kernel);

}  // namespace braze::api
