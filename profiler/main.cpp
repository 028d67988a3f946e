#include "cli/program.hpp"

int main(int argc, char** argv) { return gemmprof::profiler::run_program({argv, argv + argc}); }
