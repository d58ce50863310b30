#pragma once
#include "base/common.h"

/* Does nothing. cli/gdb_script.py has a breakpoint here, and reads the message. */
EXPORT void tofrom_tell_debugger(const char *message);
