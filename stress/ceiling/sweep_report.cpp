#include "stress/ceiling/sweep_report.h"

#include <fmt/format.h>

#include <optional>

#include "stress/ceiling/sweep.h"
#include "system/quantities.h"

namespace coalmine {
namespace {

std::string outcome_text(const SweepResult& result, std::uint64_t ceiling) {
  const CeilingRun& run = result.runs.at(ceiling);
  return fmt::format("{}{}{}", name_of(run.outcome), run.ending.empty() ? "" : " (" + run.ending + ")",
                     result.excess(ceiling) > 0 ? ", over its ceiling" : "");
}

Table runs_table(const SweepResult& result) {
  Table table{.title = fmt::format("Runs, with an idle size of {}{}", size_text(result.allowance.idle),
                                   result.idle_is_estimated ? " (estimated)" : ""),
              .columns = {"ceiling in bytes", "peak resident", "allowed", "seconds", "outcome"}};
  for (const auto& [ceiling, run] : result.runs) {
    table.rows.push_back({count_text(ceiling), size_text(run.peak_resident),
                          size_text(result.allowance.at(ceiling)), fmt::format("{:.2f}", run.seconds),
                          outcome_text(result, ceiling)});
  }
  return table;
}

// Neighbouring ceilings with the same outcome.
struct Range {
  std::uint64_t first;
  std::uint64_t last;
  std::string outcome;
  std::size_t runs = 0;
};

std::vector<Range> ranges_of(const SweepResult& result) {
  std::vector<Range> ranges;
  for (const auto& [ceiling, run] : result.runs) {
    const std::string outcome = outcome_text(result, ceiling);
    if (ranges.empty() || ranges.back().outcome != outcome) ranges.push_back({ceiling, ceiling, outcome});
    ranges.back().last = ceiling;
    ++ranges.back().runs;
  }
  return ranges;
}

std::string advice_without_effect(const SweepResult& result, const CeilingRun& run) {
  if (run.outcome != CeilingOutcome::completed) return "raise --to, or check the command";
  // From outside, a program that ignores its limit looks like one that is large when idle.
  const std::uint64_t lowest = result.runs.begin()->first;
  if (result.idle_is_estimated &&
      run.peak_resident > result.allowance.at(lowest) - result.allowance.idle + bare_process) {
    return fmt::format(
        "unless that is its idle size, it ignores a ceiling of {}; give --idle or --idle-size to tell which",
        size_text(lowest));
  }
  return "lower --from, or give the program more work";
}

Check check_of(const SweepResult& result, const Range& range) {
  Check check{.name = fmt::format("ceilings {} to {}", count_text(range.first), count_text(range.last)),
              .detail = range.outcome};
  const CeilingRun& run = result.runs.at(range.last);
  if (run.outcome == CeilingOutcome::crashed || run.outcome == CeilingOutcome::hung ||
      result.excess(range.last) > 0) {
    check.verdict = Verdict::finding;
  } else if (run.outcome == CeilingOutcome::evicted) {
    check.verdict = Verdict::bad_input;
    check.detail = run.shortage + "; lower --to, or give it more";
  } else if (run.outcome == CeilingOutcome::stopped) {
    check.verdict = Verdict::vacuous;
    check.essential = true;
    check.detail =
        "they were killed before the program's large idle size was known; give --idle or --idle-size";
  } else if (!ceilings_had_effect(result.runs)) {
    check.verdict = Verdict::vacuous;
    check.detail = fmt::format("no ceiling had any effect: every run {} at about {}; {}", range.outcome,
                               size_text(run.peak_resident), advice_without_effect(result, run));
    if (!run.last_words.empty()) check.detail += "; its last words: " + run.last_words;
  }
  return check;
}

// Why a sweep in which no run went wrong may still prove nothing.
std::optional<Check> doubt_about(const SweepResult& result) {
  const auto completed = lowest_that(CeilingOutcome::completed, result.runs);
  const auto& [highest, last] = *result.runs.rbegin();
  const auto doubt = [&, &words = last.last_words](const std::string& detail) {
    return Check{"the program", Verdict::vacuous,
                 detail + (words.empty() ? "" : "; its last words: " + words), true};
  };
  if (completed == result.runs.end())
    return doubt(fmt::format("it completed under no ceiling up to {}; raise --to, or check the command",
                             size_text(highest)));
  if (last.outcome == CeilingOutcome::refused && highest / 2 >= completed->first) {
    return doubt(
        fmt::format("it completed under {} but failed under {}, so its failures are not all refusals",
                    size_text(completed->first), size_text(highest)));
  }
  Allowance strict = result.allowance;
  strict.idle = result.least_idle;
  for (const auto& [ceiling, run] : result.runs) {
    if (run.peak_resident <= strict.at(ceiling) || result.excess(ceiling) > 0) continue;
    return Check{
        "the idle size", Verdict::vacuous,
        fmt::format("it lies between {} and {}, so {} under a ceiling of {} may be too much; give --idle or "
                    "--idle-size to tell",
                    size_text(strict.idle), size_text(result.allowance.idle), size_text(run.peak_resident),
                    size_text(ceiling)),
        true};
  }
  return std::nullopt;
}

// It is no finding: each may be meant to have the whole ceiling, and pages that they share count for each.
std::optional<Check> doubt_about_sum(const SweepResult& result) {
  for (const auto& [ceiling, run] : result.runs) {
    const Footprint& all = run.together;
    const std::uint64_t idle = std::max(result.allowance.idle, bare_process);
    if (all.processes < 2 || result.excess(ceiling) > 0 ||
        all.resident <= result.allowance.at(ceiling) + (all.processes - 1) * idle)
      continue;
    return Check{
        "the sum of its processes", Verdict::vacuous,
        fmt::format("under a ceiling of {}, {} processes held {} together; only the largest was judged",
                    size_text(ceiling), all.processes, size_text(all.resident))};
  }
  return std::nullopt;
}

Plot size_plot(const SweepResult& result) {
  Series promised{"idle + ceiling"};
  Series allowed{"allowed"};
  // The order gives each its colour. The first four are in that of CeilingOutcome.
  std::vector<Series> marks{{"completed", true}, {"refused", true}, {"crashed", true}, {"hung", true}};
  Series over{"over its ceiling", true};
  Series killed{"killed", true};
  for (const auto& [ceiling, run] : result.runs) {
    const auto point = [x = static_cast<double>(ceiling)](std::uint64_t y) {
      return std::array{x, static_cast<double>(y)};
    };
    promised.points.push_back(point(result.allowance.idle + ceiling));
    allowed.points.push_back(point(result.allowance.at(ceiling)));
    const auto outcome = static_cast<std::size_t>(run.outcome);
    Series& series = result.excess(ceiling) > 0 ? over : outcome < marks.size() ? marks[outcome] : killed;
    series.points.push_back(point(run.peak_resident));
  }
  marks.insert(marks.begin(), {promised, allowed});
  marks.insert(marks.end(), {over, killed});
  return {"Peak resident size against the ceiling", "ceiling (bytes)", "peak resident size (bytes)", marks};
}

}  // namespace

Report sweep_report(const SweepResult& result) {
  Report report{.findings = sweep_findings(result), .plots = {size_plot(result)}};
  for (const auto& [ceiling, run] : result.runs) {
    ++report.counts["runs"];
    ++report.counts[fmt::format("runs.{}", name_of(run.outcome))];
    if (run.outcome == CeilingOutcome::refused) ++report.counts["refusals"];
  }
  Table outcomes{.title = "Outcomes", .columns = {"from", "to", "runs", "outcome"}};
  for (const Range& range : ranges_of(result)) {
    outcomes.rows.push_back(
        {count_text(range.first), count_text(range.last), count_text(range.runs), range.outcome});
    report.checks.push_back(check_of(result, range));
  }
  if (const auto doubt = doubt_about(result); doubt && report.verdict() == Verdict::clean)
    report.checks.push_back(*doubt);
  if (const auto doubt = doubt_about_sum(result)) report.checks.push_back(*doubt);
  if (was_cut_short(result.runs)) {
    report.checks.push_back({"the rest of the sweep", Verdict::vacuous,
                             fmt::format("left out, after {} runs had to be killed", most_killed_runs)});
  }
  report.tables = {runs_table(result), outcomes};
  return report;
}

}  // namespace coalmine
