#pragma once

/* Make every loaded image call our stand-ins in the place of libomp. */
void redirect_imports(void);
