#include "fuzz/targets/work_orders.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "canaries/catalogue.h"
#include "canaries/harness.h"
#include "findings/json.h"
#include "fuzz/targets/examiner.h"
#include "fuzz/targets/fatal_findings.h"
#include "fuzz/targets/replay_observer.h"
#include "system/launch.h"

namespace coalmine {
namespace {

Report description_of(const Target& target) {
  Table faults{"faults", {"name", "kind", "target", "description"}};
  for (const PlantedFault& fault : planted_fault_catalogue()) {
    faults.rows.push_back({std::string(fault.name), std::string(name_of(fault.kind)),
                           std::string(fault.target), std::string(fault.description)});
  }
  Table roots{"root sites", {"name", "file", "line"}};
  for (const RootSite* site : RootSite::all()) {
    roots.rows.push_back({site->name(), site->where().file_name(), std::to_string(site->where().line())});
  }
  Table consults{"consult sites", {"name", "file", "line"}};
  for (const ConsultSite* site : ConsultSite::all()) {
    consults.rows.push_back(
        {std::string(site->name()), site->where().file_name(), std::to_string(site->where().line())});
  }
  const Table own{"target", {"name", "evidence"}, {{std::string(target.name), std::string(target.evidence)}}};
  return {.tables = {own, faults, roots, consults}};
}

// One byte past the limit is enough to refuse a file, however long it is.
std::string read_start_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::invalid_argument(fmt::format("cannot read the file: {}", std::strerror(errno)));
  std::string text;
  for (std::array<char, 4096> piece; text.size() <= max_scenario_bytes && file;) {
    text.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
  }
  return text;
}

class RunningOrder {
 public:
  explicit RunningOrder(WorkOrder order) : order_(std::move(order)) {}

  Report run() {
    try {
      plant(order_.faults);
      text_ = read_start_of(order_.file);
      return report(order_.as_bytes ? examine_as_bytes() : examine_scenario());
    } catch (const ScenarioError& error) {
      return report({Verdict::bad_input,
                     error.line > 0 ? fmt::format("line {}: {}", error.line, error.what()) : error.what()});
    } catch (const std::invalid_argument& error) {
      return report({Verdict::bad_input, error.what()});
    }
  }

  Report report(Verification result) const {
    Report report{.counts = result.tally.counts(), .checks = {{order_.file, result.verdict, result.detail}}};
    report.counts["scenarios"] = result.verdict != Verdict::bad_input ? 1 : 0;
    if (observer_) observer_->add_to(report);
    if (result.finding) {
      result.finding->file = order_.file;
      result.finding->scenario = text_;
      report.findings.push_back(std::move(*result.finding));
    }
    return report;
  }

 private:
  Verification examine_as_bytes() const {
    auto result = examine_bytes(text_);
    if (const auto* error = std::get_if<ScenarioError>(&result))
      return {Verdict::clean, fmt::format("is refused at line {}: {}", error->line, error->what())};
    return std::get<Verification>(std::move(result));
  }

  Verification examine_scenario() {
    Scenario scenario = read_scenario(text_);
    Header& header = scenario.header;
    if (!order_.inject.empty()) {
      header.inject = order_.inject;
      scenario.inject_line = 0;
    }
    if (!order_.executor.empty()) header.executor = executor_named(order_.executor);
    if (order_.header_faults) plant_with_header(scenario, order_.faults);
    for (const RootSite* site : RootSite::all()) site->reached = false;
    observer_.emplace(order_, header.ceiling.value_or(default_ceiling));
    return examine(scenario, {order_.file, order_.stacks, &*observer_});
  }

  WorkOrder order_;
  std::string text_;
  std::optional<ReplayObserver> observer_;
};

void reply(const Report& report) {
  static std::FILE* const replies = fdopen(reply_descriptor, "w");
  std::fflush(stdout);
  fmt::print(replies, "{}\n", to_json_text(report));
  std::fflush(replies);
}

}  // namespace

void serve_work_orders(const Target& target) {
  std::optional<RunningOrder> replay;
  catch_fatal_findings([&](const Finding& finding) {
    const Harness* harness = Harness::running();
    if (replay)
      reply(replay->report({Verdict::finding, finding.signature, finding,
                            harness != nullptr ? harness->so_far().tally : EvidenceTally()}));
    _exit(1);
  });
  std::FILE* orders = fdopen(request_descriptor, "r");
  char* line = nullptr;
  for (std::size_t capacity = 0; orders != nullptr && getline(&line, &capacity, orders) > 0;) {
    WorkOrder order = work_order_from_line(line);
    reply(order.file.empty() ? description_of(target) : replay.emplace(std::move(order)).run());
  }
  std::free(line);
}

}  // namespace coalmine
