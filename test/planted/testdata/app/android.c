// The display, the app's Looper and RenderThread, a cold start, the episodes and the decoys, with Android's marks.
#include "app.h"

#define LAUNCH_ID 7
// The time from scheduling a delay to its beginning.
#define NOTICE_MS 32

enum message { BIND_APPLICATION = 1, TOUCH = 2, TASK = 4, HICCUP = 8, REDRAW = 16, VSYNC = 32 };

static struct {
  sem_t ready, go, done, looper, compose, fork, forked, drawn, render, synced, job;
  int messages, wants_vsync, vsync_id, has_buffer, is_over;
  nanos began, touch_time;
} *android;

static int frame_id, frames_left, has_drawn;

void init_android(void) {
  android = shared_memory(sizeof *android);
  init_semaphores(&android->ready, 11);
}

static int is_episode(const char *kind) { return IS(plan.episode.kind, kind); }

static int is_decoy(const char *kind) { return IS(plan.decoy.kind, kind); }

static const char *package(void) { return plan.processes[APP]; }

static void post(enum message message) {
  __atomic_or_fetch(&android->messages, message, __ATOMIC_SEQ_CST);
  sem_post(&android->looper);
}

static int take(enum message message) {
  return __atomic_fetch_and(&android->messages, ~message, __ATOMIC_SEQ_CST) & message;
}

// await_go returns when the trace has begun.
static void await_go(void) {
  sem_wait(&android->go);
  sem_post(&android->go);
}

static void delay_at(const char *site) {
  if (IS(plan.episode.site, site) && take_due_delay()) SLICE("%s", plan.episode.slice) follow_chain(0);
}

// work_before is a part of a start that is long enough for the chain to get ready, if the delay is to come at site.
static void work_before(const char *site) {
  nanos until = now() + NOTICE_MS * MS;
  if (IS(plan.episode.site, site)) schedule_delay(until);
  while (now() < until) spin();
}

static void hiccup(void) { SLICE("%s", plan.decoy.actor.slice) work(plan.decoy.actor.ms); }

// SurfaceFlinger

static void run_vsync(int unused) {
  await_go();
  for (int tick = 1; !android->is_over; tick++) {
    sleep_until(android->began + tick * REFRESH);
    mark('C', "VSYNC-app|%d", tick % 2);
    if (__atomic_exchange_n(&android->wants_vsync, 0, __ATOMIC_SEQ_CST)) {
      android->vsync_id = 1000 + tick;
      post(VSYNC);
    }
    if (__atomic_exchange_n(&android->has_buffer, 0, __ATOMIC_SEQ_CST)) sem_post(&android->compose);
  }
}

static void run_compositor(void) {
  while (!sem_wait(&android->compose)) {
    SLICE("commit") work(0.1);
    SLICE("composite") work(0.3);
  }
}

// The app

static void run_render_thread(int unused) {
  while (!sem_wait(&android->render)) {
    SLICE("DrawFrames %d", frame_id) {
      SLICE("syncFrameState") work(0.2);
      sem_post(&android->synced);
      SLICE("dequeueBuffer") spin();
      SLICE("flush commands") {
        work(0.8);
        delay_at("render");
      }
      SLICE("eglSwapBuffersWithDamageKHR") SLICE("queueBuffer") android->has_buffer = 1;
    }
    if (is_episode("start") && !has_drawn++) call_one_way(SYSTEM_SERVER, DRAWN);
  }
}

static void animate(int frames) {
  if (frames > frames_left) frames_left = frames;
  if (!(android->messages & VSYNC)) android->wants_vsync = 1;
}

static void do_frame(void) {
  frame_id = android->vsync_id;
  SLICE("Choreographer#doFrame %d", frame_id) {
    SLICE("animation") {
      if (--frames_left > 0 && !android->is_over) android->wants_vsync = 1;
      work(0.3);
    }
    SLICE("traversal") {
      SLICE("layout") {
        work(0.7);
        if (is_episode("frames")) delay_at("main");
      }
      SLICE("draw") {
        SLICE("Record View#draw()") work(0.7);
        SLICE("postAndWait") {
          sem_post(&android->render);
          sem_wait(&android->synced);
        }
      }
    }
  }
}

