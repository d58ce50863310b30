/* Each team's own copies of team-shared globals, and the memory that `dyn_groupprivate` asks for.
 */
#pragma once
#include "kernel/contexts.h"

void free_team_copies(struct team *team);
