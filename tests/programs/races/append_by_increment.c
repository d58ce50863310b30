// Wrong: threads share the count that gives each its slot. A reduction would not mend that.
// says: atomic capture
int main(void) {
  int kept[100], count = 0;
#pragma omp target teams distribute parallel for map(tofrom: kept, count)
  for (int i = 0; i < 100; i++)
    kept[count++] = i; // expect: data-race
}
