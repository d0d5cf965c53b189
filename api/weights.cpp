#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>

#include "api/file_kinds.h"
#include "braze/io.h"
#include "frontend/archive/checkpoint.h"
#include "frontend/archive/describe.h"
#include "runtime/fail.h"

namespace braze {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNoWeights = "it is not a safetensors file or a torch.save file";

/// Nothing for a file that may yet be an index.
std::optional<NamedTensors> read_whole(const api::TensorFile& file, const fs::path& path) {
  if (api::is_safetensors(file)) return api::read_safetensors(file, api::Misaligned::Mapped);
  if (api::is_zip(file)) return archive::read_checkpoint(path);
  api::reject_foreign(file);
  return std::nullopt;
}

NamedTensors read_shards(const api::TensorFile& index, const fs::path& folder,
                         const nlohmann::json& homes) {
  std::map<std::string, NamedTensors> shards;
  NamedTensors tensors;
  for (const auto& [name, home] : homes.items()) {
    const fs::path shard = home.is_string() ? home.get<std::string>() : "";
    if (shard.empty() || shard.is_absolute() || std::ranges::count(shard, "..") > 0) {
      index.reject(fmt::format("the shard of '{}' is no file beside it", name));
    }
    const auto [loaded, is_new] = shards.try_emplace(shard);
    if (is_new) {
      const api::TensorFile file(folder / shard);
      std::optional<NamedTensors> whole = read_whole(file, folder / shard);
      if (!whole) file.reject(kNoWeights);
      loaded->second = *std::move(whole);
    }
    const auto found = loaded->second.find(name);
    if (found == loaded->second.end()) {
      index.reject(fmt::format("its shard {} lacks the tensor '{}'", shard.string(), name));
    }
    tensors.insert(*found);
  }
  return tensors;
}

}  // namespace

NamedTensors read_weights(const fs::path& path) {
  const api::TensorFile file(path);
  if (std::optional<NamedTensors> tensors = read_whole(file, path)) return *std::move(tensors);
  file.require_short(file.bytes().size(), fmt::format("{}, and as an index it", kNoWeights));
  nlohmann::json index;
  try {
    index = nlohmann::json::parse(file.bytes());
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();
    file.reject(fmt::format("{}, nor the JSON index of shards ({})", kNoWeights,
                            cause.substr(cause.find(' ') + 1)));
  }
  if (!index.contains("weight_map") || !index["weight_map"].is_object()) {
    file.reject("it is JSON, but lacks the \"weight_map\" of an index of shards");
  }
  return read_shards(file, path.parent_path(), index["weight_map"]);
}

std::map<std::string, std::string> read_extra_files(const fs::path& archive) {
  return archive::extra_files(archive::Zip(archive, archive::Zip::Contents::Archive));
}

}  // namespace braze
