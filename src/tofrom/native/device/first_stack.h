/* The stack that Linux starts a process on. The device's may lie exactly where the host's does. */
#pragma once

/* Make that stack unreadable, so that a kernel which follows a pointer into the host's stack
   faults. The caller must run on another stack, and be the process's only thread. */
void give_up_first_stack(void);
