void defer(int x, int later) {
#pragma omp target nowait(later) map(x) // here
  x++;
}
