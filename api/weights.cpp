#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "api/file_kinds.h"
#include "braze/io.h"
#include "frontend/archive/checkpoint.h"
#include "frontend/archive/describe.h"
#include "runtime/fail.h"

namespace braze {
namespace {

namespace fs = std::filesystem;

NamedTensors read_whole(const api::TensorFile& file, const fs::path& path) {
  if (api::is_safetensors(file)) return read_safetensors(path);
  if (api::is_zip(file)) return archive::read_checkpoint(path);
  api::reject_foreign(file);
  file.reject(
      "it is no safetensors file, no checkpoint from torch.save, and no valid index of shards");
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
    if (is_new) loaded->second = read_whole(api::TensorFile(folder / shard), folder / shard);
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
  const auto index = nlohmann::json::parse(file.bytes(), nullptr, /*allow_exceptions=*/false);
  if (!index.is_object()) return read_whole(file, path);
  if (!index.contains("weight_map") || !index["weight_map"].is_object()) {
    file.reject("it is JSON, but lacks the \"weight_map\" of an index of shards");
  }
  return read_shards(file, path.parent_path(), index["weight_map"]);
}

std::map<std::string, std::string> read_extra_files(const fs::path& archive) {
  return archive::extra_files(archive::Zip(archive, archive::Zip::Contents::Archive));
}

}  // namespace braze
