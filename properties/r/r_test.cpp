#include "properties/stress/stress.h"

namespace coalmine {
namespace {

// The cases of scripts/mistakes.R.
const Words mistakes{
    "missing_protect",      "two_allocating_arguments", "early_unprotect",    "unpreserved_static",
    "unpreserved_argument", "small_data_pointer",       "large_data_pointer", "static_data_pointer",
    "string_pointer",       "detached_attribute",       "replaced_element",   "callback_result",
    "unprotected_call",     "across_install",           "dead_result",        "external_routine",
    "many_arguments",       "missing_reprotect",        "unpreserved_field",  "unscanned_array",
    "released_translation", "unprotected_environment",  "computed_attribute", "removed_binding",
    "unpreserved_old_value"};

// A finding is named for the function with the mistake, or for the variable that kept the value.
std::string signature_of(const std::string& mistake) {
  const std::map<std::string, std::string> variables{
      {"unpreserved_static", "cached_default"},   {"unpreserved_argument", "kept_handler"},
      {"static_data_pointer", "cached_numbers"},  {"unpreserved_field", "open_parcel"},
      {"unscanned_array", "unscanned_array[16]"}, {"unpreserved_old_value", "kept_table"}};
  return "swept-in-flight:" + (variables.contains(mistake) ? variables.at(mistake) : mistake);
}

std::string library(const std::string& build) { return built("tests/r-" + build + "/mistakes.so"); }

Words calling(const std::string& build, Words cases) {
  cases.insert(cases.begin(), {"Rscript", in_checkout("properties/r/scripts/mistakes.R"), library(build)});
  return cases;
}

class R : public Stress {
 protected:
  // The script's own lines start at 2.
  Words with_library(const std::string& build, const std::string& script) const {
    write("script.R", "dyn.load(commandArgs(TRUE)[1])\n" + script + '\n');
    return {"Rscript", "script.R", library(build)};
  }

  void expect_found(const Words& command, const std::string& mistake) const {
    const Verified run = stress({}, command);
    EXPECT_EQ(signatures(run), Words{signature_of(mistake)}) << run.errors;
    EXPECT_EQ(run.code, 1);
  }

