#include "fuzz/foreign/sighting_finding.h"

#include <fmt/format.h>

#include "fuzz/foreign/sanitizer_report.h"

namespace coalmine {
namespace {

using stress::Calls;

Finding crash_of(const stress::Incident& crash, const stress::Session& session,
                 stress::Symbolizer& symbolizer) {
  const Calls calls = symbolizer.calls_in(crash.use, session);
  const std::string place = name_of(stress::Blame(symbolizer, session, crash.process).user(calls));
  const std::string signal = Exit{.signal = crash.signal}.text();
  Finding finding =
      make_finding(FindingKind::crash, place, fmt::format("the program dies of {}, in {}", signal, place));
  finding.moments = {stress::moment_at("crashed", "with " + signal, crash.use, calls)};
  return finding;
}

Finding crash_of(const SanitizerReport& report, const stress::Session& session,
                 stress::Symbolizer& symbolizer) {
  Calls calls;
  for (const auto& [module, offset] : report.stack) {
    for (stress::ResolvedCall call : symbolizer.calls_at(module, offset)) {
      call.function = offset;
      calls.push_back(call);
    }
  }
  // The sanitizer's own frames come first. They have no lines, or those of its sources.
  const auto own = std::ranges::find_if(calls, [](const stress::ResolvedCall& call) {
    return call.source.line > 0 && call.source.file.find("compiler-rt") == std::string::npos &&
           call.source.file.find("libsanitizer") == std::string::npos;
  });
  if (own != calls.end()) calls.erase(calls.begin(), own);
  const std::string place = name_of(stress::Blame(symbolizer, session, 0).user(calls));
  Finding finding = make_finding(FindingKind::crash, place,
                                 fmt::format("{} reports {}, in {}", report.sanitizer, report.error, place));
  finding.moments = {stress::moment_at("crashed", "with " + report.error, {}, calls)};
  return finding;
}

}  // namespace

Finding finding_of(const Sighting& sighting, const ForeignScript& script, TrialRunner& runner,
                   stress::FindingBuilder& builder) {
  const TrialResult& trial = sighting.trial;
  const stress::Session& session = trial.run->session();
  stress::Symbolizer& symbolizer = builder.symbolizer();
  const stress::StackSnapshot& refusal = trial.record.first_refusal.snapshot;
  const Calls refused = symbolizer.calls_in(refusal, session);
  const auto with_search = [&](const stress::HolderQuery& search) {
    TrialOrder order = sighting.order;
    order.holder_search = search;
    return *runner.run(script, order).run;
  };

  Finding finding;
  if (!sighting.place.empty()) {
    finding = make_finding(sighting.kind, sighting.place, sighting.message);
  } else if (sighting.kind == FindingKind::unjustified_refusal) {
    const std::string place = name_of(stress::Blame(symbolizer, session, 0).user(refused));
    finding = make_finding(sighting.kind, place,
                           fmt::format("{}: {} gives up without a collection", sighting.message, place));
  } else if (sighting.kind == FindingKind::swept_in_flight) {
    finding = builder.stale_use(*trial.run, *trial.incident, with_search).finding;
  } else if (const auto report = sanitizer_report_in(trial.exit.errors)) {
    finding = crash_of(*report, session, symbolizer);
  } else {
    finding = crash_of(*trial.incident, session, symbolizer);
  }

  if (trial.record.refusals > 0)
    finding.moments.insert(finding.moments.begin(),
                           stress::moment_at("refused", "by Coalmine", refusal, refused));
  if (trial.record.refusals + trial.record.collections + sighting.order.settings.bytes == 0)
    finding.notes.emplace_back("it needs no injected collection or refusal");
  return finding;
}

}  // namespace coalmine
