/* The threads that do what the host asks through a channel. */
#pragma once
#include "base/channel.h"

/* Start the thread that serves a channel, in this process. Returns 0 or an error number. */
EXPORT int64_t tofrom_serve(struct channel *channel);

/* The same, but if the thread cannot start, the channel's first request is answered with why. */
void serve_or_refuse(struct channel *channel);

/* Do what a channel asks, on the calling thread. */
EXPORT void tofrom_perform(struct channel *channel);
