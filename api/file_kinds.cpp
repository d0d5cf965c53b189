#include "api/file_kinds.h"

#include <cstddef>
#include <string_view>

namespace braze::api {
namespace {

using namespace std::string_view_literals;

struct Foreign {
  std::size_t position;
  std::string_view magic;
  std::string_view advice;
};

constexpr std::string_view kWebPage =
    "it is a web page, as a download that went wrong leaves; fetch the file's own address";
constexpr std::string_view kPacked = "it is a compressed or tar file; unpack it first";

/// The first that fits counts.
constexpr Foreign kForeign[] = {
    {0, "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46",
     "it is a checkpoint in the format that torch.save wrote before PyTorch 1.6; in Python, "
     "`torch.save(torch.load(OLD), NEW)` converts it, and NEW serves as --weights"},
    {0, "\x80",
     "it is a plain pickle, which only Python can load; save the model with torch.jit.save, or "
     "its state dict with torch.save"},
    {0, "\x08",
     "it is an ONNX model, which Braze does not read; give it the model's Python source, or save "
     "the model with torch.jit.save"},
    {4, "PTMF", "it is a flatbuffer for PyTorch Mobile; save the model with torch.jit.save"},
    {4, "ET12", "it is an ExecuTorch program; save the model with torch.jit.save"},
    {0, "GGUF", "it is a GGUF file, which Braze does not read; use the model's safetensors"},
    {0, "\x89HDF", "it is an HDF5 file, such as Keras writes; Braze runs PyTorch's models"},
    {0, "\x93NUMPY", "it is one NumPy array, which serves as an argument"},
    {0, "<!DOCTYPE", kWebPage},
    {0, "<!doctype", kWebPage},
    {0, "<html", kWebPage},
    {0, "\x1f\x8b", kPacked},
    {257, "ustar\0"sv, kPacked},
    {257, "ustar  \0"sv, kPacked}};

}  // namespace

bool is_zip(const TensorFile& file) { return "PK\3\4"sv.starts_with(file.bytes().substr(0, 4)); }

bool is_safetensors(const TensorFile& file) {
  // The upper half of the header's length, and the header's first byte.
  return file.bytes().size() > 8 && file.bytes().substr(4, 5) == "\0\0\0\0{"sv;
}

void reject_foreign(const TensorFile& file) {
  const std::string_view bytes = file.bytes();
  for (const auto& [position, magic, advice] : kForeign) {
    if (position < bytes.size() && bytes.substr(position).starts_with(magic)) file.reject(advice);
  }
}

}  // namespace braze::api
