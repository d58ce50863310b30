int last_index(void) {
  int i, j;
#pragma omp target parallel for collapse(2) lastprivate(i, j) map(i, j)
  for (i = 0; i < 4; i++)
    for (j = 0; j < 7; j++) continue;
#pragma omp target parallel for collapse(2) lastprivate(i, j) map(i, j) // here
  for (i = 0; i < 4; i++)
    for (j = i; j < 7; j++) continue;
  return j;
}
