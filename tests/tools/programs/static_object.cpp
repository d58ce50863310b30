// Its constructor and destructor offload, before and after main.
struct Table {
  double values[32] = {};
  Table() {
#pragma omp target enter data map(to: values[0:32])
  }
  ~Table() {
#pragma omp target exit data map(from: values[0:32])
  }
} table;

int main() {
  double *values = table.values;
#pragma omp target teams distribute num_teams(2)
  for (int i = 0; i < 32; i++) values[i] = i;
}
