#!/usr/bin/env bash
# Measures `coalmine stress` on a stock runtime beside that runtime's own tool. The script that sources this sets:
#
#   runtime, tool  their names
#   mistake        a command that runs the mistake that is named after it, and lists them all if none is
#   workload       a command that takes a package's name, and then perhaps a manner
#   packages, manners
#
# Both commands run under the runtime's own tool if TORTURE is set. A workload then gives up after that many seconds, and
# its last line is what the whole would take.
# shellcheck disable=SC2154
PATH=$build/bin:$PATH

stress() { coalmine stress -- "$@" </dev/null; }
fails() { if ("$@" || exit 1) >log 2>&1; then echo 0; else echo 1; fi; }
verdict='function verdict(is_met) { return is_met ? "met" : "**missed**" }'

# Without Coalmine, any failure of the test counts, and so does a hang.
mistakes() {
  for name in $("${mistake[@]}"); do
    echo "$name $(fails "${mistake[@]}" "$name") $(TORTURE=60 fails timeout -s KILL 60 "${mistake[@]}" "$name")" \
      "$(stress "${mistake[@]}" "$name" 2>&1 | sed -n 's/^ *signature: //p')"
  done | awk -v runtime="$runtime" -v tool="$tool" "$verdict"'
    { print >"/dev/stderr"; plain += $2; tortured += $3; found += $4 != ""; in_the_act += $4 ~ /^swept-in-flight/ }
    END { printf "| Mistakes found in %s | normal run: %d; `%s`: %d | %d of %d, %d as `swept-in-flight` | all, as that | %s |\n",
      runtime, plain, tool, tortured, found, NR, in_the_act, verdict(in_the_act == NR) }'
}

alarms() {
  for package in "${packages[@]}"; do
    for manner in "${manners[@]}"; do echo "$package $manner $(fails stress "${workload[@]}" "$package" "$manner")"; done
  done | awk -v what="${#packages[@]} $runtime packages (${manners[*]})" "$verdict"'
    { print >"/dev/stderr"; clean += $3 == 0 }
    END { printf "| Correct programs on %s | | %d of %d runs clean | all | %s |\n", what, clean, NR, verdict(clean == NR) }'
}

cost() {
  local seconds=${TORTURE_SECONDS:-20}
  for package in "${packages[@]}"; do
    echo "$package $(timed "${workload[@]}" "$package") $(timed stress "${workload[@]}" "$package") $(<code)" \
      "$( (TORTURE=$seconds "${workload[@]}" "$package" || true) 2>log | tail -n 1)"
  done | awk -v runtime="$runtime" -v tool="$tool" "$verdict"'
    { ratio = $3 / $2; logs += log(ratio)
      printf "| %s %s under `stress` | normal run, %.1f s; `%s`, %.0f s | %.1fx; %.0fx less | at most 6x; 100x less | %s |\n",
        runtime, $1, $2, tool, $5, ratio, $5 / $3, verdict($4 == 0 && ratio <= 6 && $5 >= 100 * $3) }
    END { mean = exp(logs / NR)
      printf "| %s under `stress`, geometric mean | normal run | %.1fx | at most 3x | %s |\n", runtime, mean, verdict(mean <= 3) }'
}

for part in ${1:-mistakes alarms cost}; do "$part"; done
