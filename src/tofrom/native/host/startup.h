#pragma once

/* An address in the first file that registered. It may have been loaded privately. */
extern void *first_library;
