// A few processes that behave like Android and one of its apps, and play the plan that package planted wrote.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

typedef long long nanos;

#define MS 1000000LL
#define REFRESH 16666667LL
// The owner of a lock takes it this long before its waiter comes.
#define HEAD_START (4 * MS)
#define MAX_HOPS 6
#define MAX_PROCESSES 24
#define BINDER_THREADS 3
#define FOREGROUND_NICE (-10)

#define SLICE(...) for (int open_ = (mark('B', __VA_ARGS__), 1); open_; open_ = (end_slice(), 0))
#define IS(text, word) (!strcmp(text, word))

// The plan. The structs of the same names in plan.go explain the fields.

enum { SERVICE_MANAGER, SYSTEM_SERVER, SURFACE_FLINGER, ZYGOTE, APP };

struct actor {
  int process;
  char *thread, *slice;
  double ms;
};

struct hop {
  char *kind;
  int is_marked;
  struct actor next, helper;
};

extern struct plan {
  int process_count, hop_count;
  char *processes[MAX_PROCESSES];
  struct {
    char *kind, *site, *slice;
    int animates, count;
    double spacing_ms;
  } episode;
  struct hop hops[MAX_HOPS];
  struct {
    char *kind, *slice;
    double ms;
    int rival_count;
    struct actor rival;
  } root;
  struct {
    char *kind;
    struct actor actor;
  } decoy;
} plan;

// system.c
extern int this_process;
void check(int is_ok, const char *what);
void *shared_memory(size_t size);
void init_semaphores(sem_t *first, int count);
void write_file(const char *path, const char *format, ...);
nanos now(void);
nanos cpu_time(void);
void sleep_until(nanos when);
void spin(void);
void work(double ms);
void mark(char phase, const char *format, ...);
void end_slice(void);
void set_nice(int nice);
void pin_to(int cpu_mask);
void start_thread(void (*run)(int), int argument, const char *name_format, ...);
int fork_process(int process);
void stay(void);

struct monitor {
  pthread_mutex_t mutex;
  int owner_tid;
  char owner_name[16];
  const char *owner_method;
};
void enter(struct monitor *monitor, const char *method, int is_marked);
void leave(struct monitor *monitor);

// binder.c
enum call { ADD_SERVICE, GET_SERVICE, SERVE, CALL_BACK, OCCUPY, CONTEND, QUICK, ATTACH, BIND, DRAWN, FETCH, RESULT };
void start_binder(void);
void call(int process, enum call code, int argument);
void call_one_way(int process, enum call code);

// chain.c
void init_chain(void);
void start_chain_threads(void);
void schedule_delay(nanos when);
nanos delay_time(void);
int take_due_delay(void);
void follow_chain(int level);
void serve_chain(enum call code, int level);
void credit_root(nanos from, nanos to, nanos amount);
void print_truth(void);

// root.c
void init_root(void);
void prepare_root(void);
void be_root(void);

// android.c
void init_android(void);
void boot(void);
void serve_android(enum call code);
void play(void);
