/* How the host hands work to a device: one shared record and one server thread for each request
   in flight. */
#pragma once
#include "traps.h"

struct channel {
  _Atomic uint32_t state;
  _Atomic uint32_t sleepers;
  int64_t result; /* of the request, or the host's reply to a trap */
  int64_t output_size;
  int64_t request;
  int64_t memory_size; /* how much of its memory the device must have mapped */
  int64_t arguments[MAX_ARGUMENTS];
  struct trap trap;
};
CHECK_OFFSET(channel, result, CHANNEL_RESULT);
CHECK_OFFSET(channel, output_size, CHANNEL_OUTPUT_SIZE);
CHECK_OFFSET(channel, request, CHANNEL_REQUEST);
CHECK_OFFSET(channel, arguments, CHANNEL_ARGUMENTS);
CHECK_OFFSET(channel, trap, CHANNEL_TRAP);

int64_t send_trap(struct trap *trap);

/* Start the thread that serves a channel, in this process. Returns 0 or an error number. */
EXPORT int64_t tofrom_serve(struct channel *channel);

/* The same, but if the thread cannot start, the channel's first request is answered with why. */
void serve_or_refuse(struct channel *channel);

/* Do what a channel asks, on the calling thread. */
EXPORT void tofrom_perform(struct channel *channel);

/* A forked child must not keep its parent's devices alive. */
void close_lifelines(void);
