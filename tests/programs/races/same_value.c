// Every writer stores the same flag, which is only a warning.
// exit: 0
int main(void) {
  int found = 0;
#pragma omp target teams distribute parallel for map(tofrom: found)
  for (int i = 0; i < 100; i++)
    if (i % 9 == 0) found = 1; // expect: data-race
  return !found;
}
