/* Binding an image's calls of libomp, and a few of the C library, to the kernel runtime. */
#pragma once
#include "base/common.h"

/* Change an image before it is loaded. Says whether it imports a routine that tells one thread of
   a team from another. The host has checked that the image's segments are whole. */
bool bind_imports(void *bytes);
