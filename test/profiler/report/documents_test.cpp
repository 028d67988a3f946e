// JSON, CSV, and the files that they are written to.
#include <csv.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstdio>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "formats/json.hpp"
#include "formats/output_file.hpp"
#include "report/columns.hpp"
#include "sample_report.hpp"
#include "workloads/values.hpp"

namespace gemmprof::profiler {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

Json parsed(const Report& report) { return Json::parse(print(report, Format::kJson)); }

/// Every field differs from its default and from its neighbours.
Problem unusual_problem() {
  return {.signature = {.a = {NumericType::kCF16, Layout::kColumn},
                        .b = {NumericType::kCF16, Layout::kRow},
                        .c = {NumericType::kVoid, Layout::kRow},
                        .d = {NumericType::kCF32, Layout::kRow},
                        .accum = NumericType::kCF32,
                        .compute = NumericType::kCF64,
                        .kind = GemmKind::kPlanarComplexBatched,
                        .transform_a = ComplexTransform::kConjugate,
                        .transform_b = ComplexTransform::kConjugate,
                        .math_op = MathOperation::kMultiplyAddSaturate,
                        .fast_accum = true,
                        .activation = Activation::kGelu,
                        .bias = true},
          .m = 3,
          .n = 5,
          .k = 7,
          .batch_count = 2,
          .a = {11, 0, 101},
          .b = {12, 202, 102},
          .c = {13, 203, 103},
          .d = {14, std::int64_t{1} << 40, 104},
          .alpha = {1e-3, -0.1},
          .beta = 0.123456789,
          .scale_a = 1.0 / 3,
          .scale_b = 2,
          .scalar_pointer_mode = ScalarPointerMode::kDevice};
}

Record full_record() {
  Record record = timed("cublaslt", 0.1 + 0.2, Speedup{1.5, 1.4, 1.6}, Provider::kCublas);
  record.disposition = Disposition::kNotVerified;
  record.reason = "verification is off";
  record.plan = "tile 128x128";
  record.speedup_vs_cublas_tuned = {0.9, 0.8, 0.95};
  record.telemetry.energy_joules = 0.07;
  return record;
}

TEST(JsonReport, HoldsTheFixedCore) {
  const Json json = parsed(sample_report());
  EXPECT_EQ(json["format_version"], 1);
  EXPECT_EQ(json["environment"]["device"], "NVIDIA H100");
  ASSERT_EQ(json["results"].size(), 5);
  const Json& row = json["results"][0];
  const Json problem = Json::parse(R"({"m": 5000, "n": 4000, "k": 2000, "batch_count": 1,
      "lda": 2000, "ldb": 2000, "ldd": 5000, "A": "bf16:row", "B": "bf16:column",
      "D": "bf16:column", "accum": "f32", "calls": 1, "alpha": 1, "beta": 0})");
  for (const auto& [name, value] : problem.items()) EXPECT_EQ(row["problem"].at(name), value);
  const Json core = Json::parse(R"({"provider": "gemmprof", "disposition": "passed", "best": true,
      "flops": 80000000000, "bytes": 76000000, "runtime_us": 100, "tflops": 800, "gbs": 760,
      "speedup_vs_cublas": 1.25, "speedup_interval": [1.24, 1.26]})");
  for (const auto& [name, value] : core.items()) EXPECT_EQ(row.at(name), value);
  EXPECT_EQ(row["rerun"], "gemmprof --kernels=" + row["kernel"].get<std::string>());
}

TEST(JsonReport, GivesTheConfigurationOfOurKernelsOnly) {
  const Json rows = parsed(sample_report())["results"];
  EXPECT_EQ(rows[0]["config"]["op_class"], "tensorop");
  EXPECT_EQ(rows[0]["config"]["cta_n"], 256);
  EXPECT_EQ(rows[0]["config"]["cluster_m"], 2);
  EXPECT_EQ(rows[0]["config"]["use_pdl"], true);
  EXPECT_EQ(rows[2]["config"]["use_pdl"], false);
  EXPECT_FALSE(rows[1].contains("config"));
}

