#include <cctype>

#include "workloads/problem_file.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

/// Without a comment, or the quotes and empty cells of a spreadsheet's column.
std::string_view content_of(std::string_view line) {
  return trim(line.substr(0, line.find('#')), " \t\",;");
}

/// With `x` for the other ways to write a cross.
std::string with_plain_crosses(std::string_view text) {
  return replace_all(replace_all(text, "X", "x"), "\u00D7", "x");
}

ListedProblem parse_shape(std::string_view text) {
  const auto [m, n, k] = parse_mnk(text);
  ListedProblem problem{.given = "m n k"};
  for (const auto& [name, size] : {std::pair{"m", m}, {"n", n}, {"k", k}})
    find_field(name)->access.parse(std::to_string(size))(problem.request.spec);
  return problem;
}

/// A shape with a slip in it must not pass for a title.
bool is_title(std::string_view text) {
  const auto is_digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
  const std::string plain = with_plain_crosses(text);
  const auto parts = split(plain, 'x');
  const auto numbers = std::ranges::count_if(
      parts, [&](std::string_view part) { return !part.empty() && is_digit(part.front()); });
  return !is_digit(text.front()) && numbers < 2;
}

}  // namespace

std::array<std::int64_t, 3> parse_mnk(std::string_view text) {
  const std::string plain = with_plain_crosses(text);
  const auto sizes = split(plain, 'x');
  if (sizes.size() != 3) throw UsageError(quote(text) + " is not of the form MxNxK");
  const auto size = [&](std::size_t i) {
    return at_place(quote(text), [&] { return parse_integer(sizes[i], {0, kMaxExtent}); });
  };
  return {size(0), size(1), size(2)};
}

bool is_shape_line(std::string_view line) {
  const std::string plain = with_plain_crosses(content_of(line));
  return plain.find_first_not_of("0123456789x -") == kNowhere && plain.find('x') != kNowhere &&
         !is_title(plain);
}

ProblemList read_shape_list(LineReader& lines, const Sweep& flags) {
  Tally tally;
  lines.read_again([&](std::string_view line) {
    const std::string_view text = content_of(line);
    if (text.empty()) return;
    if (tally.empty() && is_title(text)) return tally.skip_line();
    tally.count(std::string(text), parse_shape);
  });
  return std::move(tally).finish("MxNxK lines", flags, Holds::kAnyOperation);
}

ProblemList parse_shapes(std::string_view text, const Sweep& flags) {
  Tally tally;
  for (ListedProblem& shape : parse_list(text, parse_shape)) tally.add(std::move(shape));
  ProblemList list = std::move(tally).finish("shapes", flags, Holds::kAnyOperation);
  list.notices.erase(list.notices.begin());  // The user knows what they typed.
  return list;
}

}  // namespace gemmprof::profiler
