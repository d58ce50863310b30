void clear(int *a) {
#pragma omp target map(self, tofrom : a[0:4]) // here
  a[0] = 0;
}
