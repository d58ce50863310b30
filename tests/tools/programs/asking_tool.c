/* A tool in the program itself, which calls OpenMP routines from its callbacks. */
// stdout: device 0 of 1 starts, and lends storage: 1
// stdout: the device holds 7
// stdout: present 1, mapped where told 1
// stdout: kernel on thread 0
// stdout: the device holds 8
// stdout: result 8
// stdout: device 0 ends
#include <omp-tools.h>
#include <omp.h>
#include <stdio.h>

static void on_initialize(int number, const char *type, ompt_device_t *device,
                          ompt_function_lookup_t lookup, const char *documentation) {
  void *storage = omp_target_alloc(64, number);
  printf("device %d of %d starts, and lends storage: %d\n", number, omp_get_num_devices(), !!storage);
  omp_target_free(storage, number);
}

static void on_operation(ompt_scope_endpoint_t endpoint, ompt_data_t *task, ompt_data_t *target,
                         ompt_id_t *operation, ompt_target_data_op_t type, void *source, int from,
                         void *destination, int to, size_t size, const void *code) {
  int is_inward = type == ompt_target_data_transfer_to_device, first = 0;
  int is_due = is_inward ? endpoint == ompt_scope_end
                         : type == ompt_target_data_transfer_from_device && endpoint == ompt_scope_begin;
  if (!is_due || !target->value) return; /* the tool's own copies belong to no construct */
  void *host = is_inward ? source : destination, *device = is_inward ? destination : source;
  omp_target_memcpy(&first, device, sizeof first, 0, 0, omp_get_initial_device(), 0);
  printf("the device holds %d\n", first);
  if (is_inward)
    printf("present %d, mapped where told %d\n", omp_target_is_present(host, 0),
           omp_get_mapped_ptr(host, 0) == device);
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                      ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *target,
                      const void *code) {
  target->value = 1;
#ifdef OFFLOADS
#pragma omp target
  ;
#endif
}

static void on_submit(ompt_id_t target, ompt_id_t operation, unsigned teams) {
  printf("kernel on thread %d\n", omp_get_thread_num());
}

static void on_finalize(int device) { printf("device %d ends\n", device); }

static int initialize(ompt_function_lookup_t lookup, int host, ompt_data_t *data) {
  ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
  set(ompt_callback_device_initialize, (ompt_callback_t)on_initialize);
  set(ompt_callback_device_finalize, (ompt_callback_t)on_finalize);
  set(ompt_callback_target_emi, (ompt_callback_t)on_target);
  set(ompt_callback_target_data_op_emi, (ompt_callback_t)on_operation);
  set(ompt_callback_target_submit, (ompt_callback_t)on_submit);
  return 1;
}

static void finalize(ompt_data_t *data) {}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t result = {initialize, finalize};
  return &result;
}

int main(void) {
  int values[4] = {7};
#pragma omp target map(tofrom: values)
  values[0]++;
  printf("result %d\n", values[0]);
}