static void launch_activity(void) {
  SLICE("bindApplication") {
    SLICE("OpenDexFilesFromOat(/data/app/%s/base.apk)", package()) work(12);
    SLICE("makeApplication") work_before("main");
    delay_at("main");
    if (is_decoy("hiccup")) hiccup();
  }
  SLICE("activityStart") SLICE("performCreate:%s.MainActivity", package()) SLICE("inflate") work_before("render");
  SLICE("activityResume") work(6);
  animate(10);
}

static void deliver_touch(void) {
  static int id = 0x2f1c;
  id++;
  SLICE("deliverInputEvent src=0x1002 eventTimeNano=%lld id=0x%x", android->touch_time, id)
  SLICE("ViewPostImeInputStage id=0x%x", id) {
    work(0.5);
    delay_at("main");
  }
  animate(8);
}

static void run_task(void) {
  if (is_episode("bare_wait")) follow_chain(0);
  else if (is_episode("stall")) delay_at("main");
  else sem_post(&android->job);
}

static void run_looper(void) {
  while (!sem_wait(&android->looper)) {
    if (take(BIND_APPLICATION)) launch_activity();
    if (take(TOUCH)) deliver_touch();
    if (take(VSYNC)) do_frame();
    if (take(TASK)) run_task();
    if (take(HICCUP)) hiccup();
    if (take(REDRAW)) {
      work(0.4);
      animate(plan.episode.animates ? 1000 : 8);
    }
  }
}

// run_jobs is a worker that nobody waits for. Its result wakes an idle Looper.
static void run_jobs(int unused) {
  while (!sem_wait(&android->job)) {
    if (is_episode("binder_wake")) {
      call_one_way(SYSTEM_SERVER, FETCH);
      continue;
    }
    SLICE("%s", plan.root.slice) work(plan.root.ms);
    post(REDRAW);
  }
}

static void start_app(void) {
  start_thread(run_render_thread, 0, "RenderThread");
  start_thread(run_jobs, 0, "AsyncTask #1");
}

// system_server

void serve_android(enum call code) {
  if (code == BIND) post(BIND_APPLICATION);
  if (code == RESULT) post(REDRAW);
  if (code == DRAWN) sem_post(&android->drawn);
  if (code == ATTACH) SLICE("AIDL::java::IActivityManager::attachApplication::server") {
    work(3);
    call_one_way(APP, BIND);
  }
  if (code == FETCH) {
    SLICE("%s", plan.root.slice) work(plan.root.ms);
    call_one_way(APP, RESULT);
  }
}

static void finish_launch(int unused) {
  sem_wait(&android->drawn);
  SLICE("MetricsLogger:launchObserverNotifyActivityLaunchFinished") spin();
  mark('F', "launching: %s|0", package());
  mark('F', "launchingActivity#%d|0", LAUNCH_ID);
  mark('I', "launchingActivity#%d:completed-cold:%s", LAUNCH_ID, package());
  sleep_until(now() + 250 * MS);
  sem_post(&android->done);
}

static void launch(int unused) {
  await_go();
  sleep_until(android->began + 150 * MS);
  SLICE("MetricsLogger:launchObserverNotifyIntentStarted") spin();
  mark('S', "launchingActivity#%d|0", LAUNCH_ID);
  mark('S', "launching: %s|0", package());
  SLICE("startActivityInner") {
    work_before("system_server");
    delay_at("system_server");
  }
  SLICE("Start proc: %s", package()) {
    sem_post(&android->fork);
    sem_wait(&android->forked);
  }
}

