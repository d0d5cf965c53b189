#include "braze/io.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <limits>
#include <string>
#include <utility>

namespace braze {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Throws;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

auto fails_with(const std::string& text, Error::Kind kind = Error::Kind::Program) {
  return Throws<Error>(AllOf(Field(&Error::kind, kind), Field(&Error::message, HasSubstr(text))));
}

std::string with_length(const std::string& header, std::size_t width) {
  return static_cast<char>(header.size()) + std::string(width - 1, '\0') + header;
}

std::string npy(const std::string& type, const std::string& shape, const std::string& elements,
                bool fortran = false, char version = 1) {
  const std::string header = "{'descr': " + type +
                             ", 'fortran_order': " + (fortran ? "True" : "False") +
                             ", 'shape': " + shape + ", }  \n";
  return "\x93NUMPY"s + version + '\0' + with_length(header, version == 1 ? 2 : 4) + elements;
}

std::string safetensors(const std::string& header, const std::string& elements = "") {
  return with_length(header, 8) + elements;
}

std::string entry(const std::string& dtype, const std::string& shape, const std::string& offsets) {
  return R"({"dtype":")" + dtype + R"(","shape":)" + shape + R"(,"data_offsets":)" + offsets + "}";
}

class Files : public testing::Test {
 protected:
  Files() { fs::create_directories(folder); }
  ~Files() override { fs::remove_all(folder); }

  const fs::path& holding(const std::string& bytes) {
    fs::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

  const fs::path folder = fs::path(testing::TempDir()) / ("braze-io-" + std::to_string(getpid()));
  const fs::path path = folder / "tensors";
};

TEST_F(Files, KeepEveryDTypeAndShape) {
  NamedTensors tensors;
  for (const char* name : {"bool", "u8", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"}) {
    const DType dtype = dtype_named(name).value();
    const Tensor matrix = Tensor::of(dtype, {2, 3}, {0, 1, 2, 3, 4, 5});
    tensors.emplace(name + ".scalar"s, Tensor::of(dtype, {}, {7}));
    tensors.emplace(name + ".vector"s, Tensor::of(dtype, {3}, {1, 0, 9}));
    tensors.emplace(name + ".empty"s, Tensor::empty(dtype, {2, 0}));
    tensors.emplace(name + ".strided"s, Tensor(matrix.storage(), dtype, {2, 2}, {1, 3}, 1));
  }
  write_safetensors(path, tensors);
  const NamedTensors read = read_safetensors(path);
  EXPECT_EQ(read.size(), tensors.size());
  for (const auto& [name, tensor] : tensors) {
    EXPECT_EQ(to_json(read.at(name)), to_json(tensor));
    if (tensor.dtype() == DType::BFloat16) continue;
    write_npy(path, tensor);
    EXPECT_EQ(to_json(read_npy(path)), to_json(tensor));
  }
  write_safetensors(path, {});
  EXPECT_TRUE(read_safetensors(path).empty());
}

TEST_F(Files, NpyComesInEveryVersionAndOrder) {
  const std::string cases[] = {
      npy("'|u1'", "(2, 2)", "\1\2\3\4"),
      npy("'|i1'", "(2, 2)", "\1\3\2\4", /*fortran=*/true),
      npy("'<i2'", "(2, 2)", "\1\0\2\0\3\0\4\0"s, false, 2),
      npy("'>i2'", "(2, 2)", "\0\1\0\2\0\3\0\4"s, false, 3),
  };
  for (const std::string& bytes : cases) {
    EXPECT_THAT(read_npy(holding(bytes)).to_doubles(), ElementsAre(1, 2, 3, 4));
  }
  EXPECT_EQ(*read_npy(holding(npy("'|b1'", "()", "\xff"))).data(), std::byte{1});
}

TEST_F(Files, SafetensorsMayHaveMetadataAndMisalignedTensors) {
  const std::string header = R"({"__metadata__":{"format":"pt"},"a":)" +
                             entry("I16", "[]", "[0,2]") + R"(,"b":)" +
                             entry("I16", "[]", "[3,5]") + "}";
  const NamedTensors read = read_safetensors(holding(safetensors(header, "\1\0-\2\0"s)));
  EXPECT_THAT(read.at("a").to_doubles(), ElementsAre(1));
  EXPECT_THAT(read.at("b").to_doubles(), ElementsAre(2));
  for (const auto& [name, tensor] : read) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(tensor.data()) % 2, 0) << name;
  }
}

TEST_F(Files, WritingATensorLeavesItsFileAlone) {
  write_safetensors(path, {{"x", Tensor::of(DType::Float32, {1}, {1})}});
  const Tensor x = read_safetensors(path).at("x");
  *x.data<float>() = 2;
  EXPECT_THAT(read_safetensors(path).at("x").to_doubles(), ElementsAre(1));
  write_safetensors(path, {{"x", x}});
  EXPECT_THAT(read_safetensors(path).at("x").to_doubles(), ElementsAre(2));
}

TEST_F(Files, ABrokenNpyFileIsNamedWithItsFault) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "it is empty"},
      {"1,2,3\n", "it is not a .npy file"},
      {"PK\3\4", "it is a zip archive"},
      {"version https://git-lfs.github.com/spec/v1\n", "it is a Git LFS pointer"},
      {"\x93NUMPY", "it is truncated before its header"},
      {npy("'<f4'", "()", "").substr(0, 20), "it is truncated: its header"},
      {npy("'<f4'", "(2,)", "1234"), "it is truncated: the array needs 8 bytes, but only 4"},
      {npy("'<f4'", "()", "1234", false, 9), ".npy has no version 9"},
      {npy("'<f4'", "'wide'", ""), "its header is malformed"},
      {npy("'<f4'", "((", ""), "its header is malformed"},
      {npy("'<f4'", "(-1,)", ""), "the array has an impossible shape"},
      {npy("'<f4'", "(4294967296, 4294967296)", ""), "the array has an impossible shape"},
  };
  for (const auto& [bytes, fault] : cases) {
    holding(bytes);
    EXPECT_THAT([&] { read_npy(path); }, fails_with(path.string() + ": " + fault));
  }
  EXPECT_THAT([&] { read_npy(folder); }, fails_with("Is a directory"));
  EXPECT_THAT([&] { read_npy(folder / "absent"); }, fails_with("No such file"));
}

