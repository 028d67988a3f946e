target_sources(gemmprof_profiler PRIVATE
  backend.cpp channel.cpp child_process.cpp deadline.cpp interrupt.cpp pool.cpp protocol.cpp
  worker.cpp)
