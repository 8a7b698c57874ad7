#pragma once

namespace coalmine {

// Gives back the resident pages of the program's code and constants, most of which only start-up has used.
// The kernel maps those that are used again. It does nothing under a debugger, whose breakpoints would be
// lost.
void release_program_pages();

}  // namespace coalmine
