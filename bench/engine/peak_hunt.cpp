// peak_hunt COALMINE SECONDS [SEED] breeds scenarios for the peak resident size of `coalmine exec`, under
// each of several ceilings, for that much processor time. It prints the worst of each, and fails if one
// passes 1.25 times its ceiling plus 1 MiB above an empty scenario.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string>
#include <vector>

#include "bench/children_seconds.h"
#include "canaries/canary.h"
#include "fuzz/grammar/mutator.h"
#include "fuzz/targets/target.h"

namespace coalmine {
namespace {

constexpr std::size_t population = 24;

// Ways to hoard, to leave gaps, and to hold native memory while something else does either.
constexpr std::string_view motifs = R"(
    try(repeat(1000000, any1 = array(any1, _any)), nil)
    try(repeat(1000000, any2 = array(any2, string(_bytes))), nil)
    try(repeat(1000000, any1 = array(any1, _body)), nil)
    do(try(repeat(_length, repeat(100, any1 = array(any1, _any), repeat(7, any2 = array(any2, _any)))), nil), any2 = nil, gc())
    do(integer1 = 0, repeat(60, integer1 = add(integer1, _length), any1 = array(any1, string(integer1)), repeat(30, try(string(integer1), nil))))
    do(try(repeat(1000000, any2 = array(any2, wrap(0))), nil), any2 = nil, low_memory())
    try(repeat(1000000, link(retain(_wrapper), _wrapper)), nil)
    try(repeat(1000000, any1 = array(any1, weak(_any))), nil)
    do(repeat(_length, repeat(100, push(array1, _any))), sort(array1, fn(_body)))
    try(call(function1 = fn(try(call(function1), _body))), nil)
    try(in_tree(function1 = fn(try(call(function1), _body))), nil)
    try(call(function1 = fn(try(in_vm(function1), _body))), nil)
    try(call(function1 = fn(try(each(_array, function1), _body))), nil)
    try(parse_json(concat("[", times(add(_json, ","), _bytes), "0]"), _function), nil)
    try(parse_json(concat("\"", times("\\n", _bytes), _string)), nil)
    try(to_json(array(times(_string, _bytes), _any)), nil))";

Vocabulary hoarding_vocabulary() {
  Target target{.name = "peak", .motifs = motifs, .percent_near_ceiling = 0};
  for (const std::string_view group :
       {"values", "stores", "builders", "re-entry", "stacks", "finalizers", "gc"})
    target.weights.push_back({group, 1});
  Vocabulary vocabulary = vocabulary_for(StandardFunctions(), target);
  vocabulary.max_nodes = 160;
  return vocabulary;
}

// In bytes. A run that takes too long is ended, and its peak so far counts.
std::int64_t peak_of(const char* coalmine, const std::string& scenario, std::size_t ceiling) {
  const pid_t child = fork();
  if (child == 0) {
    const int file = memfd_create("scenario", 0);
    if (write(file, scenario.data(), scenario.size()) != std::ssize(scenario)) _exit(4);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(open("/dev/null", O_WRONLY), stream);
    const itimerval limit{{}, {0, static_cast<suseconds_t>(60'000 + ceiling / 64)}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    const rlimit address_space{std::size_t{2} << 30, std::size_t{2} << 30};
    setrlimit(RLIMIT_AS, &address_space);
    execl(coalmine, coalmine, "exec", fmt::format("/proc/self/fd/{}", file).c_str(), nullptr);
    _exit(4);
  }
  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  if (WIFEXITED(status) ? WEXITSTATUS(status) > 2 : WTERMSIG(status) != SIGPROF) {
    fmt::print(stderr, "{} failed on:\n{}", coalmine, scenario);
    std::exit(4);
  }
  return usage.ru_maxrss << 10;
}

std::int64_t median_peak_of(const char* coalmine, const std::string& scenario, std::size_t ceiling) {
  std::array<std::int64_t, 9> peaks{};
  for (std::int64_t& peak : peaks) peak = peak_of(coalmine, scenario, ceiling);
  std::ranges::sort(peaks);
  return peaks[peaks.size() / 2];
}

class Hunt {
 public:
  Hunt(const char* coalmine, std::size_t ceiling) : coalmine_(coalmine), ceiling_(ceiling) {}

  void try_one(Generator& generator, std::uint64_t seed) {
    const double before = children_seconds();
    const std::string text = print_scenario(breed(generator, seed));
    best_.push_back({peak_of(coalmine_, text, ceiling_), text});
    std::ranges::sort(best_, std::greater{});
    best_.resize(std::min(best_.size(), population));
    seconds += children_seconds() - before;
    ++runs_;
  }

  // A single peak is noisy, and the best were chosen for theirs, so they are measured again.
  bool report(std::int64_t idle) {
    for (auto& [peak, text] : best_) peak = median_peak_of(coalmine_, text, ceiling_) - idle;
    const auto& [peak, text] = std::ranges::max(best_);
    const auto limit = static_cast<std::int64_t>(ceiling_ + ceiling_ / 4 + (1 << 20));
    fmt::print("# {} runs under {}: {} KiB above idle, of {} allowed\n{}\n", runs_, print_size(ceiling_),
               peak >> 10, limit >> 10, text);
    return peak <= limit;
  }

  double seconds = 0;

 private:
  Scenario breed(Generator& generator, std::uint64_t seed) const {
    Dice& dice = generator.dice;
    dice.seed(seed);
    generator.literals.ceiling = ceiling_;
    const auto parent = [&] { return read_scenario(dice.pick(best_).second); };
    Scenario scenario = best_.size() < population || dice.percent(15) ? Scenario{} : parent();
    const std::size_t way = scenario.body.empty() ? 0 : dice.below(4);
    for (std::size_t left = way == 0 ? dice.between(1, 3) : 0; left > 0; --left) {
      const auto place = static_cast<std::ptrdiff_t>(dice.below(scenario.body.size() + 1));
      scenario.body.insert(scenario.body.begin() + place, generator.motif());
    }
    if (way == 1) Mutator(generator).mutate(scenario, seed);
    if (way == 2) Mutator(generator).cross(scenario, parent(), seed);
    if (way == 3) std::ranges::for_each(scenario.body, [&](Node& node) { rescale(node, dice); });
    generator.define_missing_variables(scenario.body);
    scenario.header = {.ceiling = ceiling_,
                       .executor = dice.percent(70) ? ExecutorKind::bytecode : ExecutorKind::tree,
                       .automatic = dice.percent(70)};
    return scenario;
  }

  // The generator's numbers suit scenarios of a few hundred steps.
  static void rescale(Node& node, Dice& dice) {
    if (node.kind == Node::Kind::integer && node.number >= 0 && node.number < 1 << 24 && dice.percent(15))
      node.number = (node.number + 1) << dice.below(9) >> 3;
    for (Node& operand : node.operands) rescale(operand, dice);
  }

  const char* coalmine_;
  std::size_t ceiling_;
  std::vector<std::pair<std::int64_t, std::string>> best_;
  std::uint64_t runs_ = 0;
};

}  // namespace
}  // namespace coalmine

int main(int count, char** arguments) {
  using namespace coalmine;
  if (count < 3) return fmt::print(stderr, "usage: peak_hunt COALMINE SECONDS [SEED]\n"), 2;
  std::vector<Hunt> hunts;
  for (const std::size_t kib : {64, 500, 1024, 4096, 16384}) hunts.emplace_back(arguments[1], kib << 10);
  Generator generator(hoarding_vocabulary());
  std::uint64_t seed = (count > 3 ? std::stoull(arguments[3]) : 1) << 32;
  while (children_seconds() < std::stod(arguments[2]))
    std::ranges::min_element(hunts, {}, &Hunt::seconds)->try_one(generator, ++seed);
  const std::int64_t idle = median_peak_of(arguments[1], "coalmine 1\n", 0);
  return std::ranges::count_if(hunts, [&](Hunt& hunt) { return !hunt.report(idle); }) > 0 ? 1 : 0;
}
