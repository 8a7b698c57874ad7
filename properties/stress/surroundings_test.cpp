// Signals, closed pipes, temporary folders and a leak checker that does not work.
#include <csignal>

#include "properties/stress/chores.h"
#include "stress/driver/runs/scratch.h"

namespace coalmine {
namespace {

class Surroundings : public Chores {
 protected:
  // Sends the signal twice, as `timeout` does, once the script has made the file `waiting`.
  Exit interrupted(Words options, const std::string& script, int signal) const {
    write("suite.sh", "pause() { touch waiting; sleep 100; }\n" + script);
    options.insert(options.begin(), {"stress", "--json", "report.json"});
    options.insert(options.end(), {"--", "sh", "suite.sh"});
    Child command(launch(options));
    EXPECT_TRUE(eventually([&] { return std::filesystem::exists(folder / "waiting"); }));
    saved_before_signal = saved();
    kill(command.pid(), signal);
    kill(command.pid(), signal);
    return command.wait(60);
  }

  void expect_kept(const Exit& run, const std::string& signature) const {
    EXPECT_EQ(occurrences(run.errors, "signature: " + signature), 1U) << run.errors;
    EXPECT_TRUE(contains(saved(), "signature: " + signature));
    EXPECT_TRUE(contains(read("report.json"), signature));
  }

  mutable std::string saved_before_signal;
};

TEST_F(Surroundings, AStaleUseInAnInterruptedRunIsStillReported) {
  for (const int signal : {SIGINT, SIGTERM}) {
    shell("rm -rf waiting coalmine-out report.json");
    const Exit run = interrupted({}, "./chores parse!; [ -e waiting ] || pause", signal);
    EXPECT_EQ(run.signal, signal);
    expect_kept(run, "swept-in-flight:parse");
    EXPECT_TRUE(contains(read("report.json"), "interrupted"));
  }
}

TEST_F(Surroundings, AFindingIsSavedBeforeTheNextPassEnds) {
  const Exit run = interrupted({"--keep-going"}, "./chores parse!; [ -e coalmine-out ] && pause", SIGTERM);
  EXPECT_TRUE(contains(saved_before_signal, "swept-in-flight:parse"));
  expect_kept(run, "swept-in-flight:parse");
}

TEST_F(Surroundings, AnInterruptedSeriesOfRefusalsKeepsItsFindings) {
  const Exit run =
      interrupted({"--refuse"}, "[ -e coalmine-out ] && pause; ./chores parse crashes_on_refusal", SIGINT);
  expect_kept(run, "crash:");
}

TEST_F(Surroundings, AStaleUseInARunThatTimesOutIsReported) {
  const Verified run = stress_script({"--timeout", "2s"}, "./chores parse!; sleep 100");
  EXPECT_EQ(signatures(run), Words{"swept-in-flight:parse"});
}

TEST_F(Surroundings, AClosedPipeEndsTheCommandWithNoFurtherRun) {
  write("suite.sh", "echo >>runs; ./chores parse chatter");
  const Exit run =
      shell("coalmine stress --json report.json -- sh suite.sh | head -1; exit ${PIPESTATUS[0]}");
  EXPECT_EQ(run.code, 128 + SIGPIPE) << run.errors;
  EXPECT_EQ(read("runs"), "\n");
  EXPECT_TRUE(contains(read("report.json"), "its output was closed"));
}

TEST_F(Surroundings, AFindingOutlivesAClosedPipe) {
  write("suite.sh", "./chores parse!; ./chores chatter");
  shell("coalmine stress --json report.json -- sh suite.sh 2>&1 | head -1");
  EXPECT_TRUE(contains(saved(), "swept-in-flight:parse"));
  EXPECT_TRUE(contains(read("report.json"), "swept-in-flight:parse"));
}

TEST_F(Surroundings, NoTmpdirDropsThePreloadedLibrary) {
  for (const std::string name : {"a b", "a:b", "it's", "$LIB", "missing"}) {
    if (name != "missing") std::filesystem::create_directory(folder / name);
    const Exit run =
        shell(shell_command({"env", "TMPDIR=" + (folder / name).string(), "coalmine", "stress", "--", "sh",
                             "-c", "./chores parse sort; grep -c preload.so /proc/self/maps"}));
    EXPECT_EQ(run.code, 0) << name << run.errors;
  }
}

TEST_F(Surroundings, AnInstallationMayHaveASpaceAndAColonInItsPath) {
  shell("mkdir -p 'a b:c/bin' && " + shell_command({"cp", built("bin/coalmine"), "a b:c/bin"}) + " && " +
        shell_command({"cp", "-r", built("libexec"), "a b:c"}));
  const Exit run =
      shell("'a b:c/bin/coalmine' stress -- sh -c './chores parse sort; grep -c preload.so /proc/self/maps'");
  EXPECT_EQ(run.code, 0) << run.errors;
}

TEST_F(Surroundings, WithNoUsableFolderEachIsNamedWithItsFault) {
  try {
    stress::first_usable({folder / "missing", folder / "a b"});
    ADD_FAILURE();
  } catch (const stress::UnusableScratch& error) {
    EXPECT_TRUE(contains(error.what(), "missing cannot be written to"));
    EXPECT_TRUE(contains(error.what(), "a b has a space"));
  }
}

TEST_F(Surroundings, ASuiteThatEmptiesTmpdirHasVerifiedNothing) {
  write("suite.sh", "./chores sort; rm -r tmp/*; ./chores parse!");
  const Exit run = shell("mkdir tmp; TMPDIR=tmp coalmine stress -- sh suite.sh");
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "was emptied"));
}

TEST_F(Surroundings, ALimitOnTheSizeOfFilesKillsNoProcess) {
  const Verified run = stress_script({}, "ulimit -f 1; ./chores parse sort");
  EXPECT_EQ(run.code, 0) << run.errors;
}

TEST_F(Surroundings, ALeakRunThatCrashesIsNotTakenForNoLeak) {
  const Verified run = stress({"--refuse"}, {"./chores", "parse", "crashes_on_refusal_under_leak_checker"});
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "the leak check did not work"));
}

TEST_F(Surroundings, AProgramMaySkipTheLeakCheckAfterARefusal) {
  const Verified run = stress({"--refuse"}, {"./chores", "parse", "exits_at_once_on_refusal"});
  EXPECT_EQ(run.code, 0) << run.errors;
  EXPECT_EQ(run.report.counts.at("refusals"), 3U);
  EXPECT_EQ(run.report.counts.at("refusals.checked_for_leaks"), 2U);
}

}  // namespace
}  // namespace coalmine
