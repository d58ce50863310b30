#include "kernel/launch.h"

#include "base/images.h"
#include "kernel/parallel.h"
#include "kernel/spinning.h"
#include "kernel/team_memory.h"
#include "kernel/teams.h"

const int32_t thread_identifier;
static struct device_settings devices[MAX_DEVICES];

void configure_device(int device, const struct device_settings *settings) {
  devices[device] = *settings;
}

struct context *adopt_thread(void) {
  static const struct launch no_launch;
  struct {
    struct context context;
    struct region region;
    struct team team;
  } *own = zeroed(sizeof *own);
  if (!worker) become_worker();
  own->team = (struct team){&no_launch, &devices[this_device < 0 ? 0 : this_device], .count = 1};
  own->region = (struct region){.size = 1, .present = 1, .sharers = 1, .started = 1};
  own->context = (struct context){&own->team, &own->region, .settings = own->team.device->initial};
  return running_context = &own->context;
}

static void run_league_of_kernels(const struct outlined *kernel) {
  run_league(*kernel, running_context->team->launch->teams, 0);
}

void run_kernel(const struct launch *launch) {
  if (!worker) become_worker();
  watch_for_spinning();
  struct outlined kernel = {launch->function, launch->count, launch->parameters};
  /* From release 23, a kernel takes one array, whose elements point at its parameters. */
  const int64_t *slots[launch->count + 1];
  int64_t slots_address[WORDS_ALWAYS_READ] = {WORD(slots)};
  if (launch->style & STYLE_TAKES_SLOTS) {
    for (int i = 0; i < launch->count; i++) slots[i] = &launch->parameters[i];
    kernel = (struct outlined){launch->function, 1, slots_address};
  }
  int64_t kernel_address[WORDS_ALWAYS_READ] = {WORD(&kernel)};
  struct outlined league = {run_league_of_kernels, 1, kernel_address};

  /* Each target region starts with the device's own settings, whatever an earlier one has set. */
  struct device_settings *device = &devices[device_of_code((uintptr_t)launch->function)];
  struct team team = {launch, device, .count = 1};
  team.thread_limit = launch->threads > 0 ? launch->threads : 0;
  struct context outside = {.settings = device->initial};
  begin_work();
  run_initial_thread(&team, &outside, launch->style & STYLE_ONCE_PER_TEAM ? &league : &kernel);
  free_team_copies(&team);
  end_work();
}

/* Flang's kernels are made for a GPU. Here every thread that enters one is its team's main thread.
 */
EXPORT int __kmpc_target_init(UNUSED void *environment, UNUSED void *launch) { return -1; }
EXPORT void __kmpc_target_deinit(void) {}
