// libFuzzer's target for the parser that $BRAZE_FUZZ names. An `Error` is a fine answer to any
// input; any other exception is a finding. scripts/fuzz runs it.

#include <fmt/core.h>
#include <minizip/zip.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "braze/io.h"
#include "frontend/archive/checkpoint.h"
#include "frontend/archive/describe.h"
#include "frontend/archive/top_level.h"
#include "frontend/frontend.h"
#include "frontend/prelude_files.h"
#include "ir/graph_text.h"
#include "runtime/fail.h"

namespace braze {

std::span<const frontend::PreludeFile> frontend::prelude_files() { return {}; }

namespace {

template <class Work>
void attempt(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    BRAZE_ASSERT(!error.render().empty());
  }
}

/// The path of a file in memory, which now holds these bytes.
std::string file_of(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  BRAZE_ASSERT(ftruncate(file, 0) == 0);
  BRAZE_ASSERT(pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  return fmt::format("/proc/self/fd/{}", file);
}

/// A zip file as PyTorch's round the pickle, with a storage under each of the first keys.
std::string zip_of(std::string_view pickle, bool is_archive) {
  std::string path = file_of("");
  zipFile zip = zipOpen64(path.c_str(), APPEND_STATUS_CREATE);
  const auto add = [&](const std::string& name, std::string_view bytes) {
    zipOpenNewFileInZip(zip, ("m/" + name).c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr, 0, 0);
    zipWriteInFileInZip(zip, bytes.data(), bytes.size());
    zipCloseFileInZip(zip);
  };
  add("data.pkl", pickle);
  add("version", "3");
  if (is_archive) add("constants.pkl", ").");
  for (int key = 0; key < 4; ++key) add(fmt::format("data/{}", key), std::string(256, 2));
  BRAZE_ASSERT(zipClose(zip, nullptr) == ZIP_OK);
  return path;
}

/// No sanitizer knows where a tensor in a mapped file ends.
void require_inside(const Tensor& tensor) {
  if (tensor.numel() == 0) return;
  std::int64_t last = tensor.offset();
  for (int dim = 0; dim < tensor.rank(); ++dim) {
    BRAZE_ASSERT(tensor.sizes()[dim] > 0 && tensor.strides()[dim] >= 0);
    last += (tensor.sizes()[dim] - 1) * tensor.strides()[dim];
  }
  BRAZE_ASSERT(tensor.offset() >= 0);
  BRAZE_ASSERT((last + 1) * size_of(tensor.dtype()) <= tensor.storage()->bytes());
  BRAZE_ASSERT(!repr(tensor.numel() <= 64 ? Value(tensor) : Value()).empty());
}

void source(std::string_view text) {
  attempt([&] { frontend::Frontend("").lower_file("input.py", std::string(text)); });
  attempt([&] { repr(parse_literal(std::string(text))); });
}

void graph(std::string_view text) {
  attempt([&] { to_text(ir::parse_graph(text)); });
}

void pickle(std::string_view bytes) {
  attempt([&] {
    for (const auto& named : archive::read_checkpoint(zip_of(bytes, false))) {
      require_inside(named.second);
    }
  });
  const archive::Zip zip(zip_of(bytes, true), archive::Zip::Contents::Archive);
  const ir::SourceFile file{"input.pt", "\n"};
  attempt([&] { archive::lower_top_level(zip, file, "", {}); });
  attempt([&] { archive::describe(zip); });
}

void safetensors(std::string_view bytes) {
  attempt([&] {
    for (const auto& named : read_safetensors(file_of(bytes))) require_inside(named.second);
  });
}

void npy(std::string_view bytes) {
  attempt([&] { require_inside(read_npy(file_of(bytes))); });
}

using Parser = void (*)(std::string_view);

Parser chosen_parser() {
  const char* name = std::getenv("BRAZE_FUZZ");
  const std::map<std::string, Parser> parsers{{"source", source},
                                              {"ir", graph},
                                              {"pickle", pickle},
                                              {"safetensors", safetensors},
                                              {"npy", npy}};
  const auto found = parsers.find(name != nullptr ? name : "");
  if (found == parsers.end())
    fail("", "$BRAZE_FUZZ must be source, ir, pickle, safetensors or npy");
  return found->second;
}

}  // namespace
}  // namespace braze

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const braze::Parser parse = braze::chosen_parser();
  parse({reinterpret_cast<const char*>(data), size});
  return 0;
}
