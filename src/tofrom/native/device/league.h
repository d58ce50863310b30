/* `teams`, which we run ourselves. To libomp, each team is a thread of the program's own. */
#pragma once
#include "images.h"

/* Call `work` once for each team. A count or a limit of 0 leaves the choice to us. */
void run_league(void (*work)(const void *), const void *argument, int count, int thread_limit);

void take_over_teams(const struct image *image);
