/* The emulated device's own process. */
#pragma once
#include "base/common.h"

/* Arguments: its number, the number of devices, and the back end's name. It never returns. */
EXPORT void tofrom_device_main(char **arguments);

/* Map this much of the device's memory, if it is not mapped yet. */
void reach_memory(size_t size);
