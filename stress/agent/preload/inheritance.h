/* Puts Coalmine's variables back into the environment of a program that is started without them, as by `env
 * -i`. */
#pragma once

/* Until this is called, nothing is put back. The path must last. */
void pass_on_variables_of(const char* process_log);
