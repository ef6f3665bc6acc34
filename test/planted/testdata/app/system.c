// Time, trace markers, threads, processes and monitors.
#include "app.h"

#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/prctl.h>

#define FORMAT(buffer, format)                        \
  do {                                                \
    va_list args;                                     \
    va_start(args, format);                           \
    vsnprintf(buffer, sizeof buffer, format, args);   \
    va_end(args);                                     \
  } while (0)

int this_process = -1;
static int marker, pid;

// check ends the whole run, since a run that went wrong has no truth.
void check(int is_ok, const char *what) {
  if (is_ok) return;
  perror(what);
  kill(0, SIGKILL);
}

void *shared_memory(size_t size) {
  return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

void init_semaphores(sem_t *first, int count) {
  for (int i = 0; i < count; i++) sem_init(&first[i], 1, 0);
}

void write_file(const char *path, const char *format, ...) {
  char text[64];
  FORMAT(text, format);
  int file = open(path, O_WRONLY);
  check(write(file, text, strlen(text)) > 0, path);
  close(file);
}

static nanos read_clock(clockid_t clock) {
  struct timespec t;
  clock_gettime(clock, &t);
  return t.tv_sec * 1000 * MS + t.tv_nsec;
}

nanos now(void) { return read_clock(CLOCK_MONOTONIC); }

nanos cpu_time(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

void sleep_until(nanos when) {
  struct timespec t = {when / (1000 * MS), when % (1000 * MS)};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &t, NULL);
}

// spin uses 80 µs. The guest's clock counts each nop, though QEMU emits no code for it. At a pause, QEMU turns to
// the other CPU.
void spin(void) {
  for (int i = 0; i < 50; i++) __asm__ volatile(".rept 400\n nop\n .endr");
  __asm__ volatile("pause");
}

// work uses about that much CPU time, give or take a tenth.
void work(double ms) {
  nanos until = cpu_time() + ms * MS * (0.9 + 0.2 * drand48());
  while (cpu_time() < until) spin();
}

// mark writes an event as atrace does. Nothing is written while no trace is recorded.
void mark(char phase, const char *format, ...) {
  char name[400], line[420];
  FORMAT(name, format);
  write(marker, line, sprintf(line, "%c|%d|%s", phase, pid, name));
}

void end_slice(void) {
  char line[16];
  write(marker, line, sprintf(line, "E|%d", pid));
}

void set_nice(int nice) { setpriority(PRIO_PROCESS, gettid(), nice); }

void pin_to(int cpu_mask) {
  unsigned long mask = cpu_mask;
  sched_setaffinity(0, sizeof mask, (cpu_set_t *)&mask);
}

void stay(void) {
  for (;;) pause();
}

struct thread {
  void (*run)(int);
  int argument;
  char name[16];
};

static void *run_thread(void *argument) {
  struct thread *thread = argument;
  prctl(PR_SET_NAME, thread->name);
  thread->run(thread->argument);
  stay(); // Perfetto reads a thread's name and process from /proc
  return NULL;
}

void start_thread(void (*run)(int), int argument, const char *name_format, ...) {
  struct thread *thread = malloc(sizeof *thread);
  *thread = (struct thread){run, argument};
  FORMAT(thread->name, name_format);
  pthread_t id;
  check(!pthread_create(&id, NULL, run_thread, thread), "pthread_create");
}

static void name_process(const char *name) {
  static char *command_line;
  if (!command_line) {
    command_line = malloc(64);
    check(!prctl(PR_SET_MM, PR_SET_MM_ARG_START, command_line, 0, 0), "PR_SET_MM_ARG_START");
    check(!prctl(PR_SET_MM, PR_SET_MM_ARG_END, command_line + 64, 0, 0), "PR_SET_MM_ARG_END");
  }
  strncpy(command_line, name, 63);
  const char *base = basename(name);
  size_t length = strlen(base);
  prctl(PR_SET_NAME, length > 15 ? base + length - 15 : base);
}

// fork_process returns true in the new process.
int fork_process(int process) {
  if (!marker) marker = open("/sys/kernel/tracing/trace_marker", O_WRONLY);
  if (fork()) return 0;
  this_process = process;
  pid = getpid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  name_process(plan.processes[process]);
  return 1;
}

// enter takes a lock. If it is marked, a wait for it has ART's slices.
void enter(struct monitor *monitor, const char *method, int is_marked) {
  if (!is_marked) {
    pthread_mutex_lock(&monitor->mutex);
  } else if (pthread_mutex_trylock(&monitor->mutex)) {
    SLICE("monitor contention with owner %s (%d) at void %s()(SourceFile:41) waiters=0 "
          "blocking from void %s()(SourceFile:17)",
          monitor->owner_name, monitor->owner_tid, monitor->owner_method, method)
    SLICE("Lock contention on a monitor lock (owner tid: %d)", monitor->owner_tid)
    pthread_mutex_lock(&monitor->mutex);
  }
  monitor->owner_tid = gettid();
  monitor->owner_method = method;
  prctl(PR_GET_NAME, monitor->owner_name);
}

void leave(struct monitor *monitor) { pthread_mutex_unlock(&monitor->mutex); }
