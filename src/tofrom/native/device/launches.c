#include "device/launches.h"

#include "base/traps.h"
#include "observers/history.h"
#include "observers/pending.h"
#include "shadow/mutes.h"

void perform_launch(const struct launch *launch) {
  bool is_watched = launch->style & STYLE_WATCHED, is_guarded = launch->style & STYLE_GUARDED;
  bool is_sampled = launch->style & STYLE_SAMPLED;
  bool leaves_footprint = launch->style & STYLE_LEAVES_FOOTPRINT;
  /* A footprint comes from the history. Where that may lack something, first writes are added. */
  bool notes_writes = leaves_footprint && (!is_watched || is_sampled);
  launch_tag = launch->tag;
  tofrom_forget_mutes();
  if (is_guarded) want_every_access(true);
  if (notes_writes) footprint_makers++;
  if (is_watched) {
    begin_sample(is_sampled);
    begin_history();
    begin_ordering();
  }
  run_kernel(launch);
  if (is_watched) {
    end_sample();
    end_history(leaves_footprint);
    end_ordering();
  }
  if (notes_writes) footprint_makers--;
  if (is_guarded) want_every_access(false);
  launch_tag = 0;
}
