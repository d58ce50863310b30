/* What the runtime tells whoever watches a launch. What is watched runs on one system thread. */
#pragma once
#include "base/common.h"

/* A place where threads synchronise. What happened before a release there also happens before a
   later acquire. It starts as all zeros, and its contents are the observer's. */
struct meeting {
  void *observed;
};

/* What a meeting that is found by an address belongs to. */
enum purpose { FOR_LOCK, FOR_WRITING_TASKS, FOR_READING_TASKS, FOR_ITERATION, FOR_ATOMICS };

enum role { AS_TEAM, AS_THREAD, AS_TASK };

/* Each call is about the running context. */
struct kernel_observer {
  /* Asked before a team starts, unless an earlier one is still running on this system thread. */
  bool (*wants_team)(int number);
  /* It starts after what was released at `fork`. Its variables lie below `frame` on its stack. */
  void (*began)(enum role role, const struct meeting *fork, const void *frame);
  void (*ended)(void);
  /* Others may have run since it last did. */
  void (*resumed)(void);
  /* It starts these iterations of a loop. Both are -1 when it leaves the loop. */
  void (*iterates)(int64_t first, int64_t last);

  void (*released)(struct meeting *meeting);
  void (*acquired)(const struct meeting *meeting);
  void (*closed)(struct meeting *meeting); /* Nobody will come there again. */
  /* `scope` tells apart the teams, regions or tasks within which the address has a meaning. */
  struct meeting *(*meeting_at)(enum purpose purpose, uintptr_t address, uint64_t scope);

  void (*read_atomically)(uintptr_t address, bool acquires);
  void (*wrote_atomically)(uintptr_t address, bool releases);
  void (*fenced)(void);
};

/* Null unless this thread runs a watched team. An observer may set it to null at any access, and
   then hears nothing more until it wants another team. */
extern THREAD_LOCAL const struct kernel_observer *observer;
#define TELL(call) (__builtin_expect(observer != NULL, 0) ? observer->call : (void)0)
