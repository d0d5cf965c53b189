#include "api/header_text.h"

#include <fmt/core.h>

#include <string_view>

namespace braze::api {
namespace {

using Entry = runtime::Library::Entry;

constexpr std::string_view kAbi =
#include "abi_text.inc"
    ;

/// Printable ASCII that can stand in a comment, and means the same in a string literal.
std::string escaped(std::string_view text, std::string_view also = "") {
  std::string result;
  char last = '\0';
  for (const char byte : text) {
    const bool completes_mark = (last == '*' && byte == '/') || (last == '/' && byte == '*') ||
                                (last == '?' && byte == '?');
    if (byte < ' ' || byte > '~' || byte == '\\' || completes_mark ||
        also.find(byte) != also.npos) {
      result += fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
    } else {
      result += byte;
    }
    last = byte;
  }
  return result;
}

std::string name_literal(const Entry& entry) {
  return entry.method.name.empty() ? "NULL" : '"' + escaped(entry.method.name, "\"") + '"';
}

std::string entries_text(std::span<const Entry> entries) {
  std::string text;
  for (const Entry& entry : entries) {
    for (const std::string& signature : entry.signatures) {
      text += fmt::format(" *     {} {}\n", name_literal(entry), escaped(signature));
    }
  }
  return text;
}

constexpr std::string_view kHeader =
    R"(/* The model {name}, which `braze compile` wrote for {target}.
 *
 * Its methods, by their names in `braze_call`, and the arguments that each was compiled for. Sizes
 * of one name are equal. A number or a text that is spelled out must be given as it stands.
 *
{entries} *
 * To call it:
 *
 *     braze_model* model = NULL;
 *     braze_instance* instance = NULL;
 *     braze_error* error = NULL;
 *     const braze_value* result = NULL;
 *     braze_value arguments[] = {{...}};  // braze_wrap(data, BRAZE_FLOAT32, rank, sizes), braze_int(3)
 *
 *     if ({name}_load(NULL, &model, &error) || braze_instance_new(model, &instance, &error) ||
 *         braze_call(instance, {first}, arguments, sizeof arguments / sizeof arguments[0], &result,
 *                    &error)) {{
 *       fputs(error->report, stderr);
 *     }} else if (result->kind == BRAZE_KIND_TENSOR) {{
 *       use(result->as.tensor.data, braze_numel(&result->as.tensor));
 *     }}
 *     braze_error_free(error);
 *     braze_instance_free(instance);
 *     braze_model_free(model);
 */
#ifndef BRAZE_MODEL_{name}_H
#define BRAZE_MODEL_{name}_H

{abi}
#ifdef __cplusplus
extern "C" {{
#endif

/* Makes the model, which `braze_model_free` frees. Null options are the defaults. It fails if this
 * machine cannot run the model's code. */
braze_status {name}_load(const braze_options* options, braze_model** model, braze_error** error);

/* The BRAZE_ABI_VERSION of the library. */
uint32_t {name}_braze_abi(void);

#ifdef __cplusplus
}}
#endif

#endif
)";

}  // namespace

std::string header_text(const std::string& name, std::span<const Entry> entries,
                        const std::string& target) {
  return fmt::format(kHeader, fmt::arg("name", name), fmt::arg("target", escaped(target)),
                     fmt::arg("entries", entries_text(entries)),
                     fmt::arg("first", name_literal(entries.front())), fmt::arg("abi", kAbi));
}

}  // namespace braze::api
