void mark(int number, const void *object);

typedef struct { float x, y; } point;
struct record {
  char tag;
  double *p;
  int fixed[4];
  point corner;
  union { int whole; float real; };
  unsigned low : 8, high : 8;
};
struct zone { long sweeps; float *flux; };
struct node { struct node *next; point item; };

double grid[4][8];
extern short elsewhere[];

static inline __attribute__((always_inline)) void inlined(char *y) {
  mark(2, y);
}

__attribute__((noinline)) void sized_at_run_time(int n, int m, double a[n][m]) {
  mark(3, a);
  a[0][0] = 1; // or the call would be a jump, with no address of its own
}

int main(void) {
  static int calls[3];
  double *y = grid[0], **rows = &y;
  struct record s = {0};
  struct zone *zones = 0;
  struct node *q = 0;
  int count = 0;
  mark(0, &s), mark(0, calls), mark(0, elsewhere), mark(0, &rows);
  mark(0, &zones), mark(0, &q), mark(0, &count);
  {
    int y[5];
    mark(1, y);
  }
  inlined((char *)y);
  sized_at_run_time(4, 8, grid);
}
