#include "tune/tune.hpp"

#include "formats/json.hpp"
#include "gemmprof/catalog.hpp"
#include "report/columns.hpp"
#include "table/table.hpp"
#include "tune/cover.hpp"

namespace gemmprof::profiler {
namespace {

using std::int64_t;
using std::size_t;

// How many values of m are timed for each doubling.
constexpr int kSearchSteps = 2;
constexpr int kFinalSteps = 4;

constexpr size_t kJobsAhead = 8;

struct Product {
  std::string name;
  Problem problem;  // With one row.
  Rows rows;
};

std::string name_for(const Workload& workload, const std::vector<Product>& others) {
  const auto label = std::ranges::find(workload.labels, "layer", &NamedTexts::value_type::first);
  const std::string stem = label != workload.labels.end()
                               ? label->second
                               : fmt::format("{}x{}", workload.problem.n, workload.problem.k);
  std::string name = stem;
  for (int i = 2; std::ranges::count(others, name, &Product::name) > 0; ++i)
    name = fmt::format("{}_{}", stem, i);
  return name;
}

std::vector<Product> products_of(const Session& session) {
  std::vector<Product> products;
  std::string first_reason;
  for (const Workload& workload : session.workloads()) {
    const Objection why = why_untunable(workload.problem);
    if (why || !workload.obstacle.empty()) {
      const std::string reason = workload.obstacle.empty() ? why->reason : workload.obstacle;
      if (first_reason.empty()) first_reason = reason;
      session.listener().notice_once(fmt::format("Some problems are left out: {}.", reason));
      continue;
    }
    const Problem problem = with_rows(workload.problem, 1);
    auto found = std::ranges::find(products, problem, &Product::problem);
    if (found == products.end())
      found = products.insert(found, {name_for(workload, products), problem});
    found->rows.push_back(workload.problem.m);
  }
  if (products.empty()) throw UsageError("no problem can be tuned: " + first_reason);
  for (Product& product : products) {
    std::ranges::sort(product.rows);
    product.rows.erase(std::unique(product.rows.begin(), product.rows.end()), product.rows.end());
  }
  return products;
}

class Tuner {
 public:
  Tuner(const Session& session, const TuneSettings& settings)
      : session_(session), settings_(settings), products_(products_of(session)) {}

  Tuning run() && {
    size_t jobs = 0;
    for (const Product& product : products_) {
      jobs += sample_rows(product.rows, kSearchSteps).size() +
              sample_rows(product.rows, kFinalSteps).size();
    }
    listener_.on_start(jobs);
    const auto searched = time_all([&](size_t i) { return search_jobs(products_[i]); });
    const auto timed = time_all([&](size_t i) { return final_jobs(products_[i], searched[i]); });

    const DeviceInfo& device = session_.target().device;
    TunedPlan plan{device.name, device.architecture.compute_capability, settings_.batch_invariant};
    for (size_t i = 0; i < products_.size(); ++i) {
      if (timed[i].kernels().empty()) {
        fail(fmt::format("{} is left out: it has no kernel that runs and is right.",
                         products_[i].name));
      } else {
        plan.products.push_back(finish(products_[i], timed[i]));
      }
    }
    if (plan.products.empty())
      throw UsageError("no product has a kernel that can run it and is not ignored");
    return {std::move(plan), passed_};
  }

 private:
  std::vector<Job> search_jobs(const Product& product) const {
    const Selection& selection = session_.planner().selection();
    const bool is_full = selection.search == Search::kFull;
    const size_t limit = is_full ? kLongList : selection.search == Search::kOne ? 1 : kShortlist;
    std::optional<KernelConfig> first;
    const auto is_allowed = [&](const KernelConfig& config) {
      if (why_untunable(config) || !selects(selection, config)) return false;
      return !settings_.batch_invariant || add_alike(config, first.value_or(config));
    };
    const auto rank = [&](int64_t m, size_t count) {
      return rank_kernels(with_rows(product.problem, m), architecture_, count, is_allowed);
    };
    for (const KernelConfig& config : rank(product.rows.back(), 1)) first = config;
    return transformed(sample_rows(product.rows, kSearchSteps), [&](int64_t m) {
      return Job{with_rows(product.problem, m), rank(m, limit), is_full};
    });
  }

  std::vector<Job> final_jobs(const Product& product, const Forecast& searched) const {
    if (searched.kernels().empty()) return {};
    const std::vector<KernelConfig> chosen =
        choose_kernels(searched, product.rows, settings_.most_kernels);
    const Rows samples = sample_rows(product.rows, kFinalSteps);
    std::vector<Job> jobs;
    for (size_t i = 0; i < samples.size(); ++i) {
      // A kernel is timed at both ends of each stretch that it may win.
      Rows near{samples[i]};
      if (samples.size() < product.rows.size()) {
        near = {
            std::ranges::lower_bound(product.rows, samples[i > 0 ? i - 1 : i]),
            std::ranges::upper_bound(product.rows, samples[std::min(i + 1, samples.size() - 1)])};
      }
      jobs.push_back({with_rows(product.problem, samples[i]), rivals(searched, chosen, near)});
    }
    return jobs;
  }

