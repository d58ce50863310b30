/* How the host hands work to a device: one shared record and one server thread for each request
   in flight. */
#pragma once
#include "base/traps.h"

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

/* The device's side. A server thread waits for a request, and may send traps until it finishes. */
void await_request(struct channel *channel);
void finish_request(struct channel *channel);
void refuse_request(struct channel *channel, int error);
/* Through the channel of the trap's launch. */
int64_t send_trap(struct trap *trap);

/* A forked child must not keep its parent's devices alive. */
void close_lifelines(void);
