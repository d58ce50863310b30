// The array was never allocated.
int main(int argc, char **argv) {
  double *field = 0;
#pragma omp target map(tofrom: field[0:argc]) // expect: map-overflow
  field[0] = 1;
}