TEST_F(Files, ABrokenSafetensorsFileIsNamedWithItsFault) {
  const auto one = [](const std::string& fields) {
    return safetensors(R"({"x":)" + fields + "}", "1234");
  };
  const std::string byte = entry("U8", "[]", "[0,1]");
  const std::pair<std::string, const char*> cases[] = {
      {"\2", "too short"},
      {"PK\3\4 and so on", "zip archive"},
      {npy("'<f4'", "()", "1234"), "not a safetensors file"},
      {one(byte).substr(0, 20), "truncated: its header"},
      {safetensors("{oops"), "not valid JSON"},
      {one("3"), "'x' has no valid \"dtype\""},
      {one(entry("F33", "[]", "[0,4]")), "unknown dtype 'F33'"},
      {one(entry("F32", "[-1]", "[0,4]")), "no valid \"shape\""},
      {one(entry("F32", "[]", "[4,0]")), "no valid \"data_offsets\""},
      {one(entry("F32", "[2]", "[0,8]")), "truncated: tensor 'x' needs 8 bytes"},
      {one(entry("U8", "[]", "[9223372036854775806,9223372036854775807]")), "truncated"},
      {one(entry("F32", "[]", "[0,2]")), "needs 4 bytes, but its offsets span 2"},
      {one(byte + R"(,"y":)" + byte), "overlaps another"},
  };
  for (const auto& [bytes, fault] : cases) {
    holding(bytes);
    EXPECT_THAT([&] { read_safetensors(path); }, fails_with(fault));
  }
}

TEST_F(Files, OtherDTypesAreUnsupported) {
  const auto is_unsupported = fails_with("not supported yet", Error::Kind::Unsupported);
  for (const char* type : {"'<c32'", "'<u4'", "[('a', '<f4')]"}) {
    EXPECT_THAT([&] { read_npy(holding(npy(type, "(0,)", ""))); }, is_unsupported);
  }
  for (const char* dtype : {"U16", "F8_E4M3"}) {
    holding(safetensors(R"({"x":)" + entry(dtype, "[0]", "[0,0]") + "}"));
    EXPECT_THAT([&] { read_safetensors(path); }, is_unsupported);
  }
}

TEST_F(Files, AFailedWriteKeepsTheEarlierFile) {
  const Tensor one = Tensor::of(DType::Float32, {1}, {1});
  const Tensor vast(one.storage(), DType::Float32, {std::int64_t{1} << 50}, {0});
  write_npy(path, one);
  EXPECT_THAT([&] { write_npy(path, vast); }, fails_with("not enough memory"));
  EXPECT_THAT([&] { write_npy(path, one.copy_as(DType::BFloat16)); }, fails_with("no bfloat16"));
  EXPECT_THAT([&] { write_npy(folder / "absent" / "x", one); }, fails_with("cannot write"));
  EXPECT_THAT(read_npy(path).to_doubles(), ElementsAre(1));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST(Json, GivesEachValueItsForm) {
  const std::pair<Value, const char*> cases[] = {
      {parse_literal("[None, True, -3, (1.0, 0.1, 1e300, -0.0)]"),
       "[null, true, -3, [1.0, 0.1, 1e+300, -0.0]]"},
      {parse_literal("{2: 'b', 'a': {}}"), R"({"dict": [[2, "b"], ["a", {"dict": []}]]})"},
      {"\"é\"\n", R"("\"\u00e9\"\n")"},
      {List{std::nan(""), -kInfinity}, R"([{"float": "nan"}, {"float": "-inf"}])"},
      {Tensor::of(DType::Float32, {1, 3}, {0.1, 2, kInfinity}),
       R"({"dtype": "float32", "shape": [1, 3], "data": [0.1, 2.0, "inf"]})"},
      {Tensor::of(DType::BFloat16, {}, {1.5}),
       R"({"dtype": "bfloat16", "shape": [], "data": [1.5]})"},
      {Tensor::of(DType::Int8, {1}, {-7}), R"({"dtype": "int8", "shape": [1], "data": [-7]})"},
      {Tensor::of(DType::Bool, {2}, {1, 0}),
       R"({"dtype": "bool", "shape": [2], "data": [true, false]})"},
  };
  for (const auto& [value, text] : cases) EXPECT_EQ(to_json(value), text);
}

TEST(Json, RefusesObjectsAndCycles) {
  const Value cache = Object{.type = std::make_shared<ClassInfo>(ClassInfo{.name = "Cache"})};
  EXPECT_THAT([&] { to_json(cache); },
              fails_with("'Cache' is not supported", Error::Kind::Unsupported));
  const Value list = List{};
  list.as_list().push_back(list);
  EXPECT_THAT([&] { to_json(list); }, fails_with("contains itself"));
  list.as_list().clear();
}

}  // namespace
}  // namespace braze
