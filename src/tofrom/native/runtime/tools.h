#pragma once

/* If the program has an OMPT tool, start libomp and so the tool. A tool that starts before the
   program's static objects also outlives them, and their destructors may offload. */
void connect_to_tool(void);
