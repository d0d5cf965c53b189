#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "braze/abi.h"
#include "runtime/library.h"

/// The models of the C interface.
namespace braze::runtime {

/// What `braze_options` ask for. Null gives the defaults.
struct HostOptions {
  explicit HostOptions(const braze_options* options);

  int threads = 0;
  std::function<void(std::string_view)> print;
};

/// A library's or the compiler's. The host and each instance hold it.
class CModel : public braze_model, public std::enable_shared_from_this<CModel> {
 public:
  explicit CModel(Device where);
  virtual ~CModel();

  virtual Code& code() = 0;
  /// Gives an error of the code's the places that the user knows.
  virtual void locate(Error& /*error*/) {}
  [[nodiscard]] virtual bool reads_offsets() const { return true; }

  /// From now until `leave_host`, the host holds it.
  braze_model* hand_to_host();
  void leave_host() { std::exchange(held_by_host_, nullptr); }

  const braze_method* listed(std::size_t index) const;
  const braze_method& describe(const Method& method);

 protected:
  /// For constructors. Both arguments live as long as the code does.
  void list(const Method& method, std::span<const std::string> signatures = {});

 private:
  struct Description {
    braze_method method;
    std::vector<braze_parameter> parameters;
    std::vector<const char*> signatures;
  };

  Description& description_of(const Method& method);

  std::shared_ptr<CModel> held_by_host_;
  std::vector<const braze_method*> listed_;
  std::mutex describing_;
  std::map<const Method*, Description> descriptions_;
};

/// The table of all models of this copy of the runtime.
const braze_api& c_functions();

/// For the host to free.
braze_model* model_of(std::unique_ptr<Library> library, const HostOptions& options);

}  // namespace braze::runtime
