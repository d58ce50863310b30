void choose(int a, int d) {
#pragma omp metadirective when(target_device={device_num(d)}: target) otherwise(target) // here
  a++;
}