// direct brings about each episode but a start.
static void direct(int unused) {
  await_go();
  post(REDRAW);
  nanos spacing = (nanos)(plan.episode.spacing_ms * MS / REFRESH) * REFRESH;
  nanos when = android->began + 18 * REFRESH;
  for (int i = 0; i < plan.episode.count; i++, when += spacing) {
    nanos due = is_episode("frames") ? when : when + drand48() * REFRESH;
    sleep_until(due - NOTICE_MS * MS);
    if (plan.hop_count) schedule_delay(due);
    sleep_until(due);
    android->touch_time = now();
    if (!is_episode("frames")) post(is_episode("touch") ? TOUCH : TASK);
  }
  sleep_until(when);
  if (is_decoy("hiccup")) {
    post(HICCUP);
    sleep_until(when + plan.decoy.actor.ms * 1.1 * MS);
  }
  sleep_until(now() + 150 * MS);
  sem_post(&android->done);
}

// Decoys in the background

static void run_busy_worker(int unused) {
  sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
  pin_to(1 << 0);
  await_go();
  while (!android->is_over) SLICE("%s", plan.decoy.actor.slice) {
    for (nanos until = now() + plan.decoy.actor.ms * MS; now() < until && !android->is_over;) spin();
  }
}

// run_contender is one of two threads that keep each other waiting for a monitor.
static void run_contender(int unused) {
  static struct monitor monitor;
  set_nice(10);
  await_go();
  while (!android->is_over) {
    enter(&monitor, plan.decoy.actor.slice, 1);
    SLICE("%s", plan.decoy.actor.slice) sleep_until(now() + plan.decoy.actor.ms * MS);
    leave(&monitor);
    sleep_until(now() + 10 * MS);
  }
}

static void start_decoy(void) {
  if (plan.decoy.actor.process != this_process) return;
  if (is_decoy("worker")) start_thread(run_busy_worker, 0, "%s", plan.decoy.actor.thread);
  for (int i = 0; is_decoy("contention") && i < 2; i++) start_thread(run_contender, 0, "%s", plan.decoy.actor.thread);
}

// Processes

static void start_threads(void) {
  start_binder();
  start_chain_threads();
  prepare_root();
  start_decoy();
  if (this_process == APP) start_app();
  if (this_process == SURFACE_FLINGER) start_thread(run_vsync, 0, "app");
  if (this_process == SYSTEM_SERVER && is_episode("start")) {
    start_thread(launch, 0, "ActivityManager");
    start_thread(finish_launch, 0, "android.display");
  }
  if (this_process == SYSTEM_SERVER && is_episode("touch")) start_thread(direct, 0, "InputDispatcher");
  if (this_process == APP && !is_episode("start") && !is_episode("touch")) start_thread(direct, 0, "Timer-0");
}

static void run_zygote(void) {
  sem_post(&android->ready);
  sem_wait(&android->fork);
  if (!fork_process(APP)) {
    sem_post(&android->forked);
    stay();
  }
  SLICE("PostFork") work(4);
  SLICE("ZygoteInit") start_threads();
  SLICE("ActivityThreadMain") {
    work(2);
    call(SYSTEM_SERVER, ATTACH, 0);
  }
  run_looper();
}

static void run_process(void) {
  if (this_process == ZYGOTE) run_zygote();
  if (this_process == SURFACE_FLINGER) {
    set_nice(-20);
    pin_to(1 << 0);
  }
  start_threads();
  sem_post(&android->ready);
  if (this_process == SURFACE_FLINGER) run_compositor();
  if (this_process == APP) run_looper();
  stay();
}

// boot starts the processes that exist before the trace does.
void boot(void) {
  for (int process = 0; process < plan.process_count; process++) {
    if (process == APP && is_episode("start")) continue;
    if (fork_process(process)) run_process();
    sem_wait(&android->ready);
  }
}

void play(void) {
  android->began = now();
  sem_post(&android->go);
  struct timespec limit = {time(NULL) + 10};
  check(!sem_timedwait(&android->done, &limit), "the run did not end");
  android->is_over = 1;
  sleep_until(now() + 2 * REFRESH);
}
