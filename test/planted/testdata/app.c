// Behaves like an Android app for 150 frames, with one planted cause of slowness.
//
// usage: app KIND NAME MILLISECONDS DECOY DECOY_NAME DECOY_MILLISECONDS
//
// It waits for a line on /tmp/planted-go, plays, answers on /tmp/planted-done, and then stays alive.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL
#define PERIOD 16666667LL
#define FRAMES 150
#define SLICE(...) for (int open_ = (begin(__VA_ARGS__), 1); open_; open_ = (end(), 0))

static const char *kind, *name, *decoy, *decoy_name;
static double size, decoy_size;
static int marker, pid, requests[2], replies[2], wake_second[2];
static long long began;
static volatile int frame, owner_tid;
static sem_t to_render, synced;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int is(const char *planted) { return !strcmp(kind, planted); }

static long long now(clockid_t clock) {
  struct timespec t;
  clock_gettime(clock, &t);
  return t.tv_sec * 1000 * MS + t.tv_nsec;
}

static int playing(void) { return now(CLOCK_MONOTONIC) < began + FRAMES * PERIOD; }

static void sleep_until(long long when) {
  struct timespec t = {when / (1000 * MS), when % (1000 * MS)};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &t, NULL);
}

static void rest(double ms) { sleep_until(now(CLOCK_MONOTONIC) + ms * MS); }

static void await_vsync(void) { sleep_until(began + ((now(CLOCK_MONOTONIC) - began) / PERIOD + 1) * PERIOD); }

// work uses about that much CPU time, give or take a tenth.
static void work(double ms) {
  long long until = now(CLOCK_THREAD_CPUTIME_ID) + ms * MS * (0.9 + 0.2 * drand48());
  while (now(CLOCK_THREAD_CPUTIME_ID) < until)
    for (volatile int i = 0; i < 2000; i++) continue;
}

static void begin(const char *format, ...) {
  char line[512];
  va_list args;
  va_start(args, format);
  int length = sprintf(line, "B|%d|", pid);
  length += vsnprintf(line + length, sizeof line - length, format, args);
  va_end(args);
  write(marker, line, length);
}

static void end(void) { dprintf(marker, "E|%d", pid); }

static void start_thread(const char *thread_name, void *(*run)(void *)) {
  pthread_t thread;
  char cut[16];
  snprintf(cut, sizeof cut, "%s", thread_name);
  pthread_create(&thread, NULL, run, NULL);
  pthread_setname_np(thread, cut);
}

static void *stay(void) {
  for (;;) pause();
}

// The second process: the display, a server, and other apps' work.

static void *hog(void *unused) {
  setpriority(PRIO_PROCESS, gettid(), -10);
  while (playing()) work(5);
  return stay();
}

static void *serve(void *unused) {
  for (char byte; read(requests[0], &byte, 1) == 1; write(replies[1], &byte, 1))
    SLICE("answer") work(size);
  return stay();
}

static void second_process(void) {
  pid = getpid();
  prctl(PR_SET_PDEATHSIG, 9);
  prctl(PR_SET_NAME, "system_server");
  read(wake_second[0], &began, sizeof began);
  if (is("server")) start_thread(name, serve);
  for (int i = 0; is("rivals") && i < 4; i++) start_thread(name, hog);
  setpriority(PRIO_PROCESS, gettid(), -20);
  for (int tick = 0; playing(); tick++) {
    await_vsync();
    dprintf(marker, "C|%d|VSYNC-app|%d", pid, tick % 2);
  }
  stay();
}

// The app's other threads.

static void *render(void *unused) {
  while (!sem_wait(&to_render)) SLICE("DrawFrames %d", frame) {
      SLICE("syncFrameState") work(0.2);
      sem_post(&synced);
      SLICE("Drawing 0.00 0.00 1080.00 2400.00") {
        work(1.5);
        if (is("render")) SLICE("%s", name) work(size);
      }
    }
  return stay();
}

// chores is what any app's worker does.
static void *chores(void *unused) {
  for (; playing(); rest(150 + 400 * drand48())) SLICE("prefetch") work(4);
  return stay();
}

static void *hold_lock(void *unused) {
  for (owner_tid = gettid(); playing(); rest(20 + 20 * drand48())) {
    pthread_mutex_lock(&lock);
    if (is("gc")) SLICE("Alloc concurrent copying GC") work(size);
    else SLICE("%s", name) work(size);
    pthread_mutex_unlock(&lock);
  }
  return stay();
}

static void *poll_for_news(void *unused) {
  for (; playing(); rest(size)) work(0.1);
  return stay();
}

static void *burn(void *unused) {
  for (; playing(); rest(4)) SLICE("job") SLICE("%s", is("worker") ? name : decoy_name) work(40);
  return stay();
}

static void *script(void *unused) {
  for (; playing(); rest(60)) SLICE("JSIExecutor::callFunction") SLICE("%s", name) work(size);
  return stay();
}

static void *raster(void *unused) {
  while (!sem_wait(&to_render)) SLICE("GPURasterizer::Draw") {
      work(2);
      if (frame % 2) SLICE("%s", name) work(size);
      sem_post(&synced);
    }
  return stay();
}

