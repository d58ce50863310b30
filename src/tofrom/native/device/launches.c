#include "device/launches.h"

#include "base/traps.h"
#include "observers/history.h"
#include "observers/pending.h"
#include "shadow/mutes.h"

void perform_launch(const struct launch *launch) {
  bool is_watched = launch->style & STYLE_WATCHED;
  bool sees_all = is_watched || launch->style & STYLE_GUARDED;
  bool leaves_footprint = launch->style & STYLE_LEAVES_FOOTPRINT;
  /* A watched launch takes its footprint from its history. Any other notes its first writes. */
  bool notes_writes = leaves_footprint && !is_watched;
  launch_tag = launch->tag;
  tofrom_forget_mutes();
  if (sees_all) want_every_access(true);
  if (notes_writes) footprint_makers++;
  if (is_watched) {
    begin_history();
    begin_ordering();
  }
  run_kernel(launch);
  if (is_watched) {
    end_history(leaves_footprint);
    end_ordering();
  }
  if (notes_writes) footprint_makers--;
  if (sees_all) want_every_access(false);
  launch_tag = 0;
}
