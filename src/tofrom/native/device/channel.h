/* How the host hands work to a device: one shared record and one server thread for each request
   in flight. devices/channel.py has the same layout. */
#pragma once
#include "events.h"

enum { MAX_CHANNELS = 64, CHANNEL_SIZE = 16384, MAX_ARGUMENTS = 1024 };
enum state { IDLE, REQUEST, DONE, EVENT, DEAD };
enum operation { RUN, LOAD, UNLOAD, FIND, COPY, FILL, MAP_PAGES };

struct channel {
  _Atomic uint32_t state;
  _Atomic uint32_t sleepers;
  int64_t result; /* of the request, or the host's reply to an event */
  int64_t output_size;
  int64_t operation;
  int64_t memory_size; /* how much of its memory the device must have mapped */
  int64_t arguments[MAX_ARGUMENTS];
  struct event event;
};

int64_t send_event(const struct event *event);

/* Start the thread that serves a channel, in this process. Returns 0 or an error number. */
EXPORT int64_t tofrom_serve(struct channel *channel);

/* Do what a channel asks, on the calling thread. */
EXPORT void tofrom_perform(struct channel *channel);

/* A forked child must not keep its parent's devices alive. */
void close_lifelines(void);
