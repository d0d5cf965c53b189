#include "api/ahead/linker.h"

#include <algorithm>
#include <array>

#include "api/ahead/data_object.h"
#include "api/ahead/runtimes.h"
#include "api/library_name.h"
#include "runtime/fail.h"

namespace braze::api {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// Files in the workshop.
constexpr const char* kLibrary = "library";
constexpr const char* kHeader = "header";
constexpr const char* kCode = "code.o";
constexpr const char* kWeights = "weights.o";

/// Each is the runtime's braze_export_X, and becomes NAME_X.
constexpr std::array kExports{"load", "braze_abi"};

/// The default script for x86-64 does this by itself.
constexpr std::string_view kWeightsLast =
    "SECTIONS { .lrodata ALIGN(CONSTANT(MAXPAGESIZE)) : { *(.lrodata.*) } } INSERT AFTER .bss;";

const fs::path& checked(const fs::path& path) {
  if (path.extension() != ".so" && path.extension() != ".a") {
    fail("ValueError", "the name of a library ends in .so or .a, but '{}' does not", path.string());
  }
  return path;
}

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Linker::Linker(const fs::path& path, codegen::Family family)
    : path_(checked(path)),
      name_(library_name(path)),
      family_(family),
      runtime_(prelinked_runtime(family)) {
  Workshop::require_writable(path);
}

void Linker::link(const Linkable& parts, std::string_view header) const {
  const Workshop workshop(path_);
  const Words objects = write_objects(workshop, parts);
  if (path_.extension() == ".so") {
    link_shared(workshop, objects);
  } else {
    link_static(workshop, objects);
  }
  workshop.write(kHeader, header);
  workshop.deliver(std::array<std::pair<std::string, fs::path>, 2>{
      {{kLibrary, path_}, {kHeader, path_.parent_path() / (name_ + ".h")}}});
}

std::string Linker::tool(const char* name) const {
  if (family_ == codegen::kHostFamily) return name;
  return fmt::format("aarch64-linux-gnu-{}", name == std::string_view("cc") ? "gcc" : name);
}

/// Gives all but the weights.
Words Linker::write_objects(const Workshop& workshop, const Linkable& parts) const {
  std::vector<Datum> weights;
  Words blocks;
  for (const Image::Block& block : parts.image.blocks) {
    blocks.push_back(fmt::format("{}_weights_{}", name_, blocks.size()));
    weights.push_back({.symbol = blocks.back(), .pieces = block, .is_large = true});
  }
  write_data_object(workshop.create(kWeights), family_, weights);

  Words tables;
  for (const std::string& topic : parts.image.tables) tables.push_back("braze_part_" + topic);
  // As runtime/linked/parts.h has it.
  const std::array<Datum, 5> data{{
      {.symbol = "braze_linked_parts",
       .pointers = {"braze_image", "braze_blocks", "braze_kernels", "braze_tables",
                    parts.uses_gpu ? "braze_part_gpu" : ""}},
      {.symbol = "braze_image", .pieces = {std::as_bytes(std::span(parts.image.bytes))}},
      {.symbol = "braze_blocks", .pointers = blocks},
      {.symbol = "braze_kernels", .pointers = parts.kernels},
      {.symbol = "braze_tables", .pointers = tables},
  }};
  Words objects{"runtime.o", "parts.o"};
  workshop.write(objects[0], runtime_);
  write_data_object(workshop.create(objects[1]), family_, data);
  for (const std::string& object : parts.objects) {
    workshop.write(objects.emplace_back(fmt::format("kernels{}.o", objects.size())), object);
  }
  return objects;
}

void Linker::link_shared(const Workshop& workshop, const Words& objects) const {
  Words command{tool("cc"), "-shared", "-s", "-fno-use-linker-plugin", "-o", kLibrary, kWeights};
  command.emplace_back("-Wl,--gc-sections,--version-script=exports,-z,relro,-z,now");
  command.insert(command.end(), {"-Xlinker", "--soname=" + path_.filename().string()});
  std::string exports;
  for (const char* each : kExports) {
    command.push_back(fmt::format("-Wl,--defsym={0}_{1}=braze_export_{1}", name_, each));
    exports += fmt::format("{}_{}; ", name_, each);
  }
  workshop.write("exports", "{ global: " + exports + "local: *; };");
  if (family_ == codegen::Family::AArch64) {
    workshop.write("layout", kWeightsLast);
    command.emplace_back("-Wl,-T,layout");
  }
  workshop.run(joined(joined(std::move(command), objects), {"-Wl,--as-needed", "-lm"}));
}

/// One member has all the code, with no global symbol but its own, so that it clashes with nothing
/// of the host's, or of another such library's. The other has the weights.
void Linker::link_static(const Workshop& workshop, const Words& objects) const {
  Words link{tool("cc"), "-r", "-nostdlib", "-fno-use-linker-plugin", "-o", kCode};
  link.emplace_back("-Wl,--gc-sections");
  Words hide{tool("objcopy"), "--strip-unneeded", kCode};
  for (const char* each : kExports) {
    link.push_back(fmt::format("-Wl,-u,braze_export_{}", each));
    hide.push_back(fmt::format("--redefine-sym=braze_export_{1}={0}_{1}", name_, each));
    hide.push_back(fmt::format("--keep-global-symbol={}_{}", name_, each));
  }
  workshop.run(joined(std::move(link), objects));
  workshop.run(hide);
  workshop.run({tool("ar"), "rcsD", kLibrary, kCode, kWeights});
}

}  // namespace braze::api
