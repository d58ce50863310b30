void choose(int x) {
#pragma omp metadirective when(device={kind(nohost)}: nothing) otherwise(target) // here
  { x++; }
}
void other(int x) {
#pragma omp target
  x++;
}
