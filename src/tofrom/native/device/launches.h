/* Running a kernel, with the observers that the host asks for. */
#pragma once
#include "kernel/launch.h"

void perform_launch(const struct launch *launch);
