/* Tell tofrom what a library that was built without its checks does to a buffer.

       #ifdef __TOFROM__
       #include <tofrom.h>
       #endif

   The address may be the host's or a device's. The size counts bytes. */
#pragma once
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Call this before the library reads the bytes. */
void tofrom_reads(const void *address, size_t size);
/* Call this after it has written them. */
void tofrom_writes(const void *address, size_t size);

#ifdef __cplusplus
}
#endif
