/* What compilers call for target constructs. Each call is passed on to Python as it is. */
#include <stdlib.h>

#include "base/crossing.h"
#include "base/traps.h"
#include "host/faults.h"
#include "host/openacc.h"
#include "host/startup.h"
#include "host/tasks.h"
#include "host/tools.h"

/* A device process loads the program's own shared libraries too, when an image needs them. */
EXPORT void __tgt_register_lib(void *registration) {
  if (this_device >= 0) return;
  if (!first_library) first_library = registration;
  catch_host_faults();
  register_library(registration);
  start_tool_early();
}

EXPORT void __tgt_unregister_lib(void *registration) {
  if (can_cross()) PYTHON(unregister_library, WORD(registration));
}

EXPORT int __tgt_target_kernel(void *ident, int64_t device, int teams, int threads, void *kernel,
                               void *arguments) {
  if (is_in_compute_construct)
    return PYTHON(openacc_launch, WORD(CALLER), WORD(ident), current_task(), teams, threads,
                  WORD(kernel), WORD(arguments));
  return PYTHON(launch, WORD(CALLER), WORD(ident), chosen_device(device), current_task(), teams, threads,
                WORD(kernel), WORD(arguments));
}

/* The compiler has already made a task for `nowait`, so finishing before we return is valid. */
EXPORT __typeof__(__tgt_target_kernel) __tgt_target_kernel_nowait
    __attribute__((alias("__tgt_target_kernel")));

#define DATA_CONSTRUCT(name)                                                                       \
  EXPORT void __tgt_target_##name##_mapper(void *ident, int64_t device, int count, void *bases,    \
                                           void *begins, void *sizes, void *types, void *names,    \
                                           void *mappers) {                                        \
    const int64_t arrays[] = {WORD(bases), WORD(begins), WORD(sizes),                              \
                              WORD(types), WORD(names),  WORD(mappers)};                           \
    PYTHON(name, WORD(CALLER), WORD(ident), chosen_device(device), current_task(), count, WORD(arrays));  \
  }                                                                                                \
  EXPORT __typeof__(__tgt_target_##name##_mapper) __tgt_target_##name##_nowait_mapper              \
      __attribute__((alias("__tgt_target_" #name "_mapper")));

DATA_CONSTRUCT(data_begin)
DATA_CONSTRUCT(data_end)
DATA_CONSTRUCT(data_update)

EXPORT void __tgt_target_nowait_query(void **handle) { *handle = NULL; }
EXPORT void __tgt_set_info_flag(uint32_t flags) { PYTHON(__tgt_set_info_flag, flags); }
EXPORT void ompx_dump_mapping_tables(void) { PYTHON(ompx_dump_mapping_tables, 0); }
EXPORT int __tgt_print_device_info(int64_t device) { return PYTHON(__tgt_print_device_info, device); }

/* Devices start when first used, and `requires` arrives with the offload entries. */
EXPORT void __tgt_rtl_init(void) {}
EXPORT void __tgt_rtl_deinit(void) {}
EXPORT void __tgt_init_all_rtls(void) {}
EXPORT void __tgt_register_requires(UNUSED int64_t requirements) {}

/* toolchain/extensions.py puts this into kernels. */
EXPORT void __tofrom_refuse(const char *feature) { refuse_in_kernel(feature); }

#define UNSUPPORTED(name)                                                                          \
  EXPORT void name(void) {                                                                         \
    if (this_device >= 0) refuse_in_kernel(#name);                                                 \
    PYTHON(unsupported_call, WORD(CALLER), WORD(#name));                                           \
  }

UNSUPPORTED(__kmpc_push_target_tripcount)
UNSUPPORTED(__kmpc_push_target_tripcount_mapper)
UNSUPPORTED(__llvmPopCallConfiguration)
UNSUPPORTED(__llvmPushCallConfiguration)
UNSUPPORTED(__tgt_activate_record_replay)
UNSUPPORTED(__tgt_interop_get)
UNSUPPORTED(__tgt_interop_release)
UNSUPPORTED(__tgt_interop_use60)
UNSUPPORTED(__tgt_target)
UNSUPPORTED(__tgt_target_data_begin)
UNSUPPORTED(__tgt_target_data_begin_nowait)
UNSUPPORTED(__tgt_target_data_end)
UNSUPPORTED(__tgt_target_data_end_nowait)
UNSUPPORTED(__tgt_target_data_update)
UNSUPPORTED(__tgt_target_data_update_nowait)
UNSUPPORTED(__tgt_target_kernel_replay)
UNSUPPORTED(__tgt_target_mapper)
UNSUPPORTED(__tgt_target_nowait)
UNSUPPORTED(__tgt_target_nowait_mapper)
UNSUPPORTED(__tgt_target_teams)
UNSUPPORTED(__tgt_target_teams_mapper)
UNSUPPORTED(__tgt_target_teams_nowait)
UNSUPPORTED(__tgt_target_teams_nowait_mapper)
UNSUPPORTED(llvmLaunchKernel)
UNSUPPORTED(ompx_interop_add_completion_callback)
