#include "net.h"

#include <stdio.h>
#include <stdlib.h>

static const float x[] = {1, 2, 3, 4, 5, 6}, w[] = {1, 0, 0, 1, 1, 1};

static void print(const float *values, int8_t number) {
  printf("net: %g %g %g %g, %d\n", values[0], values[1], values[2], values[3],
         number);
}

static void callNet(void) {
#ifdef ARENA_global
  static float values[STOW_NET_OUT0_SIZE / sizeof(float)]
      __attribute__((aligned(STOW_NET_OUT0_ALIGNMENT)));
  static int8_t number __attribute__((aligned(STOW_NET_OUT1_ALIGNMENT)));
  stow_net(x, w, 7, values, &number);
  print(values, number);
#else
  stow_net_results results;
#ifdef ARENA_argument
  static char arena[STOW_NET_ARENA_SIZE]
      __attribute__((aligned(STOW_NET_ARENA_ALIGNMENT)));
  stow_net(&results, x, w, 7, arena);
#else
  stow_net(&results, x, w, 7);
#endif
  print(results.result0.aligned, *results.result1.aligned);
  free(results.result0.allocated);
  free(results.result1.allocated);
#endif
}

int main(void) {
  callNet();
  printf("wrap: %d, odd: %d %d\n", stow_wrap(456), stow_odd(254),
         stow_odd(255));

  int16_t row[] = {10, 20, 30};
  stow_int_arg0 dynamic = {row, row, 0, {3}, {1}};
  stow_int_results several;
  stow_int(&several, &dynamic, 2.5);
  printf("int: %d %d %g\n", (int)several.result0, several.result1,
         several.result2);

  int32_t cells[5] = {0};
  stow_strided(cells);
  printf("strided: %d %d %d %d %d\n", cells[0], cells[1], cells[2], cells[3],
         cells[4]);

  stow_rank_arg0 unranked = {1, &dynamic};
  printf("rank: %d\n", (int)stow_rank(&unranked));
  return 0;
}
