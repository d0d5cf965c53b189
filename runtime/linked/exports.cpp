// All that a compiled library exports, each with its own name in the place of `braze_export`.

#include "runtime/c_errors.h"
#include "runtime/c_model.h"
#include "runtime/linked/linked.h"

extern "C" {

/// `braze run` knows a library by this name.
std::uint32_t braze_export_braze_abi() { return BRAZE_ABI_VERSION; }

braze_status braze_export_load(const braze_options* options, braze_model** model,
                               braze_error** error) {
  using namespace braze::runtime;
  return give(model, error, [&] {
    const HostOptions host(options);
    return model_of(load_linked_library(), host);
  });
}
}
