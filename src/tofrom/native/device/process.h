/* The emulated device's own process. */
#pragma once
#include "../common.h"

/* Arguments: its number, the number of devices, the path of libomp, and the back end's name. */
EXPORT int tofrom_device_main(char **arguments);

/* Map this much of the device's memory, if it is not mapped yet. */
void reach_memory(size_t size);
