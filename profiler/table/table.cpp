#include "table/table.hpp"

#include "gemmprof/fields.hpp"

namespace gemmprof::profiler {
namespace {

/// A line with its label in the margin, or nothing if there is nothing to say.
std::string note(std::string_view label, std::string_view text, Palette palette) {
  return text.empty() ? "" : wrap(palette, Ink::kFaint, fmt::format("{:<10}", label), text);
}

/// With the defaults, and with the strides that leave no gaps under its own leading dimensions.
Problem plain_form(const Problem& problem) {
  const auto packed = [&](Operand operand) {
    Strides strides = packed_strides(problem, operand, matrix(problem, operand).strides.leading);
    strides.leading = packed_strides(problem, operand).leading;
    return strides;
  };
  Problem plain = with_defaults(problem);
  plain.a = packed(Operand::kA);
  plain.b = packed(Operand::kB);
  plain.c = packed(Operand::kC);
  plain.d = packed(Operand::kD);
  return plain;
}

std::string roofline_text(const Problem& problem, const Architecture& architecture) {
  const std::optional<Roofline> least = roofline(problem, architecture);
  if (!least) return {};
  return fmt::format("{} us, {}-bound at {}", figure(least->runtime_us), to_string(least->roof),
                     least->roof == Roof::kCompute ? figure(least->peak_tflops) + " TFLOP/s"
                                                   : figure(architecture.bandwidth_gbs) + " GB/s");
}

std::string problem_heading(const Result& result, const Architecture& architecture,
                            Palette palette) {
  const Problem& problem = result.workload.problem;
  std::string text = wrap(palette, Ink::kBold, size_text(problem) + "   ",
                          assignments(definition(result.workload)));
  const bool is_shortened = std::ranges::any_of(result.rows, [&](const Record& row) {
    return row_name(row, problem).size() < row.kernel.size();
  });
  if (is_shortened) {
    text += note("kernels", signature_name(unbatched(problem.signature)) + "_*", palette);
  }
  return text + note("roofline", roofline_text(problem, architecture), palette);
}

std::string regime_text(const Record& record) {
  const auto& [clock_mhz, power_watts, energy_joules, throttling, settled] = record.telemetry;
  std::vector<std::string> clauses;
  if (clock_mhz) clauses.push_back(fmt::format("{:.0f} MHz", *clock_mhz));
  if (power_watts) clauses.push_back(fmt::format("{:.0f} W", *power_watts));
  if (throttling) {
    clauses.push_back(*throttling == "none" ? "not throttled" : "throttled by " + *throttling);
  }
  const Timing& timing = *record.timing;
  if (timing.rounds > 0) {
    clauses.push_back(fmt::format("spread {:.1f}% in {}", timing.spread_percent,
                                  counted(timing.rounds, "round")));
  }
  if (timing.buffer_sets > 0) clauses.push_back(counted(timing.buffer_sets, "buffer set"));
  if (record.own_clock.value_or(false))
    clauses.emplace_back("timed apart from cuBLAS, each at its own clock");
  if (settled.value_or(true)) return join(clauses);
  return join(clauses) + "; the sensors lag so short a run, and --sustain=2 lets them settle";
}

/// What our best kernel and the baseline decided for the problem.
std::string plan_notes(const Ranking& ranking, Palette palette) {
  std::string text;
  for (std::size_t i = 0; i < ranking.records.size(); ++i) {
    const Record& record = *ranking.records[i];
    if (i == ranking.find(Provider::kGemmprof) || record.provider == ranking.baseline()) {
      text += note(fmt::format("plan #{}", i + 1), record.plan, palette);
    }
  }
  return text;
}

/// One line, however many of the kernels share the caveat.
std::string caveat_note(const Result& result, Palette palette) {
  for (const Record& row : result.rows) {
    const std::string text = caveat_text(row);
    if (!text.empty()) return note("caveat", text, palette);
  }
  return "";
}

/// Every row that the ranking does not tell all about. Those with one reason share it.
std::string remarks(const Result& result, Palette palette) {
  struct Group {
    const Record* first;
    std::string names;
  };
  std::vector<Group> groups;
  for (const Record& record : result.rows) {
    if (record.timing && record.disposition == Disposition::kPassed) continue;
    auto group = std::ranges::find_if(groups, [&](const Group& other) {
      return other.first->disposition == record.disposition && other.first->reason == record.reason;
    });
    if (group == groups.end()) group = groups.insert(group, {&record, ""});
    if (!record.kernel.empty())
      group->names += wrap("  ", row_name(record, result.workload.problem));
  }
  std::string text;
  for (const auto& [first, names] : groups) {
    const std::string label = in_words(first->disposition) + (first->reason.empty() ? "" : ": ");
    const Ink ink = is_wrong(first->disposition) ? Ink::kBad : Ink::kFaint;
    text += wrap(palette, ink, label, first->reason) + names;
  }
  return text;
}

}  // namespace

std::string assignments(const NamedTexts& texts, char sign, const char* separator) {
  std::vector<std::string> items;
  for (const auto& [name, text] : texts) items.push_back(fmt::format("{}{}{}", name, sign, text));
  return join(items, separator);
}

NamedTexts definition(const Workload& workload) {
  const Problem& problem = workload.problem;
  const Problem plain = plain_form(problem);
  NamedTexts shown;
  for (const ProblemField* field : report_fields()) {
    const std::string_view name = field->name;
    const FieldValue value = field->access.get(problem);
    const bool is_type = name == "A" || name == "B" || name == "D" || name == "accum";
    const bool is_unused =
        problem.batch_count == 1 && problem.experts == 0 && name.starts_with("batch_stride");
    const bool is_own_size =
        is_convolution(problem.signature.operation) && (name == "n" || name == "k");
    if (is_type || is_own_size || (value != field->access.get(plain) && !is_unused)) {
      shown.emplace_back(name, to_text(value));
    }
  }
  if (workload.calls != 1) shown.emplace_back("calls", std::to_string(workload.calls));
  shown.insert(shown.end(), workload.labels.begin(), workload.labels.end());
  return shown;
}

std::string workload_line(const Workload& workload) {
  return size_text(workload.problem) + ' ' + assignments(definition(workload));
}

std::string report_heading(const Report& report, Palette palette) {
  const Environment& environment = report.environment;
  const Architecture& architecture = environment.device.architecture;
  std::vector<std::string> device{environment.device.name};
  if (family(architecture) != Family::kCpu) {
    device.push_back(fmt::format("sm_{}, {}", architecture.compute_capability,
                                 counted(architecture.sm_count, "SM")));
    if (!environment.cuda.cublas.empty()) device.push_back("cuBLAS " + environment.cuda.cublas);
  } else if (architecture.sm_count > 0) {
    device.push_back(counted(architecture.sm_count, "thread"));
  }
  return note("device", join(device), palette) +
         note("variables", assignments(environment.variables), palette) +
         note("tags", assignments(report.tags), palette);
}

std::string problem_table(const Result& result, const Report& report, Palette palette) {
  const Architecture& architecture = report.environment.device.architecture;
  const Ranking ranking(result);
  std::string text = problem_heading(result, architecture, palette);
  if (!ranking.records.empty()) {
    text += '\n' + ranking_text(ranking, result.workload.problem, architecture, palette) + '\n' +
            palette.paint(Ink::kBold, verdict(ranking, result.kernels_tried,
                                              report.settings.run.timing.context)) +
            '\n' + note("advice", ranking.records.front()->advice, palette) +
            note("regime", regime_text(*ranking.records.front()), palette) +
            plan_notes(ranking, palette);
  }
  return text + remarks(result, palette) + caveat_note(result, palette);
}

}  // namespace gemmprof::profiler
