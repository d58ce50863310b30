#pragma once
#include "../common.h"

/* Does nothing. cli/gdb_script.py has a breakpoint here, and reads the message. */
EXPORT void tofrom_tell_debugger(const char *message);
