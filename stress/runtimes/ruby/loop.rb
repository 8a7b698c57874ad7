# `coalmine fuzz` runs this in place of a program. The file that COALMINE_PROGRAM names first holds one that only loads the
# modules. Each later program runs in a fork, since the adapter treats a method's first calls in a process differently.
require_relative "ruby.so"
# Not `load`, which would give the file another name.
run = -> { RubyVM::InstructionSequence.compile_file(ENV.fetch("COALMINE_PROGRAM")).eval }
run.call
coalmine_await_program
run.call
