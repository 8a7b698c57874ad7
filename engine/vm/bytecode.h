// The register code of a program.
//
// Registers are temporaries in stack order, and the instruction that consumes one clears it. So marking a
// whole frame marks only what is live, and no dead register can hide a native function's missing root.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/vm/program.h"

namespace coalmine {

// R is the frame's registers; `a` is the destination unless it says otherwise.
enum class Op : std::uint8_t {
  load,          // `value`
  constant,      // number b
  get_global,    // b
  set_global,    // b = R[a]
  move_global,   // the same, and clears R[a]
  get_local,     // b, counted back from the top of the locals
  set_local,     //
  get_box,       // of `expr`'s variable
  set_box,       //
  get_argument,  // number b
  argument,      // number R[a]
  add,           // R[a] and R[a + 1]; for anything but small integers, the native function of `expr`
  subtract,      //
  less,          //
  add_value,     // the same, with `value` for R[a + 1]
  subtract_value,
  less_value,
  jump,           // by b instructions
  jump_if_false,  // R[a], which it clears
  begin_loop,     // checks that R[a] is an integer, and jumps by b
  loop,           // counts R[a] down, passes a checkpoint and jumps by b; or ends
  statement,      // a top-level boundary
  box_locals,
  closure,
  object,
  put,           // R[a + 1] and R[a + 2] into the literal R[a]
  native,        // with b operands from R[a] on
  call,          // R[a], with b arguments after it
  finish,        // gives R[a] to the caller
  push_handler,  // an error goes to R[a], and jumps by b
  pop_handler,   // and jumps by b
  raise,         // R[a]
  raise_if,      // R[a], if R[a + 1] is true
};

struct Instruction {
  Op op;
  std::int32_t a = 0;  // counted back from the top of the registers, so a frame needs no base pointer
  std::int32_t b = 0;
  std::uint32_t registers = 0;  // of the routine that this is in
  Value value;
  const Expr* expr = nullptr;
};

struct Bytecode {
  struct Entry {
    std::uint32_t start;
    std::uint32_t registers;
  };

  explicit Bytecode(const Program& program);

  std::vector<Instruction> code;
  std::vector<Entry> entries;  // for each routine
};

}  // namespace coalmine
