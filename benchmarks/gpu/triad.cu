// The triad of costs.c, by hand. It uses Clang's built-ins so as to need no CUDA headers.
extern "C" __attribute__((global)) void triad(double *x, const double *y, const double *z) {
  int i = __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x();
  x[i] = y[i] + 0.4 * z[i];
}
