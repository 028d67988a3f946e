target_sources(gemmprof_profiler PRIVATE
  cell.cpp columns.cpp csv.cpp json.cpp output_file.cpp printer.cpp progress.cpp rates.cpp report.cpp
  junit.cpp order.cpp ranking.cpp table.cpp terminal.cpp verdict.cpp workload_summary.cpp)
target_sources(gemmprof_profiler PRIVATE journal.cpp json_reader.cpp saved_report.cpp)
target_link_libraries(gemmprof_profiler PRIVATE gemmprof_csv)
