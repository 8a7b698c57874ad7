// No job may take more than a logarithm beyond its size. The work is counted, in instructions.
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "properties/support/script.h"

namespace coalmine {
namespace {

// `n` is the size of the job, and `next()` counts from 1.
const std::vector<std::string> jobs{
    // Stores.
    "o = object(); repeat(n, set(o, next(), 1)); i = 0; repeat(n, delete(o, next())); repeat(n, keys(o))",
    R"(o = object(); repeat(n, set(o, next(), object())); repeat(sub(n, 1), delete(o, i), i = sub(i, 1))
       repeat(n, to_json(o), entries(o), each(o, fn()), define_all(object(), o)))",
    "o = object(); repeat(n, set(o, key(), 1)); repeat(n, set(o, 0, 1), delete(o, 0))",
    "o = object(); repeat(n, set(o, next(), 1)); repeat(n, delete(o, sub(next(), n)), set(o, i, 1))",
    "o = object(); repeat(n, set(o, i = add(i, 281474976710656), 1))",
    "o = object(); repeat(n, set(o, object(), 1))",
    "a = array(); repeat(n, set(a, next(), key())); repeat(n, resize(a, sub(size(a), 1)), push(a, 1))",
    // Builders and callbacks.
    R"(a = split(times("ab,", n), ","); sort(concat(a, a)); each(entries(a), fn()); split(string(n), ""))",
    R"(split(times("x", n), add(times("x", sub(n, 100)), "y")))",
    R"(parse_json(concat("[", times("{\"a\\n\":[1]},", n), "1]"), fn(arg(1))))",
    R"(parse_json(to_json(times("\n\xc3\xa9", n))); parse_json_lines(times("{\"a\":1}\n\n", n), "a"))",
    "d = object(); repeat(n, set(d, key(), object(\"value\", 1))); define_all(object(), d)",
    // Wrappers.
    "a = array(); repeat(n, push(a, retain(wrap(8)))); i = n; repeat(n, release(get(a, i = sub(i, 1))))",
    R"(w = wrap(0); repeat(n, retain(w), retain(wrap(0)))
       repeat(n, release(w), retained(next())); repeat(n, release()))",
    "w = wrap(0); repeat(n, retain(wrap(0))); repeat(n, release(w))",
    "w = wrap(0); repeat(n, link(w, wrap(0)), linked(w, next())); w = nil; low_memory()",
    "a = array(); repeat(n, push(a, wrap(0))); a = nil; low_memory(); repeat(n, gc())",
    "a = array(); repeat(n, push(a, weak(wrap(0)))); do(gc(), each(a, fn(try(dispose(deref(arg(0))), nil))))",
    // Errors, and the ceiling.
    "f = fn(if(arg(0), try(call(f, sub(arg(0), 1)), throw(1)), throw(1))); try(call(f, n), nil)",
    "repeat(n, list = array(list, key(), key())); fill(100); repeat(n, try(string(add(100, next())), nil))",
};

// Of each scenario, on the plain engine.
std::vector<double> instructions_of(const std::vector<std::string>& scenarios) {
  std::string folder = std::filesystem::temp_directory_path() / "coalmine-work-XXXXXX";
  const std::string profile = mkdtemp(folder.data()) + std::string("/profile");
  const std::string output_flag = "--callgrind-out-file=" + profile;
  std::vector<const char*> command{"valgrind",          "--quiet",
                                   "--tool=callgrind",  "--dump-after=run_job",
                                   output_flag.c_str(), COALMINE_RUN_JOBS};
  for (const std::string& scenario : scenarios) command.push_back(scenario.c_str());
  command.push_back(nullptr);
  const pid_t child = fork();
  if (child == 0) _exit(execvp(command[0], const_cast<char**>(command.data())));
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  std::vector<double> counts(scenarios.size());
  for (std::size_t i = 0; i < counts.size(); ++i) {
    std::ifstream dump(fmt::format("{}.{}", profile, i + 1));
    for (std::string word; dump >> word && word != "totals:";) {
    }
    dump >> counts[i];
  }
  std::filesystem::remove_all(folder);
  return counts;
}

TEST(Work, OfFourTimesTheJobIsLessThanSevenTimesAsMuch) {
  std::vector<std::string> scenarios{"coalmine 1\ntry(throw(1), nil)"};  // takes the cost of starting up
  for (std::string job : jobs) {
    for (std::size_t at = 0; (at = job.find("next()")) != std::string::npos;)
      job.replace(at, 6, "i = add(i, 1)");
    for (const int size : {1000, 4000})
      scenarios.push_back(fmt::format("coalmine 1\nn = {}; i = 0\n{}", size, job));
  }
  const std::vector<double> counts = instructions_of(scenarios);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const double growth = counts[2 * i + 2] / counts[2 * i + 1];
    EXPECT_THAT(growth, testing::AllOf(testing::Gt(2), testing::Lt(7))) << jobs[i];
  }
}

TEST(Chain, OfPrototypesOrProxiesEndsInAnErrorPastAThousandLinks) {
  EXPECT_EQ(transcript(R"(
      p = object(1, "found"); repeat(1000, p = inherit(object(), p)); print(get(p, 1))
      try(inherit(object(), p), print(caught()))
      try(get(construct(p, fn()), 1), print(caught())))"),
            "found TypeError: the chain of prototypes is too long: the limit is 1000"
            " TypeError: the chain of prototypes is too long: the limit is 1000");
  EXPECT_EQ(transcript(R"(
      p = object(1, "found"); repeat(1000, p = proxy(p, object())); print(get(p, 1))
      proxy(p, object()))"),
            "found [TypeError: the chain of proxies is too long: the limit is 1000]");
}

}  // namespace
}  // namespace coalmine