TEST(JsonReport, LeavesOutWhatWasNotMeasuredOrIsNotFinite) {
  Report report = sample_report();
  Record& record = report.results[0].rows[0];
  record.timing->runtime_us = 0;
  record.timing->spread_percent = std::nan("");
  record.speedup_vs_cublas->high = HUGE_VAL;
  const Json rows = parsed(report)["results"];
  for (const char* name : {"tflops", "gbs", "spread_percent", "speedup_interval", "reason"}) {
    EXPECT_FALSE(rows[0].contains(name)) << name;
  }
  for (const char* name : {"runtime_us", "tflops", "roofline_percent", "speedup_vs_cublas"}) {
    EXPECT_FALSE(rows[4].contains(name)) << name;
  }
  EXPECT_THAT(print(report, Format::kCsv), Not(testing::ContainsRegex(",-?(inf|nan),")));
}

TEST(JsonReport, SurvivesTextThatIsNotUtf8) {
  Report report = sample_report();
  report.tags = {{"caf\xe9", "\xff\"\n"}};
  EXPECT_EQ(parsed(report)["tags"]["caf\uFFFD"], "\uFFFD\"\n");
}

TEST(JsonReport, RecordsTheVariablesThatChangeCublasMaths) {
  setenv("NVIDIA_TF32_OVERRIDE", "0", 1);
  const Json json = parsed(sample_report());
  unsetenv("NVIDIA_TF32_OVERRIDE");
  EXPECT_EQ(json["environment"]["variables"]["NVIDIA_TF32_OVERRIDE"], "0");
}

bool fits_schema(const std::string& text) {
  FILE* validator = popen("'" SCHEMA_PYTHON "' '" VALIDATE_REPORT "'", "w");  // NOLINT: no input.
  std::fputs(text.c_str(), validator);
  return pclose(validator) == 0;
}

TEST(JsonReport, FitsThePublishedSchema) {
  if (std::string_view(SCHEMA_PYTHON).empty()) GTEST_SKIP() << "no Python with jsonschema";
  Report report = sample_report();
  report.tags = {{"run", "nightly"}};
  report.settings.run.time_budget_seconds = 2.5;
  report.settings.min_speedup = 1.1;
  report.results.push_back(sample_result({full_record()}));
  report.results.back().workload = {unusual_problem(), 7, {{"layer", "qkv"}}};
  for (const OperationKind operation : {OperationKind::kConv3d, OperationKind::kSymm}) {
    report.results.push_back(sample_result({full_record()}));
    report.results.back().workload.problem.signature.operation = operation;
    report.results.back().workload.problem.sm_count = 8;
  }
  EXPECT_TRUE(fits_schema(print(report, Format::kJson)));
  EXPECT_TRUE(fits_schema(print(sample_workload(), Format::kJson)));
  EXPECT_TRUE(fits_schema(
      print({.environment = describe_environment(open_cpu()->info(), {})}, Format::kJson)));

  report.results[0].rows[4].reason.clear();
  EXPECT_FALSE(fits_schema(print(report, Format::kJson)));
}

TEST(JsonParts, AProblemReadsBackExactly) {
  const Json json = Json::parse(dump(to_object(to_cells(unusual_problem()))));
  EXPECT_EQ(json["beta"], Json::parse("[0.123456789, 0]"));
  EXPECT_EQ(read_problem(lookup_in(json)), unusual_problem());
}

TEST(JsonParts, FieldsOutsideTheFixedCoreHaveDefaults) {
  const Json json = Json::parse(R"({"m": 64, "n": 32, "k": 16, "A": "bf16:row",
      "B": "bf16:column", "D": "bf16:column", "accum": "f32"})");
  EXPECT_EQ(read_problem(lookup_in(json)),
            make_problem(default_signature(NumericType::kBF16), 64, 32, 16));
}

