#include "probe/json.h"

#include <nlohmann/json.hpp>

#include <stdexcept>

namespace coalmine {
namespace {

constexpr int schema = 1;
constexpr std::array counts_always_present{"consults",   "injected",       "swept",   "in_flight",
                                           "frame_only", "controls_swept", "refusals"};

}  // namespace

void to_json(nlohmann::json& json, FindingKind kind) { json = name_of(kind); }
void from_json(const nlohmann::json& json, FindingKind& kind) {
  kind = finding_kind_named(json.get<std::string>());
}

NLOHMANN_JSON_SERIALIZE_ENUM(Verdict, {{Verdict::failed, "failed"},
                                       {Verdict::clean, "clean"},
                                       {Verdict::finding, "finding"},
                                       {Verdict::bad_input, "bad-input"},
                                       {Verdict::vacuous, "vacuous"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StackFrame, function, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Moment, role, what, script, line, stack)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Finding, kind, signature, message, moments, notes, consult,
                                                reproduce, file, scenario, known)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Check, name, verdict, detail, essential)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Series, name, marks, points)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Plot, title, x_label, y_label, series)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Table, title, columns, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Report, command, counts, checks, findings, plots, tables)

std::string to_json_text(const Report& report, bool pretty) {
  nlohmann::json json = report;
  json["schema"] = schema;
  const Verdict verdict = report.verdict();
  const bool error = verdict == Verdict::bad_input || verdict == Verdict::failed;
  json["verdict"] = error ? nlohmann::json("error") : nlohmann::json(verdict);
  for (const char* name : counts_always_present) json["counts"].emplace(name, 0);
  return json.dump(pretty ? 2 : -1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Report report_from_json_text(std::string_view text) {
  try {
    const auto json = nlohmann::json::parse(text);
    if (json.at("schema") != schema) throw std::invalid_argument("the report has a newer schema than 1");
    return json.get<Report>();
  } catch (const nlohmann::json::exception& error) {
    throw std::invalid_argument(std::string("not a Coalmine report: ") + error.what());
  }
}

}  // namespace coalmine