  /// `jobs_of` takes the index of a product.
  std::vector<Forecast> time_all(const auto& jobs_of) {
    std::vector<Forecast> forecasts;
    std::vector<std::pair<size_t, Job>> jobs;
    for (size_t i = 0; i < products_.size(); ++i) {
      forecasts.emplace_back(products_[i].problem, architecture_);
      for (Job& job : jobs_of(i)) {
        if (!job.kernels.empty()) jobs.emplace_back(i, std::move(job));
      }
    }
    WorkerPool& workers = *session_.target().workers;
    const auto collect = [&] {
      const Finished finished = workers.wait();
      const auto& [product, job] = jobs[finished.ticket];
      note_faults(job.problem, finished.outcome);
      forecasts[product].add(job.problem.m, finished.outcome);
    };
    for (size_t i = 0, compiled = 0; i < jobs.size(); ++i) {
      while (!workers.has_room()) collect();
      throw_if_interrupted();
      while (compiled < std::min(i + kJobsAhead, jobs.size()))
        workers.compile_ahead(jobs[compiled++].second.kernels);
      const Job& job = jobs[i].second;
      listener_.on_problem(job.problem);
      workers.submit(
          {i, job, [this, &job](const Step& step) { listener_.on_step(job.problem, step); }});
    }
    while (workers.is_busy()) collect();
    for (Forecast& forecast : forecasts) forecast.forget(wrong_);
    return forecasts;
  }

  void note_faults(const Problem& problem, const Outcome& outcome) {
    for (const std::string& notice : outcome.notices) listener_.notice_once(notice);
    for (const Record& record : outcome.records) {
      if (!is_wrong(record.disposition)) continue;
      fail(fmt::format("{} on {}: {}: {}.", record.kernel, size_text(problem),
                       in_words(record.disposition), record.reason));
      const std::optional<KernelConfig> config = config_of(record);
      if (config && record.disposition == Disposition::kIncorrect) wrong_.insert(*config);
    }
  }

  void fail(const std::string& sentence) {
    listener_.on_notice(sentence);
    passed_ = false;
  }

  TunedProduct finish(const Product& product, const Forecast& forecast) const {
    const bool may_keep_cublas = can_keep_cublas(product.problem) && !settings_.batch_invariant;
    TunedProduct tuned{product.name, with_rows(product.problem, product.rows.back()),
                       make_ranges(forecast, product.rows, may_keep_cublas)};
    for (const int64_t m : forecast.timed_rows()) {
      const TunedRange& range = *tuned.range_of(m);
      const std::optional<double> cublas_us = forecast.cublas_us(m);
      tuned.samples.push_back(
          {m, range.keeps_cublas ? *cublas_us : forecast.runtime_us(range.kernel, m), cublas_us});
    }
    return tuned;
  }

  const Session& session_;
  const TuneSettings& settings_;
  Listener& listener_ = session_.listener();
  const Architecture& architecture_ = session_.target().planned_for;
  std::vector<Product> products_;
  std::set<KernelConfig> wrong_;
  bool passed_ = true;
};

}  // namespace

Tuning tune(const Session& session, const TuneSettings& settings) {
  return Tuner(session, settings).run();
}

std::string plan_summary(const TunedPlan& plan) {
  std::string text;
  for (const TunedProduct& product : plan.products) {
    std::set<KernelConfig> kernels;
    int64_t kept = 0;
    for (const TunedRange& range : product.ranges) {
      kernels.insert(range.kernel);
      if (range.keeps_cublas) kept += range.last_m - range.first_m + 1;
    }
    std::string line =
        fmt::format("m = {} to {}, n = {}, k = {}: {}", product.ranges.front().first_m,
                    product.ranges.back().last_m, product.problem.n, product.problem.k,
                    counted(std::ssize(kernels), "kernel"));
    if (kept > 0) line += fmt::format(", and cuBLAS for {} of m", counted(kept, "value"));
    Samples logs;
    for (const TunedSample& sample : product.samples) {
      if (sample.cublas_us) logs.push_back(std::log(*sample.cublas_us / sample.runtime_us));
    }
    if (!logs.empty()) {
      const auto [least, most] = std::ranges::minmax(logs);
      line += fmt::format("; {:.3f} times as fast as cuBLAS where timed, from {:.3f} to {:.3f}",
                          std::exp(mean(logs)), std::exp(least), std::exp(most));
    }
    text += wrap(fmt::format("{:<16} ", printable(product.name)), line);
  }
  return text;
}

}  // namespace gemmprof::profiler
