//===- clock.c - The clock and the link of a model machine ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#define ON_ALLOCATE remember
#define ON_FREE forget
#include <stddef.h>
static void remember(void *data, size_t size, int pool);
static void forget(void *data);
#include "runtime.c"

double machine_flops, machine_bandwidth, machine_link, machine_latency,
    machine_burst, machine_given_is_slow;
double sim_seconds, sim_compute_seconds;
int64_t sim_bytes_in, sim_bytes_out, sim_copies, sim_slow_touches,
    sim_early_uses, sim_in_flight;

static struct {
  char *data;
  size_t size;
  int pool;
} blocks[1 << 16];
static int num_blocks;

static void remember(void *data, size_t size, int pool) {
  if (num_blocks == sizeof blocks / sizeof *blocks)
    abort();
  blocks[num_blocks++] = (__typeof__(*blocks)){data, size, pool};
}

static void forget(void *data) {
  for (int i = 0; i < num_blocks; i++)
    if (blocks[i].data == data)
      blocks[i] = blocks[--num_blocks];
}

// What no allocation holds is the stack, an argument or a constant.
static int is_slow(char *address) {
  for (int i = 0; i < num_blocks; i++)
    if (address >= blocks[i].data && address <= blocks[i].data + blocks[i].size)
      return blocks[i].pool;
  char here;
  return machine_given_is_slow &&
         !(address > &here && address < &here + (8 << 20));
}

enum { MAX_RANK = 12 };
typedef struct Copy {
  char *source, *target;
  int64_t rank, element, sizes[MAX_RANK], source_strides[MAX_RANK],
      target_strides[MAX_RANK];
  struct Copy *next;
} Copy;
typedef struct Task {
  double done;
  Copy *first, **last;
  struct Task *after[8];
  int num_after;
} Task;

static Copy described;
static Task *task;
static double link_free[2], touched;

static void charge(double seconds) {
  sim_seconds += seconds, sim_compute_seconds += seconds;
}

void sim_touch(char *address, int64_t bytes) {
  sim_slow_touches += is_slow(address), touched += bytes;
}

// The contiguous targets of the copies from slow memory that have not been
// awaited.
static struct {
  char *begin, *end;
  Task *task;
} arriving[1 << 12];
static int num_arriving;

void sim_use(char *address, int64_t bytes) {
  for (int i = 0; i < num_arriving; i++)
    sim_early_uses +=
        address < arriving[i].end && arriving[i].begin < address + bytes;
}

void sim_end(void) {
  sim_seconds = fmax(sim_seconds, fmax(link_free[0], link_free[1]));
}

void sim_op(int64_t count) {
  work += count;
  charge(fmax(count / machine_flops, touched / machine_bandwidth));
  touched = 0;
}

void sim_dim(int64_t size, int64_t source_stride, int64_t target_stride) {
  if (described.rank == MAX_RANK)
    abort();
  described.sizes[described.rank] = size;
  described.source_strides[described.rank] = source_stride;
  described.target_strides[described.rank++] = target_stride;
}

// Without a source, this poisons the target.
static void move(const Copy *copy, int dim, char *source, char *target) {
  if (dim == copy->rank) {
    source ? memcpy(target, source, copy->element)
           : memset(target, 0xFF, copy->element);
    return;
  }
  for (int64_t i = 0; i < copy->sizes[dim]; i++)
    move(copy, dim + 1,
         source ? source + i * copy->source_strides[dim] * copy->element : NULL,
         target + i * copy->target_strides[dim] * copy->element);
}

// The elements of each contiguous run.
static int64_t run_length(const Copy *copy, const int64_t *strides) {
  int64_t run = 1;
  for (int dim = copy->rank - 1;
       dim >= 0 && (strides[dim] == run || copy->sizes[dim] == 1); dim--)
    run *= copy->sizes[dim];
  return run;
}

// Occupies one direction of the link, and gives the time at which the copy is
// done.
static double cross(int direction, double start, double bytes, const Copy *copy,
                    const int64_t *slow_strides) {
  int64_t run = run_length(copy, slow_strides);
  double charged =
      run ? bytes * fmax(1, machine_burst / (run * copy->element)) : 0;
  sim_copies++;
  return link_free[direction] = fmax(start, link_free[direction]) +
                                machine_latency + charged / machine_link;
}

void sim_copy(char *source, int64_t source_offset, char *target,
              int64_t target_offset, int64_t element) {
  Copy copy = described;
  described.rank = 0;
  copy.element = element, copy.source = source + source_offset * element,
  copy.target = target + target_offset * element;
  int64_t bytes = element;
  for (int dim = 0; dim < copy.rank; dim++)
    bytes *= copy.sizes[dim];

  int comes_in = is_slow(source), goes_out = is_slow(target);
  double done = task ? task->done : sim_seconds;
  if (comes_in)
    done = cross(0, done, bytes, &copy, copy.source_strides),
    sim_bytes_in += bytes;
  if (goes_out)
    done = cross(1, done, bytes, &copy, copy.target_strides),
    sim_bytes_out += bytes;
  *(task ? &task->done : &sim_seconds) = done;
  if (!comes_in && !goes_out)
    charge(2 * bytes / machine_bandwidth);

  if (task) {
    if (comes_in && num_arriving < 1 << 12 &&
        run_length(&copy, copy.target_strides) * element == bytes)
      arriving[num_arriving++] =
          (__typeof__(*arriving)){copy.target, copy.target + bytes, task};
    if (poison && !task->num_after && !task->first)
      move(&copy, 0, NULL, copy.target);
    *task->last = memcpy(malloc(sizeof copy), &copy, sizeof copy);
    task->last = &(*task->last)->next;
    sim_in_flight++;
  } else if (poison) {
    move(&copy, 0, copy.source, copy.target);
  }
}

void sim_task(void) {
  task = calloc(1, sizeof *task);
  task->done = sim_seconds, task->last = &task->first;
}

void sim_after(Task *earlier) {
  if (task->num_after == 8)
    abort();
  task->after[task->num_after++] = earlier;
  task->done = fmax(task->done, earlier->done);
}

Task *sim_token(void) {
  Task *token = task;
  task = NULL;
  return token;
}

static void finish(Task *token) {
  while (token->num_after)
    finish(token->after[--token->num_after]);
  for (Copy *copy; (copy = token->first);
       token->first = copy->next, free(copy), sim_in_flight--)
    if (poison)
      move(copy, 0, copy->source, copy->target);
  for (int i = num_arriving; i--;)
    if (arriving[i].task == token)
      arriving[i] = arriving[--num_arriving];
}

void sim_wait(Task *token) {
  if (task)
    return sim_after(token);
  sim_seconds = fmax(sim_seconds, token->done);
  finish(token);
}
