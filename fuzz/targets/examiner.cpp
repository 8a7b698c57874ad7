#include "fuzz/targets/examiner.h"

#include <sanitizer/allocator_interface.h>

#include <utility>

#include "canaries/catalogue.h"
#include "engine/vm/bytecode.h"
#include "fuzz/embedder.h"
#include "fuzz/targets/fatal_findings.h"

namespace coalmine {

const FunctionTable& target_functions() {
  static const FunctionTable* const table = [] {
    auto* functions = new StandardFunctions;
    coalmine_add_functions(*functions);
    return functions;
  }();
  return *table;
}

void plant_with_header(const Scenario& scenario, std::vector<std::string> others) {
  others.insert(others.end(), scenario.header.faults.begin(), scenario.header.faults.end());
  try {
    plant(others);
  } catch (const std::invalid_argument& error) {
    throw ScenarioError(scenario.fault_line, error.what());
  }
}

Verification examine(const Scenario& scenario, VerifyOptions options) {
  static PagePool pages(8 << 20);
  options.pages = &pages;
  const HangWatchdog watchdog;

  // A search for leaks takes as long as a hundred scenarios, so it runs only if more is allocated than
  // before. The result's own text is set aside for that count.
  static std::string detail(1024, ' ');
  const std::size_t before = __sanitizer_get_current_allocated_bytes();
  Verification result = verify(scenario, target_functions(), options);
  if (result.finding) return result;
  detail = result.detail;
  std::string().swap(result.detail);
  std::exchange(result.outcome, {});
  if (__sanitizer_get_current_allocated_bytes() > before) check_for_leaks();
  result.detail = detail;
  return result;
}

std::variant<Verification, ScenarioError> examine_bytes(std::string_view bytes) {
  const HangWatchdog watchdog;
  Scenario scenario;
  if (auto error = try_read_scenario(bytes, scenario)) return std::move(*error);
  const auto broken = [](const std::string& how) {
    Finding finding =
        make_finding(FindingKind::diverged, "round-trip", "a scenario that was read and printed " + how);
    return Verification{Verdict::finding, finding.signature, finding};
  };
  try {
    const std::string printed = print_scenario(scenario);
    if (printed.size() <= max_scenario_bytes && read_scenario(printed) != scenario)
      return broken("reads differently");
  } catch (const ScenarioError& error) {
    return broken(std::string("is refused: ") + error.what());
  }
  try {
    const Bytecode compiled{Program(scenario.body, target_functions())};
  } catch (const ScenarioError& error) {
    return error;
  }
  return Verification{Verdict::clean, "reads, prints and compiles"};
}

}  // namespace coalmine
