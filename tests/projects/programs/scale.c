// A library with a kernel, a device global and a function that forgets to copy back.
#pragma omp begin declare target
int calls = 0;
#pragma omp end declare target

int scale(double *values, int count, double factor) {
  int seen;
#pragma omp target teams distribute parallel for map(tofrom: values[0:count])
  for (int i = 0; i < count; i++) values[i] *= factor;
#pragma omp target map(from: seen)
  seen = ++calls;
  return seen;
}

double first_doubled_wrongly(double *values, int count) {
#pragma omp target map(to: values[0:count])
  values[0] *= 2;
  return values[0];
}

void enter(double *values, int count) {
#pragma omp target enter data map(to: values[0:count])
}

void leave(double *values, int count) {
#pragma omp target exit data map(from: values[0:count])
}
