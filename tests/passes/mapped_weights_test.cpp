#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "api/tensor_file.h"
#include "braze/io.h"
#include "runtime/file_pages.h"
#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

namespace fs = std::filesystem;

/// The share of a tensor's pages that count as this process's memory.
double resident_share(const Tensor& tensor) {
  const auto page = static_cast<std::size_t>(getpagesize());
  std::vector<std::uint64_t> entries(tensor.storage()->bytes() / page);
  std::ifstream map;
  map.rdbuf()->pubsetbuf(nullptr, 0);
  map.open("/proc/self/pagemap", std::ios::binary);
  map.seekg(
      static_cast<std::streamoff>(reinterpret_cast<std::uintptr_t>(tensor.data()) / page * 8));
  map.read(reinterpret_cast<char*>(entries.data()), std::ssize(entries) * 8);
  const auto present = std::ranges::count_if(entries, [](auto entry) { return entry >> 63 != 0; });
  return static_cast<double>(present) / static_cast<double>(entries.size());
}

/// The parameter is how far the weight lies past an aligned place in its file.
class MappedWeights : public ::testing::TestWithParam<int> {
 protected:
  MappedWeights() {
    std::string header =
        R"({"weight":{"dtype":"F32","shape":[1024,1024],"data_offsets":[0,4194304]}})";
    header.resize(128 + GetParam(), ' ');
    api::write_tensor_file(path, api::little_endian(header.size(), 8) + header, {&weight, 1});
  }
  ~MappedWeights() override { fs::remove(path); }

  static Model model_of(const Tensor& weight, bool is_reference = false) {
    const std::string source = R"(
      class Tied(nn.Embedding):
          def project(self, x):
              return F.linear(x, self.weight) / 32
          def largest(self):
              return self.weight[:4].topk(2).values, self.weight[1, 2].item()
          def grow(self):
              self.weight[0] += 1
              return self.weight[:2].cumsum(0)
      model = Tied(1024, 1024)
    )";
    return compile(source,
                   {.weights = NamedTensors{{"weight", weight}}, .reference = is_reference});
  }

  const Tensor weight = random_floats({1024, 1024});
  const fs::path path =
      fs::path(::testing::TempDir()) / ("braze-mapped-" + std::to_string(getpid()));
};

TEST_P(MappedWeights, GoBackOncePackedAndAreRightWhenReadAgain) {
  const Tensor mapped = read_weights(path).at("weight");
  Model model = model_of(mapped);
  Model expected = model_of(weight, true);
  const Arguments x{{random_floats({2, 1024})}};
  EXPECT_THAT(model.call("project", x), IsCloseTo(expected.call("project", x)));
  EXPECT_LT(resident_share(mapped), 0.1);

  const Arguments rows{{int64s({0, 1023, 500})}};
  EXPECT_THAT(model.call(rows), IsCloseTo(expected.call(rows), 0));
  for (const char* method : {"largest", "grow", "grow"}) {
    EXPECT_THAT(model.call(method, {}), IsCloseTo(expected.call(method, {})));
  }
  EXPECT_THAT(model_of(mapped, true).call(rows), IsCloseTo(model_of(weight).call(rows), 0));
  EXPECT_EQ(mapped.to_doubles(), weight.to_doubles());
  EXPECT_GT(resident_share(mapped), 0.9);
}

TEST_P(MappedWeights, KeepThePagesThatWereWritten) {
  const Tensor mapped = read_weights(path).at("weight");
  for (const Tensor& each : {mapped, weight}) each.data()[2'000'000] = std::byte{77};
  ASSERT_EQ(mapped.to_doubles(), weight.to_doubles());
  runtime::give_back_pages(*mapped.storage());
  EXPECT_LT(resident_share(mapped), 0.1);
  EXPECT_EQ(mapped.to_doubles(), weight.to_doubles());
}

TEST_P(MappedWeights, LeaveTheHostsOwnMapAlone) {
  const int file = open(path.c_str(), O_RDONLY);
  const std::size_t bytes = weight.storage()->bytes();
  void* map = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
  close(file);
  ASSERT_NE(map, MAP_FAILED);
  const Tensor own(Storage::wrap(map, bytes, {map, [bytes](void* data) { munmap(data, bytes); }}),
                   DType::Float32, {1024, 1024}, {1024, 1});
  runtime::give_back_pages(*own.storage());
  EXPECT_GT(resident_share(own), 0.9);
}

INSTANTIATE_TEST_SUITE_P(AtAnyAddress, MappedWeights, ::testing::Values(0, 3));

}  // namespace
}  // namespace braze::testing
