// Fits the cost model's constants to timings, and prints the values to put into its source.
//
//   fit_cost_model GPU PATTERN < timings.csv
//
// The timings are from survey.cpp. GPU is as for --arch, and the regular expression picks the
// constants that may change. The fit lowers the squared error of the logarithm, and each constant
// is drawn to its present value, so that one which the timings say little about stays where it is.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <exception>
#include <iostream>
#include <map>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

namespace gemmprof::fitting {

struct FittedConstant {
  std::string name;
  double first;
  double value;
};

std::deque<FittedConstant>& constants() {
  static std::deque<FittedConstant> all;
  return all;
}

/// The model's copy calls this once for each constant, when it first needs it.
const double& fitted(const char* name, double value) {
  return constants().emplace_back(FittedConstant{name, value, value}).value;
}

}  // namespace gemmprof::fitting

#include "fitted_model.inc"

namespace gemmprof::fitting {
namespace {

struct Timing {
  KernelConfig kernel;
  double runtime_us;
};

struct Survey {
  Problem problem;
  std::vector<Timing> timings;
};

std::vector<Survey> read_surveys(std::istream& in) {
  std::vector<Survey> surveys;
  for (std::string line; std::getline(in, line);) {
    std::ranges::replace(line, ',', ' ');
    std::int64_t m = 0, n = 0, k = 0, batches = 0;
    std::string name;
    double runtime_us = 0;
    std::istringstream(line) >> m >> n >> k >> batches >> name >> runtime_us;
    const std::optional<KernelConfig> kernel = parse_kernel_name(name);
    if (!kernel || runtime_us <= 0) continue;
    const Problem problem = make_problem(kernel->signature, m, n, k, batches);
    if (surveys.empty() || surveys.back().problem != problem) surveys.push_back({problem});
    surveys.back().timings.push_back({*kernel, runtime_us});
  }
  if (surveys.empty()) throw Error(Status::kInvalidProblem, "there are no timings on stdin");
  return surveys;
}

struct Score {
  double squared_error = 0;  // The mean, of the logarithm.
  double regret = 0;         // How far the model's pick is behind the fastest, as a mean logarithm.
};

Score score(const std::vector<Survey>& surveys, const Architecture& gpu) {
  Score total;
  const auto count = static_cast<double>(surveys.size());
  for (const auto& [problem, timings] : surveys) {
    const ProblemCost cost = problem_cost(problem, gpu);
    std::map<double, double> runtimes;  // By estimate.
    for (const auto& [kernel, runtime_us] : timings) {
      const double estimate_us = estimate_runtime_us(kernel, kernel_cost(kernel, gpu), cost, gpu);
      total.squared_error += std::pow(std::log(estimate_us / runtime_us), 2) /
                             static_cast<double>(timings.size()) / count;
      runtimes[estimate_us] = runtime_us;
    }
    const double fastest_us = std::ranges::min(timings, {}, &Timing::runtime_us).runtime_us;
    total.regret += std::log(runtimes.begin()->second / fastest_us) / count;
  }
  return total;
}

void fit(const Architecture& gpu, const std::regex& pattern) {
  constexpr double kPull = 1e-4;
  const std::vector<Survey> surveys = read_surveys(std::cin);
  const auto print_score = [&](const char* when) {
    const auto [squared_error, regret] = score(surveys, gpu);
    fmt::print("{}: the error is {:.1f}%, and the first pick {:.1f}% behind the fastest.\n", when,
               100 * std::sqrt(squared_error), 100 * regret);
  };
  const auto loss = [&] {
    double sum = score(surveys, gpu).squared_error;
    for (const FittedConstant& each : constants())
      sum += kPull * std::pow(std::log(each.value / each.first), 2);
    return sum;
  };
  print_score("Before");
  double least = loss();
  for (const double step : {1.5, 1.2, 1.2, 1.08, 1.08, 1.03, 1.01}) {
    for (FittedConstant& each : constants()) {
      if (!std::regex_search(each.name, pattern)) continue;
      for (const double factor : {step, 1 / step}) {
        for (each.value *= factor; loss() < least; each.value *= factor) least = loss();
        each.value /= factor;
      }
    }
  }
  print_score("After");
  for (const auto& [name, first, value] : constants()) {
    if (std::abs(value / first - 1) > 1e-6)
      fmt::print("{} = {:.3g}, from {}\n", name, value, first);
  }
}

}  // namespace
}  // namespace gemmprof::fitting

int main(int argc, char** argv) try {
  const auto gpu = argc == 3 ? gemmprof::find_architecture(argv[1]) : std::nullopt;
  if (!gpu) throw std::invalid_argument("usage: fit_cost_model GPU PATTERN < timings.csv");
  gemmprof::fitting::fit(*gpu, std::regex(argv[2]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