  void expect_vacuous(const Words& options, const Words& command, const std::string& reason) const {
    const Verified run = stress(options, command);
    EXPECT_EQ(run.code, 3) << run.errors;
    EXPECT_TRUE(contains(run.errors, reason));
  }
};

class RMistake : public R, public testing::WithParamInterface<std::string> {};

TEST_P(RMistake, IsFoundByDefault) { expect_found(calling("mistaken", {GetParam()}), GetParam()); }
INSTANTIATE_TEST_SUITE_P(, RMistake, testing::ValuesIn(mistakes), by_name);

TEST_F(R, EveryCorrectedTwinIsClean) { expect_undisturbed(calling("corrected", mistakes)); }

TEST_F(R, AFindingGivesTheScriptsLinesAndTheFixAndReproduces) {
  const Verified run = stress({}, with_library("mistaken", "x <- 1\n.Call('missing_protect')"));
  ASSERT_EQ(run.report.findings.size(), 1U) << run.errors;
  const Finding& finding = run.report.findings[0];
  ASSERT_EQ(finding.moments.size(), 3U);
  for (const Moment& moment : finding.moments) EXPECT_EQ(moment.line, 3) << moment.role;
  EXPECT_TRUE(contains(run.errors, "script.R:3"));
  EXPECT_TRUE(contains(run.errors, "note: PROTECT"));
  EXPECT_FALSE(contains(run.errors, "was not seen to fail by itself"));
  expect_reproduces(finding);
}

TEST_F(R, AValueThatTheScriptsOwnCollectionFreedIsFound) {
  // Only a routine's first call is searched for old values that it keeps.
  const Verified run = stress({}, with_library("mistaken", R"(
    .Call("keep_table", NULL); table <- runif(3); gc(); .Call("keep_table", table)
    rm(table); gc(); .Call("unpreserved_old_value"))"));
  ASSERT_EQ(run.report.findings.size(), 1U) << run.errors;
  EXPECT_EQ(run.report.findings[0].kind, FindingKind::swept_in_flight);
  expect_reproduces(run.report.findings[0]);
}

TEST_F(R, AUseInATailCallOrOfAResultIsShownInItsRoutine) {
  for (const std::string name : {"many_arguments", "dead_result"}) {
    const Verified run = stress({}, calling("mistaken", {name}));
    ASSERT_EQ(run.report.findings.size(), 1U) << run.errors;
    EXPECT_EQ(run.report.findings[0].moments.back().stack.front().function, name) << run.errors;
  }
}

TEST_F(R, AnUnregisteredRoutineIsTested) {
  expect_found(calling("unregistered", {"dead_result"}), "dead_result");
}

TEST_F(R, OneCommandFindsManyMistakes) {
  const Verified run = stress({"--keep-going"}, calling("mistaken", {"early_unprotect", "missing_protect"}));
  EXPECT_EQ(signatures(run), (Words{signature_of("early_unprotect"), signature_of("missing_protect")}))
      << run.errors;
}

TEST_F(R, AMistakeInAForkedChildIsFound) {
  expect_found(
      with_library("mistaken", "parallel::mclapply(1:2, function(i) .Call('missing_protect'), mc.cores = 2)"),
      "missing_protect");
}

TEST_F(R, RcppsOwnProtectionIsCleanAndABareValueIsFound) {
  const std::string script =
      "library(Rcpp)\nprint(.Call('through_rcpp', c(1, 2)))\ntry(.Call('through_rcpp', numeric()))";
  expect_undisturbed(with_library("rcpp_corrected", script));
  expect_found(with_library("rcpp_mistaken", script), "through_rcpp");
}

TEST_F(R, UnderTestthatAFindingGivesTheTestsLine) {
  write("test-one.R", "test_that('it works', {\n  expect_length(.Call('missing_protect'), 3)\n})\n");
  const Verified run =
      stress({"--only", "mistakes"}, with_library("mistaken", "testthat::test_file('test-one.R')"));
  EXPECT_EQ(signatures(run), Words{signature_of("missing_protect")}) << run.errors;
  EXPECT_TRUE(contains(run.errors, "test-one.R:2"));
}

TEST_F(R, APackagesTestsAreStressedUnderRCmdCheck) {
  ASSERT_EQ(shell("mkdir -p src/contrib mistakes/{tests,inst/native} && cp " +
                  shell_command({library("mistaken")}) + " mistakes/inst/native")
                .code,
            0);
  write("mistakes/DESCRIPTION",
        "Package: mistakes\nVersion: 1.0\nTitle: Mistakes\nDescription: Has some mistakes.\nLicense: MIT\n"
        "Author: Nobody\nMaintainer: Nobody <nobody@example.org>\n");
  write("mistakes/NAMESPACE", "");
  write("mistakes/tests/one.R",
        "dyn.load(system.file('native/mistakes.so', package = 'mistakes'))\n.Call('missing_protect')\n");
  // With this profile, the check asks no repository about the package's dependencies.
  write("src/contrib/PACKAGES", "");
  write("profile.R", "options(repos = c(CRAN = paste0('file://', getwd())))\n");
  expect_found(
      {"env", "R_PROFILE_USER=profile.R", "R", "CMD", "check", "--no-manual", "--no-examples", "mistakes"},
      "missing_protect");
}

// Injected collections handle R's symbols, strings and old-to-young pointers in ways of their own.
TEST_F(R, SymbolsStringsAndOldListsSurviveACollectionAtEveryAllocation) {
  const Words command = with_library("corrected", R"(
    names <- new.env(); kept <- vector("list", 50)
    for (i in 1:1500) {
      .Call("callback_result", function() {
        assign(paste0("symbol", i), paste0("text", i %% 70), names)
        kept[[i %% 50 + 1]] <<- list(paste0(strrep("long", i %% 60), i), as.name(paste0("other", i)))
        1
      })
      if (i %% 400 == 0) { invisible(numeric(2e7)); try(.Call("callback_result", stop), silent = TRUE) }
    }
    invisible(gc())
    stopifnot(identical(unlist(mget(paste0("symbol", 1:1500), names), use.names = FALSE), paste0("text", 1:1500 %% 70)))
    print(kept))");
  const Verified run = stress({"--schedule", "every"}, command);
  EXPECT_EQ(run.code, 0) << run.errors;
  EXPECT_EQ(run.output, shell(shell_command(command)).output);
}

TEST_F(R, ADeadVectorIsNotOverwrittenBeyondItsRealEnd) {
  expect_undisturbed(with_library("corrected", "print(replicate(20, .Call('overstate_length')))"));
}

TEST_F(R, ARoutineOfDotCKeepsItsArguments) {
  expect_undisturbed(with_library("corrected", "print(.C('double_it', 21)[[1]])\n.Call('missing_protect')"));
}

TEST_F(R, TheScriptsOwnGctortureKeepsItsMeaning) {
  expect_undisturbed(with_library("corrected",
                                  "gctorture2(5000)\n.Call('missing_protect')\ngctorture2(0)\n"
                                  ".Call('early_unprotect')\ngctorture2(0)"));
}

TEST_F(R, ARunInWhichNoPackagesCodeRanIsVacuous) {
  expect_vacuous({}, {"Rscript", "-e", "stats::fft(1:8)"}, "no package's native code");
  expect_vacuous({"--only", "another"}, calling("mistaken", {"string_pointer"}), "vacuous");
}

TEST_F(R, AScriptThatHidesItsCollectionsIsVacuous) {
  expect_vacuous({}, with_library("corrected", "gc.time(FALSE)\n.Call('missing_protect')"), "gc.time(FALSE)");
}

TEST_F(R, ACollectorThatFailsAnExperimentIsVacuous) {
  // The experiment then finds no counter, as it would in an R that had none.
  write("changed.R",
        "unlockBinding('gctorture2', baseenv())\nassign('gctorture2', function(...) 0L, baseenv())\n"
        "dyn.load(commandArgs(TRUE)[1])\n.Call('missing_protect')\n");
  expect_vacuous({}, {"Rscript", "changed.R", library("corrected")},
                 "differs from those that Coalmine knows");
}

}  // namespace
}  // namespace coalmine
