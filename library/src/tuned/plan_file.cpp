// A plan as JSON, both ways.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "gemmprof/catalog.hpp"
#include "gemmprof/fields.hpp"
#include "gemmprof/tuned_plan.hpp"

namespace gemmprof {
namespace {

using Json = nlohmann::ordered_json;
using parsing::at_place;
using parsing::UsageError;

constexpr const char* kPlanVersionKey = "gemmprof_plan";
constexpr int kPlanVersion = 1;
constexpr int kDeepestPlan = 8;
constexpr int kLeastCapability = 20;

Json product_object(const TunedProduct& product) {
  Json object{{"name", product.name}};
  for (const ProblemField* field : report_fields()) {
    if (!has_field(product.problem, *field)) continue;
    std::visit(
        [&]<class T>(const T& value) {
          Json& cell = object["problem"][std::string(field->name)];
          if constexpr (std::is_arithmetic_v<T>) {
            cell = value;
          } else {
            cell = to_text(value);
          }
        },
        field->access.get(product.problem));
  }
  for (const TunedRange& range : product.ranges) {
    object["ranges"].push_back({{"first_m", range.first_m},
                                {"last_m", range.last_m},
                                {"kernel", kernel_name(range.kernel)},
                                {"keeps_cublas", range.keeps_cublas}});
  }
  for (const TunedSample& sample : product.samples) {
    Json& entry =
        object["samples"].emplace_back(Json{{"m", sample.m}, {"runtime_us", sample.runtime_us}});
    if (sample.cublas_us) entry["cublas_us"] = *sample.cublas_us;
  }
  return object;
}

/// Without the library's own prefix.
UsageError usage_error_of(const Json::exception& error) {
  const std::string_view text = error.what();
  return UsageError(std::string(parsing::trim(text.substr(text.find(']') + 1))));
}

template <class T>
T member(const Json& object, const char* name) {
  if (!object.contains(name)) throw UsageError(fmt::format("\"{}\" is missing", name));
  return at_place(name, [&] {
    try {
      return object[name].get<T>();
    } catch (const Json::exception& error) {
      throw usage_error_of(error);
    }
  });
}

std::int64_t count_in(const Json& object, const char* name, std::int64_t least) {
  const auto count = member<double>(object, name);
  return at_place(name, [&] {
    return parsing::parse_integer(fmt::to_string(count), {least, kMaxExtent});
  });
}

void for_each_in(const Json& object, const char* name, const auto& read) {
  const auto items = member<std::vector<Json>>(object, name);
  if (items.empty()) throw UsageError(fmt::format("\"{}\" is empty", name));
  for (std::size_t i = 0; i < items.size(); ++i)
    at_place(fmt::format("{}[{}]", name, i), [&] { read(items[i]); });
}

void require_only(const Json& object, std::initializer_list<std::string_view> names) {
  for (const auto& [name, value] : object.items()) {
    if (std::ranges::count(names, name) == 0)
      throw UsageError(parsing::quote(name) + " has no meaning here");
  }
}

void require(const Objection& why) {
  if (why) throw UsageError(why->reason);
}

Problem read_plan_problem(const Json& object) {
  for (const char* name : {"n", "k", "A", "B", "D"}) member<Json>(object, name);
  ProblemSpec spec;
  for (const auto& [name, value] : object.items()) {
    const ProblemField* field = find_field(name);
    if (field == nullptr) throw UsageError(parsing::quote(name) + " is no field of a problem");
    const std::string text = value.is_string()   ? value.get<std::string>()
                             : value.is_number() ? fmt::to_string(value.get<double>())
                                                 : value.dump();
    at_place(name, [&] { field->access.parse(text)(spec); });
  }
  Problem problem = resolve(spec);
  require(why_untunable(problem));
  return problem;
}

TunedRange read_range(const Json& object, const TunedProduct& product, const TunedPlan& plan) {
  const std::int64_t least = product.ranges.empty() ? 1 : product.ranges.back().last_m + 1;
  const std::int64_t first_m = count_in(object, "first_m", least);
  const auto name = member<std::string>(object, "kernel");
  const std::optional<KernelConfig> kernel = parse_kernel_name(name);
  if (!kernel) throw UsageError(parsing::quote(name) + " is no kernel's name");
  const TunedRange range{first_m, count_in(object, "last_m", first_m), *kernel,
                         member<bool>(object, "keeps_cublas")};
  require_only(object, {"first_m", "last_m", "kernel", "keeps_cublas"});
  require(why_untunable(range.kernel));
  const int cc = plan.compute_capability;
  require(why_unsupported(range.kernel, with_rows(product.problem, range.last_m),
                          cc == 0 ? host_architecture() : architecture_for(cc)));
  if (range.keeps_cublas && (plan.batch_invariant || !can_keep_cublas(product.problem)))
    throw UsageError("cuBLAS cannot be kept for experts, narrow weights or a batch-invariant plan");
  if (plan.batch_invariant &&
      !add_alike(range.kernel, (product.ranges.empty() ? range : product.ranges[0]).kernel))
    throw UsageError("a batch-invariant plan's kernels must add in one order, and not split k");
  return range;
}

TunedProduct read_product(const Json& object, const TunedPlan& plan) {
  const auto problem = member<Json>(object, "problem");
  require_only(object, {"name", "problem", "ranges", "samples"});
  TunedProduct product{member<std::string>(object, "name"),
                       at_place("problem", [&] { return read_plan_problem(problem); })};
  for_each_in(object, "ranges", [&](const Json& range) {
    product.ranges.push_back(read_range(range, product, plan));
  });
  if (!object.contains("samples")) return product;
  for_each_in(object, "samples", [&](const Json& sample) {
    product.samples.push_back({count_in(sample, "m", 1), member<double>(sample, "runtime_us")});
    if (sample.contains("cublas_us"))
      product.samples.back().cublas_us = member<double>(sample, "cublas_us");
  });
  return product;
}

Json parse_document(std::string_view text) {
  std::array<std::set<std::string>, kDeepestPlan + 2> keys;  // Of the open object at each depth.
  return Json::parse(text, [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth > kDeepestPlan) throw UsageError("it is nested too deeply to be a plan");
    if (event == Json::parse_event_t::object_start) keys[depth + 1].clear();
    if (event == Json::parse_event_t::key && !keys[depth].insert(parsed.get<std::string>()).second)
      throw UsageError(parsing::quote(parsed.get<std::string>()) + " appears twice in one object");
    return true;
  });
}

TunedPlan read_plan(std::string_view text) try {
  const Json document = parse_document(text);
  if (!document.contains(kPlanVersionKey))
    throw UsageError(fmt::format("this is not a plan: it has no \"{}\"", kPlanVersionKey));
  if (const std::int64_t version = count_in(document, kPlanVersionKey, 1); version > kPlanVersion) {
    throw UsageError(fmt::format("the plan's version is {}, and this gemmprof reads only up to {}",
                                 version, kPlanVersion));
  }
  TunedPlan plan{member<std::string>(document, "device"),
                 static_cast<int>(count_in(document, "compute_capability", 0)),
                 member<bool>(document, "batch_invariant")};
  if (plan.compute_capability > 0 && plan.compute_capability < kLeastCapability)
    throw UsageError("compute_capability: it has no point, so 9.0 is written as 90");
  for_each_in(document, "products",
              [&](const Json& product) { plan.products.push_back(read_product(product, plan)); });
  return plan;
} catch (const Json::exception& error) {
  throw usage_error_of(error);
}

}  // namespace

std::string plan_text(const TunedPlan& plan) {
  Json document{{kPlanVersionKey, kPlanVersion},
                {"device", plan.device},
                {"compute_capability", plan.compute_capability},
                {"batch_invariant", plan.batch_invariant}};
  for (const TunedProduct& product : plan.products)
    document["products"].push_back(product_object(product));
  return document.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

TunedPlan parse_plan(std::string_view text) try {
  return read_plan(text);
} catch (const UsageError& error) {
  throw Error(Status::kInvalidProblem, error.what());
}

}  // namespace gemmprof
