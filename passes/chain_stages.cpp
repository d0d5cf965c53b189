#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/launch.h"
#include "passes/passes.h"
#include "passes/schedule/image_rows.h"

namespace braze::passes {
namespace {

using namespace ir;
using namespace scheduling;

/// A smaller image stays in the second-level cache anyway.
constexpr double kLeastImageBytes = 256 << 10;
/// The weights and the rows in use have to stay there.
constexpr double kMostChainBytes = 640 << 10;
/// A shorter row fills no register tile.
constexpr std::int64_t kLeastPixels = 12;
/// Of the work, for each further thread.
constexpr double kMostRepeatedShare = 0.08;

/// A launch whose result only one other reads, row by row.
struct Link {
  const Node* source;
  const Node* reader;
  ImageAxes image;
  RowsRead read;

  [[nodiscard]] double row_bytes() const {
    return static_cast<double>(image.row_elements() * size_of(source->output()->dtype));
  }
  [[nodiscard]] double bytes() const {
    return row_bytes() * static_cast<double>(image.height() * estimate(image.image.extent));
  }
};
using Chain = std::vector<Link>;

std::optional<ImageAxes> image_of(const Node& node) {
  if (node.op != Op::Launch || has_effect(node) || !node.launch.faults.empty() ||
      node.outputs.size() != 1) {
    return std::nullopt;
  }
  const std::optional<ImageAxes> axes = image_axes_of(*node.launch.kernel);
  return axes && known_le(kLeastPixels, axes->pixel.extent) ? axes : std::nullopt;
}

/// With both kernels in the same terms.
std::optional<Link> link_between(const Node& source, const Node& reader) {
  Draft draft;
  const Kernel first = adopt(draft, source);
  const Kernel second = adopt(draft, reader);
  const std::optional<ImageAxes> image = image_axes_of(first);
  const auto read = image ? rows_read_by(second, first.stores[0].slot, *image) : std::nullopt;
  if (!read) return std::nullopt;
  return Link{&source, &reader, *image, *read};
}

/// The largest image first.
std::vector<Link> find_links(const Block& block, const Uses& uses, const Effects& effects) {
  std::vector<Link> links;
  for (const Node& source : block.nodes) {
    if (!image_of(source) || effects.is_mutable(source.output())) continue;
    const std::span<const Uses::Use> readers = uses.of(source.output());
    if (readers.size() != 1 || readers[0].block != &block || !image_of(*readers[0].node)) continue;
    const std::optional<Link> link = link_between(source, *readers[0].node);
    if (link && link->bytes() >= kLeastImageBytes) links.push_back(*link);
  }
  std::ranges::stable_sort(links, std::greater(), &Link::bytes);
  return links;
}

double weight_bytes_of(const Node& node) {
  const std::optional<Contraction>& product = node.launch.kernel->contraction;
  if (!product) return 0;
  return static_cast<double>(estimate(points_of(product->depth) * product->column.extent)) *
         sizeof(float);
}

double work_in(const Node& node) {
  return static_cast<double>(estimate(work_of(*node.launch.kernel)));
}

bool is_feasible(const Chain& chain, const Timeline& timeline) {
  const Node& last = *chain.back().reader;
  double bytes = weight_bytes_of(last);
  double work = work_in(last);
  double repeated = 0;
  std::int64_t shared_rows = 0;  // That the threads on both sides of a cut make.
  for (auto link = chain.rbegin(); link != chain.rend(); ++link) {
    if (timeline.inputs_may_change(*link->source, timeline.position(last))) return false;
    bytes += weight_bytes_of(*link->source) + link->row_bytes() * double(link->read.count);
    shared_rows =
        std::max<std::int64_t>((shared_rows - 1) * link->read.stride + link->read.count, 0);
    work += work_in(*link->source);
    repeated += work_in(*link->source) * double(shared_rows) / double(link->image.height());
  }
  return bytes <= kMostChainBytes && repeated <= kMostRepeatedShare * work;
}

std::vector<Chain> form_chains(const std::vector<Link>& links, const Timeline& timeline) {
  std::vector<Chain> chains;
  std::unordered_set<const Node*> fed;
  for (const Link& link : links) {
    if (fed.contains(link.reader)) continue;
    const auto is_before = [&](const Chain& chain) { return chain.back().reader == link.source; };
    const auto is_after = [&](const Chain& chain) { return chain.front().source == link.reader; };
    Chain joined{link};
    for (const Chain& chain : chains) {
      if (is_before(chain)) joined.insert(joined.begin(), chain.begin(), chain.end());
      if (is_after(chain)) joined.insert(joined.end(), chain.begin(), chain.end());
    }
    if (!is_feasible(joined, timeline)) continue;
    std::erase_if(chains, [&](const Chain& chain) { return is_before(chain) || is_after(chain); });
    chains.push_back(std::move(joined));
    fed.insert(link.reader);
  }
  // Without a window these are no images, and their rows may be few and long.
  std::erase_if(chains, [](const Chain& chain) {
    return std::ranges::all_of(chain, [](const Link& link) { return link.read.count == 1; });
  });
  return chains;
}

Node launch_of(const Chain& chain) {
  std::vector<const Node*> stages;
  for (const Link& link : chain) stages.push_back(link.source);
  stages.push_back(chain.back().reader);
  return make_staged_launch(stages);
}

}  // namespace

void chain_stages(Graph& graph, const Effects& effects) {
  const Uses uses(graph);
  for (const auto& block : graph.blocks) {
    const std::vector<Link> links = find_links(*block, uses, effects);
    if (links.empty()) continue;
    std::unordered_map<const Node*, Node> launches;
    std::unordered_set<const Node*> absorbed;
    for (const Chain& chain : form_chains(links, Timeline(*block, effects))) {
      launches.emplace(chain.back().reader, launch_of(chain));
      for (const Link& link : chain) absorbed.insert(link.source);
    }
    for (Node& node : block->nodes) {
      if (auto launch = launches.extract(&node)) node = std::move(launch.mapped());
    }
    erase_nodes(*block, [&](const Node& node) { return absorbed.contains(&node); });
  }
}

}  // namespace braze::passes
