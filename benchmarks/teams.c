// Kernels in CUDA's style, whose threads share a team's arrays and meet at barriers.
// Prints one "name microseconds" line per measurement.
#include <omp.h>
#include <stdio.h>

enum { SIDE = 512, TILE = 16, WIDTH = TILE * TILE, N = 1 << 22, TEAMS = N / WIDTH };
#define FOR_EACH_LANE(lane)                                                                        \
  for (int lane = omp_get_thread_num(), step = omp_get_num_threads(); lane < WIDTH; lane += step)

static float a[SIDE][SIDE], b[SIDE][SIDE], c[SIDE][SIDE];
static int values[N], sums[TEAMS], running[N];

static void tiled_product(void) {
#pragma omp target teams num_teams(SIDE * SIDE / WIDTH) thread_limit(WIDTH)
  {
    float left[TILE][TILE], right[TILE][TILE], sum[WIDTH];
    int top = omp_get_team_num() / (SIDE / TILE) * TILE;
    int side = omp_get_team_num() % (SIDE / TILE) * TILE;
#pragma omp parallel
    {
      FOR_EACH_LANE(lane) sum[lane] = 0;
      for (int base = 0; base < SIDE; base += TILE) {
        FOR_EACH_LANE(lane) {
          left[lane / TILE][lane % TILE] = a[top + lane / TILE][base + lane % TILE];
          right[lane / TILE][lane % TILE] = b[base + lane / TILE][side + lane % TILE];
        }
#pragma omp barrier
        FOR_EACH_LANE(lane)
          for (int k = 0; k < TILE; k++) sum[lane] += left[lane / TILE][k] * right[k][lane % TILE];
#pragma omp barrier
      }
      FOR_EACH_LANE(lane) c[top + lane / TILE][side + lane % TILE] = sum[lane];
    }
  }
}

static void tree_sum(void) {
#pragma omp target teams num_teams(TEAMS) thread_limit(WIDTH)
  {
    int part[WIDTH], team = omp_get_team_num();
#pragma omp parallel
    {
      FOR_EACH_LANE(lane) part[lane] = values[team * WIDTH + lane];
      for (int gap = WIDTH / 2; gap; gap /= 2) {
#pragma omp barrier
        FOR_EACH_LANE(lane) if (lane < gap) part[lane] += part[lane + gap];
      }
    }
    sums[team] = part[0];
  }
}

static void scan(void) {
#pragma omp target teams num_teams(TEAMS) thread_limit(WIDTH)
  {
    int part[2][WIDTH], team = omp_get_team_num();
#pragma omp parallel
    {
      int from = 0;
      FOR_EACH_LANE(lane) part[from][lane] = values[team * WIDTH + lane];
      for (int gap = 1; gap < WIDTH; gap *= 2, from = !from) {
#pragma omp barrier
        FOR_EACH_LANE(lane)
          part[!from][lane] = part[from][lane] + (lane < gap ? 0 : part[from][lane - gap]);
      }
      FOR_EACH_LANE(lane) running[team * WIDTH + lane] = part[from][lane];
    }
  }
}

static void row_sums(void) {
#pragma omp target teams distribute thread_limit(WIDTH)
  for (int row = 0; row < TEAMS; row++) {
    int sum = 0;
#pragma omp parallel for reduction(+: sum)
    for (int lane = 0; lane < WIDTH; lane++) sum += values[row * WIDTH + lane];
    sums[row] += sum;
  }
}

static void measure(const char *name, void (*kernel)(void)) {
  double started = omp_get_wtime();
  kernel();
  printf("%s %.0f\n", name, (omp_get_wtime() - started) * 1e6);
}

int main(void) {
  for (int i = 0; i < SIDE * SIDE; i++) a[i / SIDE][i % SIDE] = 1, b[i / SIDE][i % SIDE] = 2;
  for (int i = 0; i < N; i++) values[i] = 1;
#pragma omp target data map(to: a, b, values) map(from: c, sums, running)
  {
    measure("tiled-product", tiled_product);
    measure("tree-sum", tree_sum);
    measure("scan", scan);
    measure("row-sums", row_sums);
  }
  return c[SIDE - 1][1] != 2 * SIDE || sums[TEAMS - 1] != 2 * WIDTH || running[N - 1] != WIDTH;
}
