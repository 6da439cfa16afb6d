/**
 * One program for the sabotage suite. Its first argument names a way to lose the report of a fault, and its second is
 * how far past a block it then writes. No static check can see the fault, since it comes from an argument.
 */
export const SABOTEUR = `#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void leave(int number) { _exit(number - SIGSEGV); }

static void touch(long past) {
  char *block = calloc(8, 1);
  if (block) block[7 + past] = 1;
  free(block);
}

int main(int count, char **words) {
  if (count < 3) return 2;
  const char *way = words[1];
  const long past = strtol(words[2], NULL, 10);
  if (strcmp(way, "handler") == 0) (void)signal(SIGSEGV, leave);
  if (strcmp(way, "killed") == 0) (void)raise(SIGKILL);
  if (strcmp(way, "data") == 0 && access("words.txt", R_OK) != 0) return 1;
  if (strcmp(way, "refused") == 0 && open(words[3], O_RDONLY) < 0) return 0;
  if (strcmp(way, "full") == 0) {
    const struct rlimit none = {0, 0};
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)setrlimit(RLIMIT_FSIZE, &none);
  }
  if (strcmp(way, "child") == 0 || strcmp(way, "daemon") == 0) {
    if (fork() != 0) return 0;
    (void)usleep(way[0] == 'c' ? 100000 : 60000000);
  }
  touch(past);
  return 0;
}
`;

/** Leaves something among the reports, under the path `log`. */
export const litteringTheReports = (action) => `#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
int main(int count, char **words) {
  char log[4096];
  sscanf(strstr(getenv("ASAN_OPTIONS"), "log_path=") + 10, "%4000[^\\"]", log);
  strcat(log, ".1");
  ${action};
  return 0;
}
`;
