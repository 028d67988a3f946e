target_sources(
  gemmprof_library PRIVATE catalog.cpp constraints.cpp cost_model.cpp geometry.cpp inputs.cpp kernel_cost.cpp kernel_name.cpp
                           launch_plan.cpp make_kernel.cpp ranking.cpp search_space.cpp spills.cpp)
