// What the last thread of the chain does. It goes in short steps, and tells the chain how much of each was the root.
#include "app.h"

#include <linux/genetlink.h>
#include <linux/mempolicy.h>
#include <linux/taskstats.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define PAGE 4096
#define FILE_PAGES 1024
#define HEAP_SIZE (256 << 20)
// The size of the guest's memory node 1, which only this heap uses.
#define SMALL_NODE_SIZE (12 << 20)
#define QUOTA "/sys/fs/cgroup/quota"

static struct {
  sem_t start_rivals;
  nanos deadline;
} *root;

static int file, next_page, netlink, taskstats_family;
static char *mapped_file, *heap, noise[PAGE];

static int is(const char *kind) { return IS(plan.root.kind, kind); }

static void open_file(void) {
  file = open("/data/disk/base.apk", O_RDWR | O_CREAT, 0600);
  check(file >= 0, "/data/disk");
  for (int page = lseek(file, 0, SEEK_END) / PAGE; page < FILE_PAGES; page++) write(file, noise, PAGE);
  fsync(file);
  posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
  posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
  mapped_file = mmap(NULL, FILE_PAGES * PAGE, PROT_READ, MAP_SHARED, file, 0);
  madvise(mapped_file, FILE_PAGES * PAGE, MADV_RANDOM);
}

static void allocate(int pages) {
  for (; pages > 0; pages--, heap += PAGE) memcpy(heap, noise, PAGE);
}

static char *map_on_small_node(void) {
  char *memory = mmap(NULL, HEAP_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  unsigned long nodes = 1 << 1;
  check(!syscall(SYS_mbind, memory, HEAP_SIZE, MPOL_BIND, &nodes, 64, 0), "mbind");
  return memory;
}

static void fill_small_node(void) {
  heap = map_on_small_node();
  char *ballast = map_on_small_node();
  madvise(ballast, HEAP_SIZE, MADV_DONTFORK);
  for (int at = 0; at < SMALL_NODE_SIZE; at += PAGE) memcpy(ballast + at, noise, PAGE);
}

// init_root runs before any process is forked.
void init_root(void) {
  root = shared_memory(sizeof *root);
  init_semaphores(&root->start_rivals, 1);
  for (int i = 0; i < PAGE; i++) noise[i] = lrand48();
  if (is("io") || is("page_fault")) open_file();
  if (is("reclaim")) fill_small_node();
  if (is("throttled") && !mkdir(QUOTA, 0700)) {
    write_file(QUOTA "/cgroup.type", "threaded");
    write_file(QUOTA "/cpu.max", "1000 6000");
  }
}

static void run_rival(int unused) {
  set_nice(0);
  while (!sem_wait(&root->start_rivals)) SLICE("%s", plan.root.rival.slice) {
    while (now() < root->deadline) spin();
  }
}

// prepare_root runs in each process.
void prepare_root(void) {
  if (plan.root.rival.process != this_process) return;
  for (int i = 1; i <= plan.root.rival_count; i++) start_thread(run_rival, 0, "%s%d", plan.root.rival.thread, i);
}

static struct nlattr *find_attribute(void *first, int type) {
  struct nlattr *attribute = first;
  while (attribute->nla_type != type) attribute = (void *)attribute + NLA_ALIGN(attribute->nla_len);
  return attribute;
}

// ask_kernel sends a request of generic netlink with one attribute, and returns the reply's first.
static void *ask_kernel(int family, int command, int type, const void *value, int size) {
  static struct {
    struct nlmsghdr header;
    struct genlmsghdr request;
    struct nlattr attribute;
    char value[2048];
  } message;
  message.header = (struct nlmsghdr){NLMSG_LENGTH(GENL_HDRLEN + NLA_HDRLEN + NLA_ALIGN(size)), family, NLM_F_REQUEST};
  message.request = (struct genlmsghdr){command, 1};
  message.attribute = (struct nlattr){NLA_HDRLEN + size, type};
  memcpy(message.value, value, size);
  send(netlink, &message, message.header.nlmsg_len, 0);
  check(recv(netlink, &message, sizeof message, 0) > 0 && message.header.nlmsg_type != NLMSG_ERROR, "netlink");
  return &message.attribute;
}

// reclaim_time is how long this thread has been in direct reclaim, by the kernel's delay accounting.
static nanos reclaim_time(void) {
  if (!netlink) {
    netlink = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
    void *reply = ask_kernel(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME, TASKSTATS_GENL_NAME,
                             sizeof TASKSTATS_GENL_NAME);
    taskstats_family = *(uint16_t *)(find_attribute(reply, CTRL_ATTR_FAMILY_ID) + 1);
  }
  int tid = gettid();
  void *reply = ask_kernel(taskstats_family, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_PID, &tid, sizeof tid);
  struct nlattr *stats = find_attribute(find_attribute(reply, TASKSTATS_TYPE_AGGR_PID) + 1, TASKSTATS_TYPE_STATS);
  return ((struct taskstats *)(stats + 1))->freepages_delay_total;
}

// root_clock advances only while this thread does what the root's kind says.
static nanos root_clock(void) {
  if (is("running")) return cpu_time();
  if (is("reclaim")) return reclaim_time();
  nanos on_cpu = cpu_time(); // first, since a thread over its quota is stopped as this call returns
  return now() - on_cpu;
}

static void step(void) {
  char byte;
  if (is("sleep")) sleep_until(root->deadline);
  else if (is("io")) pread(file, &byte, 1, next_page++ * PAGE);
  else if (is("page_fault")) *(volatile char *)(mapped_file + next_page++ * PAGE);
  else if (is("reclaim")) allocate(32);
  else spin();
}

static void take_steps(void) {
  nanos before = root_clock(), from = now();
  for (int i = 0; i < plan.root.rival_count; i++) sem_post(&root->start_rivals);
  if (is("runnable")) set_nice(15);
  while (from < root->deadline) {
    step();
    nanos after = root_clock(), to = now();
    credit_root(from, to, after - before);
    before = after;
    from = to;
  }
}

void be_root(void) {
  root->deadline = delay_time() + plan.root.ms * MS;
  // The other threads of the chain must get to their waits before the root takes their CPU.
  sleep_until(delay_time());
  sleep_until(now() + MS / 4);
  SLICE("%s", plan.root.slice) {
    if (is("throttled")) {
      pin_to(1 << 1); // away from the decoy, so that its CPU is idle
      write_file(QUOTA "/cgroup.threads", "%d", gettid());
    }
    take_steps();
    if (is("throttled")) write_file("/sys/fs/cgroup/cgroup.threads", "%d", gettid());
    pin_to(~0);
    set_nice(FOREGROUND_NICE);
  }
}
