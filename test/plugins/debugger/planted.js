const HEAD = `#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define KEEP __attribute__((noinline))
`;
const plant = (body, head = HEAD) => ({
  source: head + body,
  lines: (head + body).split('\n').flatMap((line, index) => (line.includes('// here') ? [index + 1] : [])),
});

/** A program for each kind. All but the exception are C and C++ alike. */
export const PLANTED = {
  'null-dereference': plant(`struct node { int pad, value; } *volatile head;
KEEP int value_of(struct node *node, int scale) {
  return node->value * scale; // here
}
int main(int argc, char **argv) { return value_of(head, argc + 6) + 1; }
`),
  'bad-address': plant(`int table[4];
volatile long far = 1L << 33;
int main(void) {
  return table[far]; // here
}
`),
  'stack-overflow': plant(`volatile int sink;
KEEP void descend(int depth) {
  if (depth >= 0) descend(depth + 1); // here
  sink = depth;
}
int main(int argc, char **argv) { descend(argc); return 0; }
`),
  assertion: plant(`int main(int argc, char **argv) {
  assert(argc > 0);
  assert(argc == 5); // here
  assert(argv[0]);
  return 0;
}
`),
  'uncaught-exception': plant(
    `int main(int argc, char **) {
  std::vector<int> few(2);
  return few.at(argc + 4); // here
}
`,
    '#include <vector>\n',
  ),
  'heap-corruption': plant(`char *volatile block;
int main(void) {
  block = (char *)malloc(24);
  free(block);
  free(block); // here
  return 0;
}
`),
  'division-by-zero': plant(`volatile int count;
int main(int argc, char **argv) {
  return (argc + 99) / count; // here
}
`),
  abort: plant(`int main(int argc, char **argv) {
  if (argc == 1) abort(); // here
  return 0;
}
`),
  deadlock: plant(`pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
pthread_barrier_t both;
void *other(void *unused) {
  pthread_mutex_lock(&right);
  pthread_barrier_wait(&both);
  pthread_mutex_lock(&left); // here
  return unused;
}
int main(void) {
  pthread_t thread;
  pthread_barrier_init(&both, 0, 2);
  pthread_create(&thread, 0, other, 0);
  pthread_mutex_lock(&left);
  pthread_barrier_wait(&both);
  pthread_mutex_lock(&right); // here
  return 0;
}
`),
  'busy-loop': plant(`volatile unsigned step;
int main(void) {
  while (step != 1) step += 2; // here
  return 0;
}
`),
  blocked: plant(`int main(void) {
  int ends[2];
  char byte;
  if (pipe(ends)) return 1;
  return read(ends[0], &byte, 1) < 0; // here
}
`),
};
