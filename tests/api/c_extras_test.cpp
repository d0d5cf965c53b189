#include <gmock/gmock.h>

#include <string_view>

#include "braze/braze.h"

namespace {

TEST(CInterface, TakesOperatorsAndSetsAttributes) {
  const braze_operator twice{"my::twice", "def twice(n): return 2 * n"};
  braze_compiler_options options = braze_default_compiler_options();
  options.operators = &twice;
  options.operator_count = 1;
  braze_model* model = nullptr;
  braze_instance* instance = nullptr;
  ASSERT_EQ(braze_load_text("import torch\nn = 1\ndef main(): return torch.ops.my.twice(n)", "a.py",
                            &options, nullptr, &model, nullptr),
            BRAZE_OK);
  ASSERT_EQ(braze_instance_new(model, &instance, nullptr), BRAZE_OK);

  const braze_value four = braze_int(4);
  const braze_value* result = nullptr;
  ASSERT_EQ(braze_call(instance, "set:n", &four, 1, nullptr, nullptr), BRAZE_OK);
  ASSERT_EQ(braze_call(instance, nullptr, nullptr, 0, &result, nullptr), BRAZE_OK);
  EXPECT_EQ(result->as.integer, 8);
  ASSERT_EQ(braze_call(instance, "get:n", nullptr, 0, &result, nullptr), BRAZE_OK);
  EXPECT_EQ(result->as.integer, 4);
  braze_instance_free(instance);
  braze_model_free(model);
}

TEST(CInterface, GivesExtraFiles) {
  braze_model* model = nullptr;
  ASSERT_EQ(braze_load_file(BRAZE_SOURCE_DIR "/tests/archive/small.pt", nullptr, nullptr, &model,
                            nullptr),
            BRAZE_OK);
  const braze_file* files = nullptr;
  std::size_t count = 0;
  ASSERT_EQ(braze_extra_files(model, &files, &count, nullptr), BRAZE_OK);
  ASSERT_EQ(count, 1U);
  EXPECT_STREQ(files[0].name, "rate.txt");
  EXPECT_EQ(std::string_view(files[0].bytes.data, files[0].bytes.size), "16000");
  EXPECT_EQ(braze_extra_files(model, nullptr, &count, nullptr), BRAZE_MISUSE);
  braze_model_free(model);
}

}  // namespace
