language: c++
base_os_version: ubuntu-24-04
fuzzing_engines:
  - libfuzzer
# The harness poisons swept blocks through ASan, and hears of crashes and leaks from it.
sanitizers:
  - address