TEST(JsonParts, ARecordReadsBackExactly) {
  const Json json = Json::parse(dump(to_object(to_cells(full_record()))));
  const Record record = from_cells<Record>(lookup_in(json));
  EXPECT_EQ(record.timing->runtime_us, 0.1 + 0.2);
  EXPECT_EQ(record.speedup_vs_cublas_tuned->high, 0.95);
  EXPECT_EQ(to_cells(record), to_cells(full_record()));
  EXPECT_FALSE(from_cells<Record>(lookup_in(to_object(to_cells(Record{})))).timing);
}

TEST(JsonParts, ADeviceReadsBackWithTheSameRoofs) {
  for (Architecture architecture : known_architectures()) {
    architecture.geforce = architecture.compute_capability == 89;
    const Json json = to_object(to_cells(DeviceInfo{.architecture = architecture}));
    const Architecture copy = from_cells<DeviceInfo>(lookup_in(json)).architecture;
    EXPECT_EQ(copy.bandwidth_gbs, architecture.bandwidth_gbs);
    for (const NumericType input : {NumericType::kF16, NumericType::kF32}) {
      EXPECT_EQ(peak_tflops(copy, input, NumericType::kF32),
                peak_tflops(architecture, input, NumericType::kF32));
    }
  }
}

TEST(JsonParts, AFaultyFieldIsNamed) {
  const auto reading = [](const char* name, const Json& value) {
    Json json = to_object(to_cells(unusual_problem()));
    json[name] = value;
    return [json] { read_problem(lookup_in(json)); };
  };
  EXPECT_THAT(reading("k", nullptr), ThrowsMessage<UsageError>(R"("k" is missing)"));
  EXPECT_THAT(reading("m", 1.5), ThrowsMessage<UsageError>(R"("m" cannot be "1.5")"));
  EXPECT_THAT(reading("A", "f17:row"), ThrowsMessage<UsageError>(R"("A" cannot be "f17:row")"));
}

TEST(Roofline, IsTheSlowerOfComputeAndMemory) {
  Architecture h100 = *find_architecture("h100");
  h100.tensor_clock_ghz = 1;  // 132 SMs at 4096 bf16 flops a clock: 540.672 TFLOP/s.
  h100.bandwidth_gbs = 2000;
  const Signature bf16 = default_signature(NumericType::kBF16);

  const Rates square = rates(make_problem(bf16, 5000, 4000, 2000), timed("", 200), h100);
  EXPECT_EQ(square.roofline->roof, Roof::kCompute);
  EXPECT_NEAR(*square.roofline_percent, 100 * 400 / 540.672, 1e-6);

  const Rates skinny = rates(make_problem(bf16, 1000, 1, 1000), timed("", 2.004), h100);
  EXPECT_EQ(skinny.roofline->roof, Roof::kMemory);
  EXPECT_NEAR(*skinny.roofline_percent, 50, 1e-6);
}

using CsvRow = std::map<std::string, std::string>;

std::vector<CsvRow> csv_rows(const Report& report) {
  using Lines = std::vector<std::vector<std::string>>;
  const std::string text = print(report, Format::kCsv);
  Lines lines(1);
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT);
  csv_parse(
      &parser, text.data(), text.size(),
      [](void* field, std::size_t size, void* all) {
        static_cast<Lines*>(all)->back().emplace_back(static_cast<char*>(field), size);
      },
      [](int, void* all) { static_cast<Lines*>(all)->emplace_back(); }, &lines);
  csv_free(&parser);
  std::vector<CsvRow> rows;
  for (std::size_t line = 1; line + 1 < lines.size(); ++line) {
    CsvRow& row = rows.emplace_back();
    for (std::size_t i = 0; i < lines[line].size(); ++i) row[lines[0].at(i)] = lines[line][i];
    EXPECT_EQ(row.size(), lines[0].size()) << "a column is missing, or two share a name";
  }
  return rows;
}

