// The chain of waits from an episode's thread to the root, and the measurement of the truth.
//
// Hop number LEVEL has a waiter, and a next thread that follows the rest of the chain. Time counts only while the
// waiters of all earlier hops are waiting too, since only then does it delay the episode.
#include "app.h"

static struct chain {
  nanos delay_time, root_time;
  int is_pending;
  struct link {
    sem_t start, start_helpers, handed_over, done;
    nanos waiting_since; // 0 while the waiter does not wait
    nanos wait_time, next_time;
  } links[MAX_HOPS];
} *chain;

static struct monitor monitors[MAX_HOPS];

void init_chain(void) {
  chain = shared_memory(sizeof *chain);
  for (int level = 0; level < MAX_HOPS; level++) init_semaphores(&chain->links[level].start, 4);
}

// delayed_part returns how much of a span that ends about now was waited for by the first count waiters.
static nanos delayed_part(int count, nanos from, nanos to) {
  for (int level = 0; level < count; level++) {
    nanos since = chain->links[level].waiting_since;
    if (!since) return 0;
    if (since > from) from = since;
  }
  return to > from ? to - from : 0;
}

// credit_root notes that the root took an amount of a short span.
void credit_root(nanos from, nanos to, nanos amount) {
  if (to > from) chain->root_time += (double)amount * delayed_part(plan.hop_count, from, to) / (to - from);
}

void print_truth(void) {
  printf("{\"root_ms\": %.3f, \"hops\": [", (double)chain->root_time / MS);
  for (int level = 0; level < plan.hop_count; level++) {
    struct link *link = &chain->links[level];
    printf("%s{\"wait_ms\": %.3f, \"next_ms\": %.3f}", level ? ", " : "", (double)link->wait_time / MS,
           (double)link->next_time / MS);
  }
  printf("]}\n");
}

static int is(int level, const char *kind) { return IS(plan.hops[level].kind, kind); }

static int is_lock(int level) { return is(level, "monitor") || is(level, "mutex") || is(level, "handover"); }

// starts_early reports whether a hop's next thread is at work before its waiter comes.
static int starts_early(int level) { return is_lock(level) || is(level, "gc") || is(level, "queue"); }

static int helper_count(int level) { return is(level, "queue") ? BINDER_THREADS - 1 : is(level, "handover"); }

static nanos start_time(int level) {
  nanos time = chain->delay_time;
  for (; level >= 0; level--) time -= starts_early(level) * HEAD_START;
  return time;
}

// schedule_delay says when the episode's thread will come to the chain, at the earliest. It must leave time for
// every head start.
void schedule_delay(nanos when) {
  chain->delay_time = when;
  chain->is_pending = 1;
  for (int level = 0; level < plan.hop_count; level++) {
    if (starts_early(level)) sem_post(&chain->links[level].start);
    for (int i = 0; i < helper_count(level); i++) sem_post(&chain->links[level].start_helpers);
  }
}

nanos delay_time(void) { return chain->delay_time; }

int take_due_delay(void) {
  if (!chain->is_pending || now() < chain->delay_time) return 0;
  chain->is_pending = 0;
  return 1;
}

static void wait_for_next(int level) {
  struct hop *hop = &plan.hops[level];
  struct monitor *monitor = &monitors[level];
  if (is_lock(level)) {
    enter(monitor, level ? plan.hops[level - 1].next.slice : plan.episode.slice, hop->is_marked);
    leave(monitor);
  } else if (is(level, "gc")) {
    SLICE("GC: Wait For Completion Alloc") enter(monitor, "", 0);
    leave(monitor);
  } else if (is(level, "binder")) {
    call(hop->next.process, SERVE, level);
  } else if (is(level, "nested")) {
    call(hop->helper.process, CALL_BACK, level);
  } else if (is(level, "queue")) {
    call(hop->next.process, QUICK, level);
  } else {
    sem_post(&chain->links[level].start);
    sem_wait(&chain->links[level].done);
  }
}

void follow_chain(int level) {
  if (level == plan.hop_count) return be_root();
  struct link *link = &chain->links[level];
  link->waiting_since = now();
  wait_for_next(level);
  link->wait_time += delayed_part(level + 1, 0, now());
  link->waiting_since = 0;
}

static void be_next(int level) {
  struct actor *next = &plan.hops[level].next;
  SLICE("%s", next->slice) {
    follow_chain(level + 1);
    work(next->ms);
  }
  chain->links[level].next_time += delayed_part(level + 1, 0, now());
}

static void hold_lock(int level) {
  enter(&monitors[level], plan.hops[level].next.slice, 0);
  be_next(level);
  leave(&monitors[level]);
}

static void help(int level) {
  struct actor *helper = &plan.hops[level].helper;
  SLICE("%s", helper->slice) work(helper->ms);
}

void serve_chain(enum call code, int level) {
  struct hop *hop = &plan.hops[level];
  if (code == SERVE) be_next(level);
  if (code == OCCUPY) hold_lock(level);
  if (code == QUICK) help(level);
  if (code == CALL_BACK) SLICE("%s", hop->helper.slice) {
    call(hop->next.process, SERVE, level); // the driver gives this to the thread that waits for our reply
    work(hop->helper.ms);
  }
  if (code == CONTEND) SLICE("%s", hop->next.slice) {
    enter(&monitors[level], hop->next.slice, hop->is_marked);
    leave(&monitors[level]);
  }
}

static void run_next(int level) {
  struct link *link = &chain->links[level];
  while (!sem_wait(&link->start)) {
    if (!starts_early(level)) {
      be_next(level);
      sem_post(is(level, "relay") ? &link->handed_over : &link->done);
      continue;
    }
    sleep_until(start_time(level));
    if (is(level, "queue")) call(plan.hops[level].next.process, OCCUPY, level);
    else hold_lock(level);
  }
}

// run_early_helper gets in line after the next thread, and before the waiter.
static void run_early_helper(int level) {
  struct hop *hop = &plan.hops[level];
  while (!sem_wait(&chain->links[level].start_helpers)) {
    sleep_until(start_time(level) + HEAD_START / 2);
    if (is(level, "queue")) {
      call(hop->next.process, CONTEND, level);
      continue;
    }
    enter(&monitors[level], hop->helper.slice, hop->is_marked);
    help(level);
    leave(&monitors[level]);
  }
}

static void run_relay(int level) {
  while (!sem_wait(&chain->links[level].handed_over)) {
    help(level);
    sem_post(&chain->links[level].done);
  }
}

// start_chain_threads starts those that belong to this process.
void start_chain_threads(void) {
  for (int level = 0; level < plan.hop_count; level++) {
    struct hop *hop = &plan.hops[level];
    if (is(level, "binder") || is(level, "nested")) continue;
    // The threads of a queue are the clients that fill the server's pool.
    struct actor *first = is(level, "queue") ? &hop->helper : &hop->next;
    if (first->process != this_process) continue;
    start_thread(run_next, level, "%s", first->thread);
    for (int i = 0; i < helper_count(level); i++) start_thread(run_early_helper, level, "%s", hop->helper.thread);
    if (is(level, "relay")) start_thread(run_relay, level, "%s", hop->helper.thread);
  }
}
