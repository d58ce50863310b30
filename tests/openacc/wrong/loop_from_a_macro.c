#define EACH(index, count) for ((index) = 0; (index) < (count); (index)++)

int main(void) {
  int a[100] = {0}, i;
#pragma acc parallel loop
  EACH(i, 99) a[i + 1] = a[i] + 1; // expect: data-race
}
