// cuDNN's graph interface, loaded on first use.
#pragma once

#include <cudnn_graph.h>

#include <memory>
#include <string>
#include <vector>

#include "gemmprof/status.hpp"
#include "runtime/cuda_library.hpp"

namespace gemmprof::cudnn {

struct Api {
  CudaLibrary library{"cudnn", {CUDNN_MAJOR}};
  GEMMPROF_LOADED(create, cudnnCreate);
  GEMMPROF_LOADED(destroy, cudnnDestroy);
  GEMMPROF_LOADED(set_stream, cudnnSetStream);
  GEMMPROF_LOADED(error_string, cudnnGetErrorString);
  GEMMPROF_LOADED(create_descriptor, cudnnBackendCreateDescriptor);
  GEMMPROF_LOADED(destroy_descriptor, cudnnBackendDestroyDescriptor);
  GEMMPROF_LOADED(set_attribute, cudnnBackendSetAttribute);
  GEMMPROF_LOADED(get_attribute, cudnnBackendGetAttribute);
  GEMMPROF_LOADED(finalize, cudnnBackendFinalize);
  GEMMPROF_LOADED(execute, cudnnBackendExecute);
};

inline const Api& api() {
  static const Api kApi;
  return kApi;
}

inline void check(cudnnStatus_t status, const char* call) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  throw Error(Status::kInternal, std::string(call) + ": " + api().error_string(status));
}

/// It keeps alive the descriptors that it refers to.
class Descriptor {
 public:
  using Name = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type) {
    cudnnBackendDescriptor_t created = nullptr;
    check(api().create_descriptor(type, &created), "cudnnBackendCreateDescriptor");
    owner_.reset(created, api().destroy_descriptor);
  }

  cudnnBackendDescriptor_t get() const { return owner_.get(); }

  template <class T>
  Descriptor& set(Name name, Type type, const std::vector<T>& values) {
    check(api().set_attribute(get(), name, type, std::ssize(values),
                              static_cast<const void*>(values.data())),
          "cudnnBackendSetAttribute");
    return *this;
  }

  Descriptor& set(Name name, const std::vector<std::int64_t>& values) {
    return set(name, CUDNN_TYPE_INT64, values);
  }

  Descriptor& refer(Name name, const Descriptor& part) {
    parts_.push_back(part);
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::vector{part.get()});
  }

  /// cuDNN overwrites as many of `values` as it has, and the rest are dropped.
  template <class T>
  std::vector<T> read(Name name, Type type, std::vector<T> values) const {
    std::int64_t count = 0;
    check(api().get_attribute(get(), name, type, std::ssize(values), &count,
                              static_cast<void*>(values.data())),
          "cudnnBackendGetAttribute");
    if (count < std::ssize(values)) values.resize(count);
    return values;
  }

  /// False if cuDNN does not offer what it describes.
  bool finalize() const { return api().finalize(get()) == CUDNN_STATUS_SUCCESS; }

  Descriptor finalized() const {
    check(api().finalize(get()), "cudnnBackendFinalize");
    return *this;
  }

 private:
  std::vector<Descriptor> parts_;
  std::shared_ptr<void> owner_;
};

}  // namespace gemmprof::cudnn
