// usage: app PLAN
//
// PLAN is a file with one value a line. The app prints a line when it is ready, plays when it reads one, prints the
// truth as JSON, and stays alive until it reads another.
#include "app.h"

struct plan plan;
static FILE *plan_file;

static char *read_text(void) {
  char *line = NULL;
  size_t size;
  check(getline(&line, &size, plan_file) > 0, "the plan is cut short");
  return strsep(&line, "\n");
}

static double read_number(void) { return atof(read_text()); }

static void read_actor(struct actor *actor) {
  actor->process = read_number();
  actor->thread = read_text();
  actor->slice = read_text();
  actor->ms = read_number();
}

// read_plan mirrors Plan.script.
static void read_plan(void) {
  srand48(read_number());
  plan.process_count = read_number();
  for (int i = 0; i < plan.process_count; i++) plan.processes[i] = read_text();
  plan.episode.kind = read_text();
  plan.episode.site = read_text();
  plan.episode.slice = read_text();
  plan.episode.animates = IS(read_text(), "true");
  plan.episode.count = read_number();
  plan.episode.spacing_ms = read_number();
  plan.hop_count = read_number();
  for (struct hop *hop = plan.hops; hop < plan.hops + plan.hop_count; hop++) {
    hop->kind = read_text();
    hop->is_marked = IS(read_text(), "true");
    read_actor(&hop->next);
    read_actor(&hop->helper);
  }
  plan.root.kind = read_text();
  plan.root.slice = read_text();
  plan.root.ms = read_number();
  plan.root.rival_count = read_number();
  read_actor(&plan.root.rival);
  plan.decoy.kind = read_text();
  read_actor(&plan.decoy.actor);
}

int main(int argc, char **argv) {
  setpgid(0, 0); // for check
  check(argc == 2 && (plan_file = fopen(argv[1], "r")), "usage: app PLAN");
  read_plan();
  setlinebuf(stdout);
  set_nice(FOREGROUND_NICE);
  init_chain();
  init_root();
  init_android();
  boot();
  puts("ready");
  getchar();
  play();
  print_truth();
  getchar();
}
