#include "api/disk_cache.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "braze/model.h"

namespace braze::test {
namespace {

namespace fs = std::filesystem;
using api::DiskCache;

class DiskCacheTest : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder); }

  [[nodiscard]] std::vector<fs::path> entries() const {
    std::vector<fs::path> paths;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.path().extension() == ".braze-cache") paths.push_back(entry.path());
    }
    return paths;
  }

  const fs::path folder = fs::path(testing::TempDir()) / ("braze-" + std::to_string(getpid()));
  const DiskCache cache{folder, "scope"};
};

TEST_F(DiskCacheTest, FindsOnlyTheSameKeyInTheSameScope) {
  const std::string bytes("a\0b", 3);
  cache.write("key", bytes);
  EXPECT_EQ(DiskCache(folder, "scope").read("key"), bytes);
  EXPECT_FALSE(cache.read("other"));
  EXPECT_FALSE(DiskCache(folder, "other").read("key"));
}

TEST_F(DiskCacheTest, RefusesAnEntryUnderAnothersName) {
  cache.write("a", "first");
  cache.write("b", "second");
  const std::vector<fs::path> both = entries();
  fs::rename(both[0], both[1]);
  EXPECT_FALSE(cache.read("a") || cache.read("b"));
}

TEST_F(DiskCacheTest, RefusesAnEntryThatOthersCanWrite) {
  cache.write("key", "bytes");
  fs::permissions(entries().at(0), fs::perms::group_write, fs::perm_options::add);
  EXPECT_FALSE(cache.read("key"));
}

TEST_F(DiskCacheTest, RefusesWhatAnotherUserOwns) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
  cache.write("key", "bytes");
  for (const fs::path& path : {folder, entries().at(0)}) {
    ASSERT_EQ(chown(path.c_str(), 1, 1), 0);
    EXPECT_FALSE(cache.read("key"));
    ASSERT_EQ(chown(path.c_str(), 0, 0), 0);
    EXPECT_TRUE(cache.read("key"));
  }
}

TEST_F(DiskCacheTest, StaysWithinItsLimitByDroppingWhatIsUnused) {
  constexpr int kMostEntries = 32;
  const DiskCache small(folder, "scope", std::uint64_t{kMostEntries} * 4096);
  small.write("used", "bytes");
  small.write("unused", "bytes");
  std::ofstream(folder / "notes.txt") << "the user's";
  for (int i = 0; i < 2 * kMostEntries; ++i) {
    // File times are too coarse to order what follows by themselves.
    for (const fs::path& path : entries()) {
      last_write_time(path, last_write_time(path) - std::chrono::minutes(1));
    }
    small.write(std::to_string(i), "bytes");
    ASSERT_TRUE(small.read("used"));
    ASSERT_LE(entries().size(), kMostEntries);
  }
  EXPECT_FALSE(small.read("unused"));
  EXPECT_TRUE(small.read("50"));
  EXPECT_TRUE(exists(folder / "notes.txt"));
}

TEST_F(DiskCacheTest, AModelUsesOneOnlyIfAsked) {
  const auto compiled_with = [](const Options& options) {
    const Model model = Model::from_source("def f(x): return x * 2", "f.py", options);
    model.prepare({.arguments = {{Tensor::empty(DType::Float32, {4})}}});
    return model.statistics().compiled;
  };
  EXPECT_EQ(compiled_with({.cache_folder = folder}), 1);
  EXPECT_EQ(compiled_with({.cache_folder = folder}), 0);
  EXPECT_EQ(compiled_with({}), 1);
}

}  // namespace
}  // namespace braze::test