TEST(CsvReport, HasALineForEachRow) {
  const std::vector<CsvRow> rows = csv_rows(sample_report());
  ASSERT_EQ(rows.size(), 5);
  const CsvRow expected{{"m", "5000"},
                        {"A", "bf16:row"},
                        {"tflops", "800"},
                        {"speedup_interval_low", "1.24"},
                        {"speedup_interval_high", "1.26"},
                        {"cta_n", "256"},
                        {"use_pdl", "true"}};
  EXPECT_THAT(rows[0], testing::IsSupersetOf(expected));
  EXPECT_EQ(rows[1].at("cta_n"), "");
  EXPECT_EQ(rows[4].at("runtime_us"), "");
  EXPECT_EQ(rows[4].at("reason"), "D[3, 5] is 1, not 2");
}

TEST(CsvReport, ScalarsKeepEveryDigit) {
  Report report = sample_report();
  report.results[0].workload.problem.alpha = {1e-3, -0.1};
  report.results[0].workload.problem.beta = -0.123456789;
  const CsvRow row = csv_rows(report).at(0);
  EXPECT_EQ(row.at("alpha"), "0.001-0.1i");
  EXPECT_EQ(row.at("beta"), "-0.123456789");
}

TEST(CsvReport, UsersTextStaysText) {
  Report report = sample_report();
  report.tags = {{"note", "=1+1"}, {"@name", "\t-2"}, {"plain", "a,\"b\"\n\xff"}};
  const CsvRow row = csv_rows(report).at(0);
  EXPECT_EQ(row.at("note"), "'=1+1");
  EXPECT_EQ(row.at("'@name"), "'\t-2");
  EXPECT_EQ(row.at("plain"), "a,\"b\"\n\xff");
}

TEST(CsvReport, LabelsOfAnyProblemBecomeColumnsThatHideNoOther) {
  Report report = sample_report();
  report.tags = {{"layer", "all"}};
  report.results.push_back(sample_result({sample_baseline()}));
  report.results[1].workload.labels = {{"layer", "qkv"}, {"kernel", "mine"}};
  const std::vector<CsvRow> rows = csv_rows(report);
  EXPECT_EQ(rows.front().at("layer"), "");
  const CsvRow expected{
      {"layer", "qkv"}, {"tag_layer", "all"}, {"label_kernel", "mine"}, {"kernel", "cublaslt"}};
  EXPECT_THAT(rows.back(), testing::IsSupersetOf(expected));
}

/// With the required fields, and `bias` as if a later release had added it for `family`: whether
/// CSV has the column, and whether the JSON of each problem has the key.
std::pair<bool, std::vector<bool>> presence(std::string_view family,
                                            const std::vector<Signature>& signatures) {
  ProblemField later = *find_field("bias");
  later.family = family;
  FieldList fields = fields_starting_with("m n k A B D accum");
  fields.resize(7);
  fields.push_back(&later);
  Report report;
  std::vector<bool> keys;
  for (const Signature& signature : signatures) {
    const Problem problem = make_problem(signature, 8, 8, 32);
    report.results.push_back({.workload = {problem}});
    const Json json = to_object(to_cells(problem, fields));
    keys.push_back(json.contains("bias"));
    EXPECT_EQ(read_problem(lookup_in(json), fields).signature.bias, signature.bias);
  }
  std::ostringstream csv;
  write_csv_of(fields, report, csv);
  return {csv.str().find(",bias,") != std::string::npos, keys};
}

