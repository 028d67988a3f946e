target_sources(gemmprof_profiler PRIVATE no_match.cpp planner.cpp plugin_choice.cpp selection.cpp
                                         signatures.cpp tiles.cpp traits.cpp)
