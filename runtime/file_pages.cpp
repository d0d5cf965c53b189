#include "runtime/file_pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace braze::runtime {
namespace {

std::uintptr_t address_of(const void* data) { return reinterpret_cast<std::uintptr_t>(data); }

class MappedFiles {
 public:
  /// Each file shares it, as one in a static object may outlive this function's.
  static const std::shared_ptr<MappedFiles>& all() {
    static const auto files = std::make_shared<MappedFiles>();
    return files;
  }

  void add(const void* data, std::size_t size) {
    const std::lock_guard lock(mutex_);
    ends_[address_of(data)] = address_of(data) + size;
  }

  void remove(const void* data) {
    const std::lock_guard lock(mutex_);
    ends_.erase(address_of(data));
  }

  bool contain(std::span<const std::byte> bytes) {
    const std::lock_guard lock(mutex_);
    const std::uintptr_t start = address_of(bytes.data());
    const auto next = ends_.upper_bound(start);
    return next != ends_.begin() && start + bytes.size() <= std::prev(next)->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::uintptr_t, std::uintptr_t> ends_;  ///< By the start.
};

/// The kernel's word on each page, as in proc_pid_pagemap(5). Those that it withholds are 0.
std::vector<std::uint64_t> page_entries(std::size_t first_page, std::size_t count) {
  std::vector<std::uint64_t> entries(count);
  const int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (file < 0) return entries;
  constexpr std::size_t kEntry = sizeof(std::uint64_t);
  if (pread(file, entries.data(), count * kEntry, static_cast<off_t>(first_page * kEntry)) < 0) {
    std::ranges::fill(entries, 0);
  }
  close(file);
  return entries;
}

/// A write makes a page of a private map the process's own, which clears this bit.
bool is_the_files(std::uint64_t entry) { return (entry >> 61 & 1) != 0; }

}  // namespace

std::shared_ptr<char> note_mapped_file(std::shared_ptr<char> bytes, std::size_t size) {
  char* data = bytes.get();
  MappedFiles::all()->add(data, size);
  return {data, [files = MappedFiles::all(), bytes = std::move(bytes)](const char* own) mutable {
            files->remove(own);
            bytes.reset();
          }};
}

void give_back_pages(std::span<const std::byte> bytes) {
  const auto page = static_cast<std::size_t>(getpagesize());
  // A page at either end may hold a neighbour too, which may be written at any time.
  const std::size_t first = (address_of(bytes.data()) + page - 1) / page;
  const std::size_t last = (address_of(bytes.data()) + bytes.size()) / page;
  if (first >= last || !MappedFiles::all()->contain(bytes)) return;
  auto* start = const_cast<std::byte*>(bytes.data()) + (first * page - address_of(bytes.data()));
  const std::vector<std::uint64_t> entries = page_entries(first, last - first);
  for (auto run = entries.begin(); run != entries.end();) {
    const auto end = std::find_if_not(run, entries.end(), is_the_files);
    if (end != run) {
      madvise(start + (run - entries.begin()) * page, (end - run) * page, MADV_DONTNEED);
    }
    run = std::find_if(end, entries.end(), is_the_files);
  }
}

void give_back_pages(const Storage& storage) {
  if (storage.device() == Device::Cpu) give_back_pages({storage.data(), storage.bytes()});
}

}  // namespace braze::runtime