TEST(LaterField, AppearsOnlyWhereItIsSetOrTheProblemIsOfItsFamily) {
  using testing::Pair;
  const Signature dense;
  const Signature complex = default_signature(NumericType::kCF32);
  EXPECT_THAT(presence("complex", {dense}), Pair(false, ElementsAre(false)));
  EXPECT_THAT(presence("complex", {dense, complex}), Pair(true, ElementsAre(false, true)));
  EXPECT_THAT(presence("its own", {dense, complex}), Pair(false, ElementsAre(false, false)));
  EXPECT_THAT(presence("its own", {dense, {.bias = true}}), Pair(true, ElementsAre(false, true)));
}

class OutputFile : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "gemmprof-XXXXXX";
    folder = mkdtemp(name.data());
  }
  void TearDown() override { fs::remove_all(folder); }

  std::string text_of(const char* name) const {
    std::ifstream in(folder / name);
    return {std::istreambuf_iterator<char>(in), {}};
  }

  std::vector<std::string> write(std::initializer_list<const char*> names) const {
    std::vector<fs::path> paths;
    for (const char* name : names) paths.push_back(folder / name);
    return write_outputs(report, paths);
  }

  std::string objection(const char* name) const {
    return why_unwritable(folder / name).value_or(Refusal{}).reason;
  }

  fs::path folder;
  Report report = sample_report();
};

TEST_F(OutputFile, TheExtensionGivesTheFormat) {
  EXPECT_THAT(write({"r.json", "r.CSV"}), IsEmpty());
  EXPECT_EQ(text_of("r.json"), print(report, Format::kJson));
  EXPECT_EQ(text_of("r.CSV"), print(report, Format::kCsv));
}

TEST_F(OutputFile, CheckingLeavesNoTrace) {
  EXPECT_EQ(objection("r.json"), "");
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(OutputFile, AnUnwritablePathIsRefusedWithItsCause) {
  fs::create_directory(folder / "folder.csv");
  fs::create_symlink("loop.csv", folder / "loop.csv");
  mkfifo((folder / "pipe.csv").c_str(), 0600);
  EXPECT_THAT(objection("absent/r.csv"), HasSubstr("there is no folder"));
  EXPECT_THAT(objection("r.txt"), HasSubstr("must end in .csv, .json, .xml or .html"));
  EXPECT_THAT(objection("r"), HasSubstr("must end in"));
  EXPECT_THAT(objection("folder.csv"), HasSubstr("is a folder"));
  EXPECT_THAT(objection("loop.csv"), HasSubstr("symbolic links"));
  EXPECT_THAT(objection("pipe.csv"), HasSubstr("not a regular file"));
  EXPECT_THAT(objection((std::string(300, 'x') + ".csv").c_str()), HasSubstr("too long"));
}

TEST_F(OutputFile, ALinkStaysALinkAndItsTargetKeepsItsPermissions) {
  fs::create_symlink("target", folder / "link.csv");
  EXPECT_THAT(write({"link.csv"}), IsEmpty());
  const fs::perms shared = fs::perms::owner_all | fs::perms::group_read;
  fs::permissions(folder / "target", shared);
  EXPECT_THAT(write({"link.csv"}), IsEmpty());
  EXPECT_TRUE(fs::is_symlink(folder / "link.csv"));
  EXPECT_EQ(text_of("target"), print(report, Format::kCsv));
  EXPECT_EQ(fs::status(folder / "target").permissions(), shared);
}

TEST_F(OutputFile, RunningOutOfRoomKeepsTheOldFileAndTheOtherOutputs) {
  std::ofstream(folder / "r.json") << "old";
  const std::string csv = print(report, Format::kCsv);  // The smaller of the two.
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{csv.size(), usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::vector<std::string> failures = write({"r.json", "r.csv"});
  setrlimit(RLIMIT_FSIZE, &usual);

  EXPECT_THAT(failures, ElementsAre(HasSubstr("r.json: File too large")));
  EXPECT_EQ(text_of("r.json"), "old");
  EXPECT_EQ(text_of("r.csv"), csv);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

}  // namespace
}  // namespace gemmprof::profiler
