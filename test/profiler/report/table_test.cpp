// The terminal table and the progress bar.
#include <gmock/gmock.h>
#include <pty.h>
#include <unistd.h>

#include "sample_report.hpp"
#include "table/progress.hpp"
#include "table/terminal.hpp"

namespace gemmprof::profiler {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string table_of(std::vector<Result> results) {
  Report report = sample_report();
  report.results = std::move(results);
  return print(report, Format::kTable);
}

Result against_cublas(Speedup speedup) {
  return sample_result({timed("ours", 125 / speedup.ratio, speedup), sample_baseline()});
}

std::size_t widest_line(const std::string& text) {
  std::istringstream lines(text);
  std::size_t widest = 0;
  for (std::string line; std::getline(lines, line);) widest = std::max(widest, line.size());
  return widest;
}

TEST(Table, RanksRowsWithTheirRatesAndSpeedups) {
  const std::string table = print(sample_report(), Format::kTable);
  EXPECT_THAT(table, HasSubstr("5000 x 4000 x 2000   A=bf16:row B=bf16:column D=bf16:column "
                               "accum=f32\n"));
  EXPECT_THAT(table, HasSubstr("compute-bound"));
  EXPECT_THAT(table,
              ContainsRegex("\n1 sm90_[^ ]+ +100.0 +800.0 +760.0 +[0-9]+% +1.250 .1.240-1.260.\n"));
  EXPECT_THAT(table, ContainsRegex("\n2 cublas [^\n]+ baseline\n"));
  EXPECT_THAT(table, ContainsRegex("\n3 [^\n]+ 0.996 tie\n"));
  EXPECT_THAT(table, HasSubstr("1755 MHz, 690 W, throttled by power cap, spread 0.4%"));
  EXPECT_LE(widest_line(table), 100);
}

TEST(Table, SaysTheSignatureOnce) {
  const std::string table = print(sample_report(), Format::kTable);
  const std::string signature = signature_name(sample_kernel().signature);
  ASSERT_THAT(table, HasSubstr(signature));
  EXPECT_EQ(table.find(signature), table.rfind(signature));
}

TEST(Table, TheHeadingNamesWhatIsUnusual) {
  Result result = against_cublas({});
  result.workload.problem.beta = 0.5;
  result.workload.problem.a = packed_strides(result.workload.problem, Operand::kA, 2048);
  result.workload.labels = {{"layer", "q\x1bkv"}};
  EXPECT_THAT(table_of({result}), HasSubstr("accum=f32 beta=0.5 lda=2048 layer=q kv\n"));
}

TEST(Table, TheHeadingLeavesOutStridesThatFollowFromTheRest) {
  Result result = against_cublas({});
  Signature signature = default_signature(NumericType::kCF32);
  signature.kind = GemmKind::kPlanarComplex;
  Problem& problem = result.workload.problem = make_problem(signature, 8, 8, 8, 2);
  problem.a = packed_strides(problem, Operand::kA, 16);
  EXPECT_THAT(table_of({result}), testing::AllOf(HasSubstr("lda=16"), Not(HasSubstr("stride"))));
  problem.b.imaginary = 72;
  EXPECT_THAT(table_of({result}), HasSubstr("imag_stride_b=72"));
}

TEST(Table, SaysWhatTheBaselineOfAQuantizedProductRan) {
  Result result =
      sample_result({timed("cublaslt_unquantized_then_elementwise", 125, {}, Provider::kCublas)});
  Signature signature = default_signature(NumericType::kBF16);
  signature.b.element = NumericType::kU4;
  signature.scale_group = 0;
  signature.activation = Activation::kSwiglu;
  result.workload.problem = make_problem(signature, 8, 64, 128);
  const std::string table = table_of({result});
  EXPECT_THAT(table, HasSubstr("cublas (cublaslt_unquantized_then_elementwise)"));
  EXPECT_THAT(table, HasSubstr("accum=f32 activation=swiglu scale_group=0\n"));
}

TEST(Table, SaysWhenTheSensorsHadNotSettled) {
  Record record = timed("ours", 100);
  record.telemetry.sensors_settled = true;
  EXPECT_THAT(table_of({sample_result({record})}), Not(HasSubstr("--sustain")));
  record.telemetry.sensors_settled = false;
  EXPECT_THAT(table_of({sample_result({record})}), HasSubstr("--sustain"));
}

TEST(Table, TheVerdictFollowsTheInterval) {
  EXPECT_THAT(
      table_of({against_cublas({1.031, 1.02, 1.04})}),
      HasSubstr("Our best of 24 (#1, verified) is 3.1% faster than cublas back to back.\n"));
  EXPECT_THAT(table_of({against_cublas({2.5, 2.4, 2.6})}), HasSubstr("2.50x as fast as cublas"));
  EXPECT_THAT(table_of({against_cublas({1.031, 0.999, 1.04})}), HasSubstr("ties with cublas"));
  EXPECT_THAT(table_of({against_cublas({0.8, 0.79, 0.81})}), HasSubstr("cublas is 25.0% faster"));
  EXPECT_THAT(table_of({sample_result({timed("ours", 100)})}),
              HasSubstr("takes 100.0 us back to back.\n"));
}

TEST(Table, CublasTunedIsTheBaselineWhereItRan) {
  Record ours = timed("ours", 100, Speedup{1.25, 1.24, 1.26});
  ours.speedup_vs_cublas_tuned = {1.1, 1.09, 1.11};
  const Record tuned = timed("cublaslt_heuristic_3", 110, {}, Provider::kCublasTuned);
  const std::string table = table_of({sample_result({ours, tuned, sample_baseline()})});
  EXPECT_THAT(table, HasSubstr("10.0% faster than cublas_tuned"));
  EXPECT_THAT(table, Not(HasSubstr("1.250")));
}

TEST(Table, AWrongKernelIsNeverRankedAndItsReasonIsWrapped) {
  Record wrong = timed("broken", 1);
  wrong.disposition = Disposition::kIncorrect;
  for (int i = 0; i < 40; ++i) wrong.reason += "word" + std::to_string(i) + ' ';
  const std::string table = table_of({sample_result({timed("sound", 100), wrong})});
  EXPECT_THAT(table, Not(HasSubstr("2 broken")));
  EXPECT_THAT(table, HasSubstr("incorrect: word0 "));
  EXPECT_THAT(table, HasSubstr(" word39\n  broken\n"));
  EXPECT_LE(widest_line(table), 100);
}

TEST(Table, KernelsWithOneReasonShareIt) {
  const auto planned = [](const char* name) { return untimed(name, Disposition::kNotRun, "dry"); };
  EXPECT_THAT(table_of({sample_result({planned("first"), planned("second")})}),
              testing::EndsWith("not run: dry\n  first\n  second\n"));
}

TEST(Table, NamesOfAnyLengthAreWholeAndKeepTheFiguresInLine) {
  for (std::size_t length = 1; length <= 98; ++length) {
    const std::string name(length, 'q');
    const std::string table =
        table_of({sample_result({timed(name, 100, Speedup{1.25, 1.2, 1.3}), sample_baseline()})});
    const auto column_of = [&](const char* text) {
      return table.find(text) - table.rfind('\n', table.find(text));
    };
    ASSERT_THAT(table, HasSubstr(length <= 53 ? "1 " + name + ' ' : "1 " + name));
    ASSERT_EQ(column_of("800.0"), column_of("640.0")) << table;
    ASSERT_LE(widest_line(table), 100) << table;
  }
}

TEST(Table, ASweepEndsWithTheGeometricMean) {
  const std::string table =
      table_of({against_cublas({4, 3.9, 4.1}), against_cublas({1, 0.9, 1.1}),
                against_cublas({0.432, 0.4, 0.5}),
                sample_result({untimed("", Disposition::kFailed, "out of memory")})});
  EXPECT_THAT(table, testing::EndsWith("4 problems; rows: 6 passed, 1 failed\n"
                                       "vs cublas: geometric mean 1.200, from 0.432 to 4.000; "
                                       "1 faster, 1 tied, 1 slower\n"));
}

TEST(Table, StreamsEachProblemOnce) {
  Report report = sample_report();
  std::ostringstream out;
  const auto printer = make_printer(Format::kTable, out);
  printer(report, /*is_final=*/false);
  EXPECT_THAT(out.str(), HasSubstr("faster than cublas"));
  report.results.push_back(against_cublas({}));
  printer(report, /*is_final=*/false);
  printer(report, /*is_final=*/true);
  EXPECT_EQ(out.str(), print(report, Format::kTable));
}

TEST(Table, ColourChangesNothingElse) {
  std::string table = print(sample_report(), Format::kTable, true);
  ASSERT_THAT(table, HasSubstr("\x1b["));
  for (std::size_t at = 0; (at = table.find('\x1b')) != std::string::npos;) {
    table.erase(at, table.find('m', at) - at + 1);
  }
  EXPECT_EQ(table, print(sample_report(), Format::kTable));
}

/// Puts stderr on a terminal that is 60 columns wide.
class OnTerminal : public testing::Test {
 protected:
  void SetUp() override {
    const winsize size{.ws_row = 24, .ws_col = 60};
    if (openpty(&screen_, &terminal_, nullptr, nullptr, &size) != 0) GTEST_SKIP() << "no terminal";
    dup2(terminal_, STDERR_FILENO);
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
  }

