#include "frontend/archive/checkpoint.h"

#include <algorithm>
#include <set>

#include "frontend/archive/stored_tensors.h"
#include "runtime/fail.h"

namespace braze::archive {
namespace {

using Kind = Pickled::Kind;

/// Where training scripts keep the state dict, the least ambiguous first.
constexpr std::string_view kUsualKeys[] = {"state_dict", "model_state_dict", "model"};

bool is_dict(const Pickled& part) {
  return part.is(Kind::Dict) || part.name() == "collections.OrderedDict";
}

bool is_tensor(const Pickled& part) { return part.name().find("._rebuild_") != std::string::npos; }

const Pickled* find(const Pickled& dict, std::string_view key) {
  for (std::size_t i = 0; i < dict.items.size(); i += 2) {
    if (dict[i].value.is(Value::Tag::Str) && dict[i].text() == key) return &dict[i + 1];
  }
  return nullptr;
}

const Pickled& state_dict_in(const Pickled& saved, int depth = 0) {
  if (is_tensor(saved)) fail("", "it holds one tensor, where a dict of named tensors is needed");
  if (saved.is(Kind::Call) && !is_dict(saved)) {
    fail("",
         "it holds a whole pickled '{}', which only Python can rebuild; save its `state_dict()` "
         "instead",
         saved.name());
  }
  if (!is_dict(saved)) fail("", "it holds no dict of named tensors");
  for (const std::string_view key : kUsualKeys) {
    const Pickled* inner = find(saved, key);
    const bool leads_on =
        inner != nullptr && (inner->is(Kind::Dict) || inner->is(Kind::Call)) && !is_tensor(*inner);
    if (leads_on && depth < 2) return state_dict_in(*inner, depth + 1);
  }
  return saved;
}

}  // namespace

std::map<std::string, Tensor> read_checkpoint(const std::filesystem::path& path) {
  const Zip zip(path, Zip::Contents::Checkpoint);
  return zip.parse("data.pkl", [&](std::string_view bytes) {
    const Pickle pickle(bytes);
    const Pickled& dict = state_dict_in(*pickle.root);
    StoredTensors stored(zip, "data");
    std::map<std::string, Tensor> tensors;
    std::set<const std::byte*> taken;
    for (std::size_t i = 0; i < dict.items.size(); i += 2) {
      const std::string name = str(dict[i].value);
      if (quantisation_of(dict[i + 1]) != nullptr) unsupported("the quantised weight '{}'", name);
      const std::optional<Tensor> tensor = stored.tensor_of(dict[i + 1]);
      if (!tensor) {
        fail("",
             "its entry '{}' is no tensor; save the state dict alone, or under the key "
             "'state_dict', 'model_state_dict' or 'model'",
             name);
      }
      // A module takes over the memory of its weights, and need not tie those that were tied here.
      const bool is_tied = !taken.insert(tensor->data()).second;
      tensors.insert_or_assign(name, is_tied ? tensor->copy_as(tensor->dtype()) : *tensor);
    }
    return tensors;
  });
}

}  // namespace braze::archive
