#pragma once

/* Make every loaded image call our stand-ins in the place of libomp. */
void take_over_images(void);
