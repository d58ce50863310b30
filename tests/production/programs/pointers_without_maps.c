// Code written for unified memory: no array has a map clause.
// names: density
// right: 300
#include <stdio.h>
#include <stdlib.h>
static void ideal_gas(int cells, const double *density, const double *energy, double *pressure) {
#pragma omp target teams distribute parallel for
  for (int c = 0; c < cells; c++)
    pressure[c] = 0.5 * density[c] * energy[c]; // expect: unmapped-access
}
int main(void) {
  int n = 100;
  double *density = malloc(n * sizeof *density), *energy = malloc(n * sizeof *energy);
  double *pressure = malloc(n * sizeof *pressure), sum = 0;
  for (int i = 0; i < n; i++) density[i] = 2, energy[i] = 3;
  ideal_gas(n, density, energy, pressure);
  for (int i = 0; i < n; i++) sum += pressure[i];
  printf("%g\n", sum);
}
