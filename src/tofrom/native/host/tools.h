#pragma once

/* If a tool is in sight, start it now and not with the first device. A tool that starts before the
   program's static objects also outlives them, and their destructors may offload. */
void start_tool_early(void);
