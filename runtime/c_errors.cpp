#include "runtime/c_errors.h"

#include <new>
#include <vector>

#include "braze/cancel.h"

namespace braze::runtime {
namespace {

class CError : public braze_error {
 public:
  // NOLINTNEXTLINE(*-throw-keyword-missing)
  CError(braze_status code, Error error) : error_(std::move(error)), report_(error_.render()) {
    for (const Place& place : error_.places) {
      places_.push_back({place.file.c_str(), place.line, place.column, place.width,
                         place.text.c_str(), place.note.c_str()});
    }
    static_cast<braze_error&>(*this) = {
        .status = code,
        .report = report_.c_str(),
        .type = error_.type.c_str(),
        .message = error_.message.c_str(),
        .places = places_.data(),
        .place_count = places_.size(),
        .release = [](braze_error* self) { delete static_cast<CError*>(self); }};
  }

 private:
  Error error_;
  std::string report_;
  std::vector<braze_place> places_;
};

/// There may be no memory to make this one.
constinit braze_error out_of_memory{.status = BRAZE_ERROR,
                                    .report = "error: MemoryError: out of memory\n",
                                    .type = "MemoryError",
                                    .message = "out of memory",
                                    .release = braze_keep_error};

braze_error* describe_exception() {
  try {
    throw;
  } catch (const Misuse& error) {
    return new CError(BRAZE_MISUSE, error);
  } catch (const Error& error) {
    if (is_cancellation(error)) return new CError(BRAZE_CANCELLED, error);
    return new CError(error.kind == Error::Kind::Program ? BRAZE_ERROR : BRAZE_UNSUPPORTED, error);
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  } catch (const std::exception& error) {
    return new CError(BRAZE_BUG, Error(Error::Kind::Program, "", error.what()));
  } catch (...) {
    return new CError(BRAZE_BUG, Error(Error::Kind::Program, "", "an unknown exception"));
  }
}

}  // namespace

void require_version(std::uint32_t version, const char* initialiser) {
  if (version == 0) misuse("the options have no version; start from {}()", initialiser);
  if (version > BRAZE_ABI_VERSION) {
    misuse("the options are of version {} of the C interface, but this library has version {}",
           version, BRAZE_ABI_VERSION);
  }
}

braze_status report_exception(braze_error** error) noexcept {
  braze_error* described = nullptr;
  try {
    described = describe_exception();
  } catch (const std::bad_alloc&) {
    described = &out_of_memory;
  }
  const braze_status status = described->status;
  if (error != nullptr) {
    *error = described;
  } else {
    braze_error_free(described);
  }
  return status;
}

}  // namespace braze::runtime