  void TearDown() override {
    dup2(usual_, STDERR_FILENO);
    for (const int descriptor : {usual_, screen_, terminal_}) close(descriptor);
  }

  std::string shown() const {
    std::fputc('$', stderr);
    std::string text;
    for (char next = 0; read(screen_, &next, 1) == 1 && next != '$';) text += next;
    return text;
  }

 private:
  int usual_ = dup(STDERR_FILENO);
  int screen_ = -1;
  int terminal_ = -1;
};

TEST_F(OnTerminal, ColourIsWantedUnlessNoColorIsSet) {
  EXPECT_TRUE(wants_colour(STDERR_FILENO));
  setenv("NO_COLOR", "1", 1);
  EXPECT_FALSE(wants_colour(STDERR_FILENO));
}

TEST_F(OnTerminal, ProgressStaysOnOneLineAndErasesItself) {
  Progress progress(2);
  progress.begin("first");
  progress.begin("second");
  EXPECT_THAT(shown(), HasSubstr("[==========          ] 2/2"));
  progress.step(Stage::kTiming, std::string(100, 'q'));
  const std::string line = shown();
  EXPECT_THAT(line, HasSubstr("second  timing qq"));
  EXPECT_EQ(line.size() - line.find("[="), 59);
  progress.clear();
  EXPECT_EQ(shown(), "\r\x1b[K");
}

TEST(InAPipe, ThereIsNoProgressAndNoColour) {
  testing::internal::CaptureStderr();
  const bool colour = wants_colour(STDERR_FILENO);
  Progress progress(2);
  progress.begin("first");
  progress.step(Stage::kTiming, "kernel");
  progress.clear();
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_FALSE(colour);
}

}  // namespace
}  // namespace gemmprof::profiler
