#include <cuda_runtime_api.h>

#include <algorithm>
#include <map>

#include "gemmprof/module.hpp"
#include "measure/timer.hpp"

namespace gemmprof::profiler {
namespace {

template <class Object, cudaError_t (*destroy)(Object*)>
struct Destroyer {
  void operator()(Object* object) const { destroy(object); }
};

using Event = std::unique_ptr<CUevent_st, Destroyer<CUevent_st, cudaEventDestroy>>;
using Graph = std::unique_ptr<CUgraph_st, Destroyer<CUgraph_st, cudaGraphDestroy>>;
using Replay = std::unique_ptr<CUgraphExec_st, Destroyer<CUgraphExec_st, cudaGraphExecDestroy>>;

/// The host queues at most this many turns ahead of the GPU, and then reuses their events.
constexpr std::size_t kEventRing = 1024;
constexpr double kEventResolutionUs = 0.5;

Graph capture(const Turn& turn, Stream stream) {
  // Thread-local, because compiler threads may call into the driver meanwhile.
  check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal),
             "cudaStreamBeginCapture");
  cudaGraph_t graph = nullptr;
  try {
    turn.launch_all();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  check_cuda(cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");
  return Graph(graph);
}

Replay record(const Turn& turn, Stream stream) {
  const Graph graph = capture(turn, stream);
  cudaGraphExec_t executable = nullptr;
  check_cuda(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0), "cudaGraphInstantiate");
  Replay replay(executable);
  // Otherwise the first replay would pay for the upload.
  check_cuda(cudaGraphUpload(executable, stream), "cudaGraphUpload");
  return replay;
}

class GpuTimer final : public Timer {
 public:
  GpuTimer(Stream stream, bool use_graphs) : stream_(stream), use_graphs_(use_graphs) {}

  void prepare(std::span<const Turn> turns) override {
    while (events_.size() < std::min(turns.size() + 1, kEventRing)) {
      cudaEvent_t created = nullptr;
      check_cuda(cudaEventCreate(&created), "cudaEventCreate");
      events_.emplace_back(created);
    }
    if (!use_graphs_) return;
    for (const Turn& turn : turns) {
      if (!replays_.contains(turn)) replays_.emplace(turn, record(turn, stream_));
    }
  }

  // Turn i lies between events i and i + 1.
  std::vector<double> time(std::span<const Turn> turns) override {
    std::vector<double> times_us;
    times_us.reserve(turns.size());
    check_cuda(cudaEventRecord(event(0), stream_), "cudaEventRecord");
    for (std::size_t i = 0; i < turns.size(); ++i) {
      if (i + 1 >= kEventRing) times_us.push_back(elapsed_us(times_us.size()));
      if (use_graphs_) {
        check_cuda(cudaGraphLaunch(replays_.at(turns[i]).get(), stream_), "cudaGraphLaunch");
      } else {
        turns[i].launch_all();
      }
      check_cuda(cudaEventRecord(event(i + 1), stream_), "cudaEventRecord");
    }
    check_cuda(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
    while (times_us.size() < turns.size()) times_us.push_back(elapsed_us(times_us.size()));
    return times_us;
  }

  void forget() override { replays_.clear(); }

 private:
  cudaEvent_t event(std::size_t index) const { return events_[index % kEventRing].get(); }

  double elapsed_us(std::size_t turn) const {
    check_cuda(cudaEventSynchronize(event(turn + 1)), "cudaEventSynchronize");
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, event(turn), event(turn + 1)),
               "cudaEventElapsedTime");
    return std::max(milliseconds * 1e3, kEventResolutionUs);
  }

  Stream stream_;
  bool use_graphs_;
  std::vector<Event> events_;
  std::map<Turn, Replay> replays_;
};

}  // namespace

std::unique_ptr<Timer> make_gpu_timer(Device& gpu, bool use_graphs) {
  return std::make_unique<GpuTimer>(gpu.stream(), use_graphs);
}

}  // namespace gemmprof::profiler
