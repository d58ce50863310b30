/* An OMPT tool that writes a line for each target callback to the file that RECORD names.

   The lines hold no address, so that two runs can be compared. Device storage is named by the
   number of its allocation, and code by its offset in its file. With RECORD_PLAIN, the tool asks
   for the plain callbacks in place of the `emi` ones. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <omp-tools.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static FILE *record;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block {
  char *device, *host;
  size_t size;
} blocks[1 << 16];
static int block_count;
static _Atomic uint64_t last_id;

#define LINE(format, ...) fprintf(record, format "\n", ##__VA_ARGS__)
#define REQUIRE(condition) ((condition) || LINE("broken: %s", #condition))

static const char *edge(ompt_scope_endpoint_t endpoint) {
  return endpoint == ompt_scope_begin ? "begin" : endpoint == ompt_scope_end ? "end" : "whole";
}

static long offset_of(const void *code) {
  Dl_info file;
  return dladdr(code, &file) ? (const char *)code - (const char *)file.dli_fbase : -1;
}

/* Runtimes differ in how many devices they have, and so in the host's number. */
static const char *side(int device, char name[16]) {
  if (device == omp_get_initial_device()) return "host";
  snprintf(name, 16, "%d", device);
  return name;
}

static int block_of(const char *address) {
  for (int block = block_count - 1; block >= 0; block--)
    if ((size_t)(address - blocks[block].device) < blocks[block].size) return block;
  return -1;
}

static void record_operation(const char *when, ompt_target_data_op_t type, char *source, int from,
                             char *destination, int to, size_t size, const void *code) {
  static const char *const names[] = {"", "alloc", "to", "from", "delete", "associate", "disassociate"};
  char from_name[16], to_name[16], place[64] = "";
  int is_outward = type == ompt_target_data_transfer_from_device || type == ompt_target_data_delete;
  char *device = is_outward ? source : destination, *host = is_outward ? destination : source;
  pthread_mutex_lock(&lock);
  if (type == ompt_target_data_alloc && device) blocks[block_count++] = (struct block){device, host, size};
  int block = block_of(device);
  if (block >= 0) {
    long offset = device - blocks[block].device;
    const char *twin = host && host - blocks[block].host == offset ? " twin" : "";
    snprintf(place, sizeof place, " block %d+%ld%s", block, offset, twin);
  }
  pthread_mutex_unlock(&lock);
  LINE("  %s %s %s>%s %zu bytes%s at %#lx", when, names[type], side(from, from_name),
       side(to, to_name), size, place, offset_of(code));
}

static void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                          ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *target,
                          const void *code) {
  static __thread uint64_t open;
  REQUIRE(task && target_task);
  REQUIRE(target->value == (endpoint == ompt_scope_begin ? 0 : open));
  if (endpoint == ompt_scope_begin) open = target->value = ++last_id;
  LINE("%s target %d on %d at %#lx", edge(endpoint), kind, device, offset_of(code));
}

static void pair(ompt_scope_endpoint_t endpoint, ompt_id_t *operation) {
  static __thread uint64_t open;
  if (endpoint == ompt_scope_begin) open = *operation = ++last_id;
  REQUIRE(*operation == open);
}

static void on_operation_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task,
                             ompt_data_t *target, ompt_id_t *operation, ompt_target_data_op_t type,
                             void *source, int from, void *destination, int to, size_t size,
                             const void *code) {
  char when[32];
  pair(endpoint, operation);
  snprintf(when, sizeof when, "%s%s", edge(endpoint), target->value ? "" : " alone");
  record_operation(when, type, source, from, destination, to, size, code);
}

static void on_submit_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target, ompt_id_t *operation,
                          unsigned teams) {
  pair(endpoint, operation);
  REQUIRE(target->value);
  LINE("  %s submit %u teams", edge(endpoint), teams);
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                      ompt_data_t *task, ompt_id_t target, const void *code) {
  static __thread ompt_id_t open;
  if (endpoint == ompt_scope_begin) open = target;
  REQUIRE(task && target == open);
  LINE("%s target %d on %d at %#lx", edge(endpoint), kind, device, offset_of(code));
}

static void on_operation(ompt_id_t target, ompt_id_t operation, ompt_target_data_op_t type,
                         void *source, int from, void *destination, int to, size_t size,
                         const void *code) {
  REQUIRE(operation);
  /* LLVM tells of an allocation before it is made, so without its address. */
  if (type == ompt_target_data_alloc) destination = NULL;
  record_operation("whole", type, source, from, destination, to, size, code);
}

static void on_submit(ompt_id_t target, ompt_id_t operation, unsigned teams) {
  REQUIRE(target && operation);
  LINE("  whole submit %u teams", teams);
}

static void on_initialize(int number, const char *type, ompt_device_t *device,
                          ompt_function_lookup_t lookup, const char *documentation) {
  REQUIRE(*type && device && !lookup("ompt_start_trace"));
  LINE("initialize %d", number);
}

static void on_load(int device, const char *file, int64_t offset, void *address_in_file,
                    size_t size, void *host_address, void *device_address, uint64_t module) {
  REQUIRE(host_address && size);
  LINE("load %d, %zu bytes", device, size);
}

static void on_finalize(int device) { LINE("finalize %d", device); }
static void on_refused(void) { LINE("broken: a callback that was refused has come"); }

static int initialize(ompt_function_lookup_t lookup, int host, ompt_data_t *data) {
  ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
#define ASK(name, function, answer)                                                                \
  REQUIRE(set(ompt_callback_##name, (ompt_callback_t)function) == ompt_set_##answer)
  REQUIRE(host == omp_get_num_devices());
  ASK(device_initialize, on_initialize, always);
  ASK(device_load, on_load, always);
  ASK(device_finalize, on_finalize, always);
  ASK(device_unload, on_refused, never);
  ASK(target_map, on_refused, never);
  ASK(target_map_emi, on_refused, never);
  if (getenv("RECORD_PLAIN")) {
    ASK(target, on_target, always);
    ASK(target_data_op, on_operation, always);
    ASK(target_submit, on_submit, always);
  } else {
    ASK(target_emi, on_target_emi, always);
    ASK(target_data_op_emi, on_operation_emi, always);
    ASK(target_submit_emi, on_submit_emi, always);
  }
  return 1;
}

static void finalize(ompt_data_t *data) { LINE("tool ends"); }

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t result = {initialize, finalize};
  record = fopen(getenv("RECORD"), "w");
  setlinebuf(record);
  return &result;
}
