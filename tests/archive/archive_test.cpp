#include <gmock/gmock.h>
#include <unistd.h>
#include <zlib.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>

#include "braze/io.h"
#include "braze/model.h"
#include "frontend/archive/pickle.h"
#include "frontend/archive/zip.h"

namespace braze {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::ThrowsMessage;

/// See make_small.py.
const std::filesystem::path kSmall = BRAZE_SOURCE_DIR "/tests/archive/small.pt";

std::string bytes_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Arguments ones() { return {{Tensor::of(DType::Float32, {3}, {1, 1, 1})}}; }
std::vector<double> numbers_of(const Value& value) { return value.as_tensor().to_doubles(); }

TEST(Archive, MethodsShareOneState) {
  Model model = Model::from_file(kSmall);
  EXPECT_THAT(numbers_of(model.call(ones())), ElementsAre(26, 8));
  EXPECT_THAT(numbers_of(model.call(ones())), ElementsAre(52, 16));
  EXPECT_EQ(model.call("reset", {{-13}}).as_int(), 2);
  EXPECT_THAT(numbers_of(model.call(ones())), ElementsAre(0, -18));
  EXPECT_THAT([&] { model.call("rest", {}); }, ThrowsMessage<Error>(HasSubstr("'reset'?")));
  EXPECT_THAT(numbers_of(model.call(ones())), ElementsAre(26, -10));
}

TEST(Archive, GivesItsExtraFiles) {
  EXPECT_THAT(read_extra_files(kSmall), ElementsAre(Pair("rate.txt", "16000")));
}

TEST(Archive, MapsStoredTensorsAndNeverWritesToTheFile) {
  const std::string before = bytes_of(kSmall);
  const archive::Zip zip(kSmall, archive::Zip::Contents::Archive);
  const std::shared_ptr<Storage> storage = zip.map("data/0", sizeof(float));
  EXPECT_EQ(storage->data(), zip.map("data/0", sizeof(float))->data());
  std::memset(storage->data(), 7, storage->bytes());
  EXPECT_EQ(bytes_of(kSmall), before);
}

TEST(Pickle, NestsDeeplyAndInCyclesWithoutRecursion) {
  const archive::Pickle deep("N" + std::string(300'000, '\x85') + ".");
  EXPECT_EQ(deep.parts.size(), 300'001U);
  const archive::Pickle cycle("]q\1h\1a.");
  EXPECT_EQ(&(*cycle.root)[0], cycle.root);
}

class Damage : public testing::Test {
 protected:
  ~Damage() override { std::filesystem::remove(path_); }

  /// Whether the file gives a result. Anything but that or an `Error` ends the test.
  bool runs(const std::string& bytes) {
    std::ofstream(path_, std::ios::binary) << bytes;
    try {
      Model model = Model::from_file(path_, {.threads = 1, .reference = true});
      EXPECT_FALSE(model.describe().empty());
      model.call(ones());
      return true;
    } catch (const Error& error) {
      EXPECT_FALSE(error.message.empty());
      return false;
    }
  }

  /// Changes each byte of a stored record in turn, and keeps its checksum right. $BRAZE_SWEEP_STEP
  /// of 1 tries every other value of each byte.
  void sweep(const std::string& record) {
    constexpr std::size_t kChecksumBeforeName = 30;
    const char* setting = std::getenv("BRAZE_SWEEP_STEP");
    const int step = setting != nullptr ? std::atoi(setting) : 128;
    const std::string pickle = archive::Zip(kSmall, archive::Zip::Contents::Archive).read(record);
    const std::size_t start = whole_.find(pickle);
    int results = 0;
    int errors = 0;
    for (std::size_t at = start; at < start + pickle.size(); ++at) {
      for (int change = 1; change < 256; change += step) {
        std::string bytes = whole_;
        bytes[at] = static_cast<char>(bytes[at] + change);
        const std::uint32_t checksum =
            crc32_z(0, reinterpret_cast<const Bytef*>(&bytes[start]), pickle.size());
        std::memcpy(&bytes[whole_.rfind("small/" + record) - kChecksumBeforeName], &checksum, 4);
        ++(runs(bytes) ? results : errors);
      }
    }
    RecordProperty("results", results);
    RecordProperty("errors", errors);
    EXPECT_GT(results, 0);
    EXPECT_GT(errors, results);
  }

  const std::string whole_ = bytes_of(kSmall);
  const std::filesystem::path path_ =
      testing::TempDir() + "damaged" + std::to_string(getpid()) + ".pt";
};

TEST_F(Damage, EveryCutIsAnError) {
  ASSERT_TRUE(runs(whole_));
  // The last two records only point at the directory, and a part of them is enough for that.
  constexpr std::size_t kLastRecords = 42;
  for (std::size_t size = 0; size < whole_.size(); ++size) {
    const bool may_run = size >= whole_.size() - kLastRecords;
    EXPECT_TRUE(!runs(whole_.substr(0, size)) || may_run) << size;
  }
}

TEST_F(Damage, AnyByteOfTheModulesPickle) { sweep("data.pkl"); }
TEST_F(Damage, AnyByteOfTheConstantsPickle) { sweep("constants.pkl"); }

}  // namespace
}  // namespace braze
