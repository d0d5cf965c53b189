#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "braze/tensor.h"

/// Keeps files that Braze has mapped from counting as memory once they have been read.
namespace braze::runtime {

/// Shares `bytes`, which a reader of files owns, and notes them for `give_back_pages` for as long
/// as the result lives.
std::shared_ptr<char> note_mapped_file(std::shared_ptr<char> bytes, std::size_t size);

/// Unmaps the pages within `bytes` that are a noted file's and were never written. No byte changes:
/// the next read maps its page again. Nothing may be writing to `bytes` meanwhile.
void give_back_pages(std::span<const std::byte> bytes);
/// The same for the bytes of a storage, unless it lies on a GPU.
void give_back_pages(const Storage& storage);

}  // namespace braze::runtime
