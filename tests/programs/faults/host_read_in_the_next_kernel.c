// The fault is close to the start of its kernel, and the code just before it names the array.
// flags: -O2
int main(void) {
  int a[4] = {0};
#pragma omp target map(a)
  {
    if (a[1] > 3) a[2] = 1;
  }
  long address = (long)a;
  int first;
#pragma omp target map(from: first)
  first = *(int *)address; // expect: unmapped-access
  return first;
}
