/* Signals on the host. */
#pragma once

void catch_host_faults(void);
