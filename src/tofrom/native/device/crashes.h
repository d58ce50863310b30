#pragma once

/* In a device process, turn every crash into a trap. */
void catch_kernel_faults(void);
