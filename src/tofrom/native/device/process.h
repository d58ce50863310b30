/* The emulated device's own process. */
#pragma once
#include "../common.h"

/* Arguments: its number, the number of devices, the path of libomp, and the back end's name. */
EXPORT int tofrom_device_main(char **arguments);

/* The first stack lies where the host's does, so it is unreadable but for the loader's sake. */
void open_first_stack(void);
void close_first_stack(void);

/* Map this much of the device's memory, if it is not mapped yet. */
void reach_memory(size_t size);
