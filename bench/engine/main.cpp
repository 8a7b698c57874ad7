// With no argument, prints the engine's rows of the table. With one, prints only `trees`, `stores`,
// `resident` or `executors`.
#include "bench/engine/trial.h"

int main(int count, char** arguments) {
  using namespace coalmine::bench;
  const auto wanted = [&](std::string_view part) { return count < 2 || arguments[1] == part; };
  if (wanted("trees")) compare_with_boehm();
  if (wanted("stores")) compare_with_lua();
  if (wanted("resident")) measure_resident_sizes();
  if (wanted("executors")) measure_executors();
}
