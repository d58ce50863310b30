// says: `enter data`
int main(void) {
  int a[4];
#pragma acc parallel loop default(present) // expect: not-present
  for (int i = 0; i < 4; i++) a[i] = i;
  return a[0];
}