static void *build(void *unused) {
  for (frame = 1; await_vsync(), playing(); frame++) {
    SLICE("Animator::BeginFrame") SLICE("BUILD") work(2);
    sem_post(&to_render);
    sem_wait(&synced);
  }
  return stay();
}

static void *game(void *unused) {
  for (frame = 1; await_vsync(), playing(); frame++) SLICE("PlayerLoop") {
      SLICE("Physics.Step") work(2);
      if (frame % 4 == 0) SLICE("%s", name) work(size);
      SLICE("eglSwapBuffers") SLICE("queueBuffer") work(0.3);
    }
  return stay();
}

// The main thread.

static void take_lock(void) {
  if (pthread_mutex_trylock(&lock)) {
    if (is("monitor"))
      begin("monitor contention with owner loader (%d) at void com.example.%s()(Store.java:41) waiters=0 "
            "blocking from void com.example.Row.bind()(Row.java:17)", owner_tid, name);
    if (is("gc")) begin("GC: Wait For Completion Alloc");
    pthread_mutex_lock(&lock);
    if (!is("mutex")) end();
  }
  pthread_mutex_unlock(&lock);
}

static void plant_in_frame(void) {
  char byte = 0;
  if (is("every-frame") || (is("some-frames") && frame % 5 == 0)) SLICE("%s", name) work(size);
  if (is("numbered") && frame % 2) SLICE("%s#%d", name, frame) work(size);
  for (int i = 0; is("short-calls") && i < 40; i++) SLICE("%s", name) work(size / 40);
  if (is("sleep")) SLICE("%s", name) rest(size);
  if (is("monitor") || is("mutex") || is("gc")) take_lock();
  if (is("rivals")) work(4);
  if (is("server")) write(requests[1], &byte, 1), read(replies[0], &byte, 1);
}

static void draw_frame(void) {
  frame++;
  SLICE("Choreographer#doFrame %d", frame) {
    SLICE("input") work(0.3);
    SLICE("animation") SLICE("RV Scroll") {
      SLICE("RV OnBindView") work(frame % 7 ? 0.5 : 2);
      plant_in_frame();
    }
    SLICE("traversal") SLICE("draw") {
      SLICE("Record View#draw()") work(0.8);
      SLICE("postAndWait") sem_post(&to_render), sem_wait(&synced);
    }
  }
}

static void launch(void) {
  SLICE("bindApplication") SLICE("makeApplication") {
    SLICE("Logger.init") work(30);
    SLICE("%s", name) work(size);
  }
  SLICE("activityStart") SLICE("inflate") work(40);
  SLICE("activityResume") work(5);
}

static void play(void) {
  int draws = !is("polling") && !is("messages") && !is("game") && !is("flutter");
  int stalls = is("stall"), distracts = !strcmp(decoy, "stall");
  start_thread("pool-1-thread-1", chores);
  if (draws) start_thread("RenderThread", render);
  if (is("monitor") || is("mutex") || is("gc")) start_thread("loader", hold_lock);
  if (is("polling")) start_thread(name, poll_for_news);
  if (is("worker") || !strcmp(decoy, "worker")) start_thread("pool-2-thread-1", burn);
  if (is("script")) start_thread("mqt_js", script);
  if (is("flutter")) start_thread("1.raster", raster), start_thread("1.ui", build);
  if (is("game")) start_thread("UnityMain", game);
  if (is("startup")) launch();
  while (playing()) {
    long long elapsed = now(CLOCK_MONOTONIC) - began;
    if (stalls && elapsed > 500 * MS) SLICE("Handler: android.os.Handler") SLICE("%s", name) work(size), stalls = 0;
    if (distracts && elapsed > 1200 * MS) SLICE("%s", decoy_name) work(decoy_size), distracts = 0;
    if (is("messages")) SLICE("%s", name) work(size);
    if (draws) await_vsync(), draw_frame();
    else rest(is("messages") ? 1 + 8 * drand48() : 650);
  }
}

int main(int argc, char **argv) {
  if (argc != 7) return 2;
  kind = strdup(argv[1]), name = strdup(argv[2]), size = atof(argv[3]);
  decoy = strdup(argv[4]), decoy_name = strdup(argv[5]), decoy_size = atof(argv[6]);
  // The arguments are the answer, so they must not be in the trace.
  for (int i = 1; i < argc; i++) memset(argv[i], 0, strlen(argv[i]));
  marker = open("/sys/kernel/tracing/trace_marker", O_WRONLY), pid = getpid();
  pipe(requests), pipe(replies), pipe(wake_second);
  sem_init(&to_render, 0, 0), sem_init(&synced, 0, 0);
  srand48(pid);
  if (!fork()) {
    strncpy(argv[0], "system_server", strlen(argv[0]));
    second_process();
  }
  prctl(PR_SET_NAME, "example.planted");
  char byte;
  read(open("/tmp/planted-go", O_RDONLY), &byte, 1);
  began = now(CLOCK_MONOTONIC);
  write(wake_second[1], &began, sizeof began);
  play();
  rest(100);
  write(open("/tmp/planted-done", O_WRONLY), "\n", 1);
  stay();
}
