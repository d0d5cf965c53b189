#include "runtime/c_model.h"

#include "runtime/c_errors.h"
#include "runtime/c_instance.h"
#include "runtime/fail.h"
#include "runtime/thread_pool.h"

namespace braze::runtime {
namespace {

constexpr int kMostThreads = 1024;

class LibraryModel final : public CModel {
 public:
  LibraryModel(std::unique_ptr<Library> library, const HostOptions& options)
      : CModel(library->device()),
        pool_(options.threads > 0 ? options.threads : ThreadPool::available_cpus()),
        library_(std::move(library)) {
    library_->context.pool = &pool_;
    library_->context.print = options.print;
    for (const Library::Entry& entry : library_->contents().entries) {
      list(entry.method, entry.signatures);
    }
  }

  Code& code() override { return *library_; }
  [[nodiscard]] bool reads_offsets() const override { return library_->contents().reads_offsets; }

 private:
  ThreadPool pool_;
  std::unique_ptr<Library> library_;
};

CModel& own(braze_model* model) { return *static_cast<CModel*>(model); }
CInstance& own(braze_instance* instance) { return *static_cast<CInstance*>(instance); }

std::string_view name_or_entry(const char* name) { return name != nullptr ? name : ""; }

braze_status method_named(braze_model* model, const char* name, const braze_method** method,
                          braze_error** error) {
  return give(method, error, [&] {
    try {
      return &own(model).describe(own(model).code().method(name_or_entry(name)));
    } catch (Error& fault) {
      own(model).locate(fault);
      throw;
    }
  });
}

braze_status instance_new(braze_model* model, braze_instance** instance, braze_error** error) {
  return give(instance, error, [&] { return new CInstance(own(model).shared_from_this()); });
}

braze_status instance_clone(braze_instance* instance, braze_instance** clone, braze_error** error) {
  return give(clone, error, [&] { return own(instance).clone().release(); });
}

braze_status instance_reset(braze_instance* instance, braze_error** error) {
  return guarded(error, [&] { own(instance).reset(); });
}

braze_status instance_watch(braze_instance* instance, const volatile int* flag,
                            braze_error** error) {
  return guarded(error, [&] { own(instance).watch(flag); });
}

braze_status call(braze_instance* instance, const char* method, const braze_value* arguments,
                  std::size_t count, const braze_value** result, braze_error** error) {
  return guarded(error, [&] {
    if (result != nullptr) *result = nullptr;
    own(instance).call(name_or_entry(method), array_of(arguments, count, "the array of arguments"),
                       std::nullopt, result);
  });
}

braze_status call_into(braze_instance* instance, const char* method, const braze_value* arguments,
                       std::size_t count, const braze_value* outputs, std::size_t output_count,
                       const braze_value** result, braze_error** error) {
  return guarded(error, [&] {
    if (result != nullptr) *result = nullptr;
    own(instance).call(name_or_entry(method), array_of(arguments, count, "the array of arguments"),
                       array_of(outputs, output_count, "the array of outputs"), result);
  });
}

constexpr braze_api kApi{
    .version = BRAZE_ABI_VERSION,
    .model_free = [](braze_model* model) { own(model).leave_host(); },
    .method_at = [](braze_model* model, std::size_t index) { return own(model).listed(index); },
    .method_named = method_named,
    .instance_new = instance_new,
    .instance_clone = instance_clone,
    .instance_reset = instance_reset,
    .instance_free = [](braze_instance* instance) { delete &own(instance); },
    .call = call,
    .call_into = call_into,
    .launched =
        [](const braze_instance* instance) {
          return static_cast<const CInstance*>(instance)->launched();
        },
    .instance_watch = instance_watch,
    .reads_offsets = [](const braze_model* model) -> std::int32_t {
      return static_cast<const CModel*>(model)->reads_offsets() ? 1 : 0;
    }};

}  // namespace

HostOptions::HostOptions(const braze_options* options) {
  if (options == nullptr) return;
  require_version(options->version, "braze_default_options");
  threads = options->threads;
  if (threads < 0 || threads > kMostThreads) {
    misuse("the number of threads is {}, but must be from 0 to {}", threads, kMostThreads);
  }
  if (options->print == nullptr) return;
  print = [callback = options->print, user = options->user](std::string_view text) {
    if (callback(user, text.data(), text.size()) != 0) {
      fail("OSError", "the host's print callback failed");
    }
  };
}

CModel::CModel(Device where) : braze_model{&kApi, static_cast<braze_device>(where)} {}
CModel::~CModel() = default;

braze_model* CModel::hand_to_host() {
  held_by_host_ = shared_from_this();
  return this;
}

const braze_method* CModel::listed(std::size_t index) const {
  return index < listed_.size() ? listed_[index] : nullptr;
}

const braze_method& CModel::describe(const Method& method) {
  const std::lock_guard lock(describing_);
  return description_of(method).method;
}

void CModel::list(const Method& method, std::span<const std::string> signatures) {
  Description& description = description_of(method);
  for (const std::string& text : signatures) description.signatures.push_back(text.c_str());
  description.method.signatures = description.signatures.data();
  description.method.signature_count = description.signatures.size();
  listed_.push_back(&description.method);
}

CModel::Description& CModel::description_of(const Method& method) {
  if (const auto known = descriptions_.find(&method); known != descriptions_.end()) {
    return known->second;
  }
  Description description{};
  for (const Method::Parameter& each : method.parameters) {
    description.parameters.push_back({each.name.c_str(), each.annotation.c_str(), each.has_default,
                                      each.takes_position, each.takes_keyword});
  }
  description.method = {method.name.c_str(), description.parameters.data(),
                        description.parameters.size()};
  return descriptions_[&method] = std::move(description);
}

const braze_api& c_functions() { return kApi; }

braze_model* model_of(std::unique_ptr<Library> library, const HostOptions& options) {
  return std::make_shared<LibraryModel>(std::move(library), options)->hand_to_host();
}

}  // namespace braze::runtime
