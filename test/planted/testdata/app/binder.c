// Calls through the kernel's binder driver. Each process has one object, which it gives to the service manager.
#include "app.h"

#include <linux/android/binder.h>
#include <sys/ioctl.h>

struct parcel {
  struct flat_binder_object object; // absent if its type is 0
  int argument;
};

static int driver;
static uint32_t handles[MAX_PROCESSES];

// Commands wait here for the thread's next read. As in libbinder, one system call sends a call and awaits its reply.
static __thread char commands[512];
static __thread size_t command_size;

static void queue(uint32_t command, const void *payload) {
  memcpy(commands + command_size, &command, sizeof command);
  memcpy(commands + command_size + sizeof command, payload, _IOC_SIZE(command));
  command_size += sizeof command + _IOC_SIZE(command);
}

static size_t talk(char *returns, size_t capacity) {
  struct binder_write_read io = {
      .write_size = command_size, .write_buffer = (uintptr_t)commands,
      .read_size = capacity, .read_buffer = (uintptr_t)returns};
  check(!ioctl(driver, BINDER_WRITE_READ, &io), "BINDER_WRITE_READ");
  command_size = 0;
  return io.read_consumed;
}

static void queue_transaction(uint32_t command, uint32_t handle, enum call code, int flags, struct parcel *parcel) {
  static const binder_size_t object_offset = 0;
  queue(command, &(struct binder_transaction_data){
      .target.handle = handle, .code = code, .flags = flags,
      .data_size = sizeof *parcel, .offsets_size = parcel->object.hdr.type ? sizeof object_offset : 0,
      .data.ptr = {(uintptr_t)parcel, (uintptr_t)&object_offset}});
}

// unpack copies a parcel and frees its buffer. A handle would go with the buffer, so it is acquired first.
static struct parcel unpack(struct binder_transaction_data *transaction) {
  struct parcel parcel = *(struct parcel *)transaction->data.ptr.buffer;
  if (parcel.object.hdr.type) queue(BC_ACQUIRE, &parcel.object.handle);
  queue(BC_FREE_BUFFER, &transaction->data.ptr.buffer);
  return parcel;
}

static struct parcel read_until(uint32_t last);

static void serve(struct binder_transaction_data transaction) {
  struct parcel request = unpack(&transaction), reply = {0};
  enum call code = transaction.code;
  if (code == ADD_SERVICE) {
    handles[request.argument] = request.object.handle;
  } else if (code == GET_SERVICE) {
    reply.object = (struct flat_binder_object){.hdr.type = BINDER_TYPE_HANDLE, .handle = handles[request.argument]};
  } else if (code < ATTACH) {
    serve_chain(code, request.argument);
  } else {
    serve_android(code);
  }
  if (transaction.flags & TF_ONE_WAY) return;
  queue_transaction(BC_REPLY, 0, 0, 0, &reply);
  read_until(BR_TRANSACTION_COMPLETE);
}

// read_until serves the calls that come to this thread, until the driver returns last.
static struct parcel read_until(uint32_t last) {
  // One read may bring what both a nested call and the call around it wait for.
  static __thread char returns[256];
  static __thread size_t at, size;
  for (;;) {
    if (at == size) {
      size = talk(returns, sizeof returns);
      at = 0;
    }
    uint32_t returned = *(uint32_t *)(returns + at);
    void *payload = returns + at + sizeof returned;
    at += sizeof returned + _IOC_SIZE(returned);
    check(returned != BR_FAILED_REPLY && returned != BR_DEAD_REPLY, "a binder call failed");
    if (returned == BR_INCREFS) queue(BC_INCREFS_DONE, payload);
    if (returned == BR_ACQUIRE) queue(BC_ACQUIRE_DONE, payload);
    if (returned == BR_TRANSACTION) serve(*(struct binder_transaction_data *)payload);
    if (returned == last) return last == BR_REPLY ? unpack(payload) : (struct parcel){0};
  }
}

static struct parcel transact(uint32_t handle, enum call code, int flags, struct parcel parcel) {
  queue_transaction(BC_TRANSACTION, handle, code, flags, &parcel);
  struct parcel reply = read_until(flags & TF_ONE_WAY ? BR_TRANSACTION_COMPLETE : BR_REPLY);
  talk(NULL, 0);
  return reply;
}

static void look_up(int process) {
  if (handles[process]) return;
  handles[process] = transact(0, GET_SERVICE, 0, (struct parcel){.argument = process}).object.handle;
}

void call(int process, enum call code, int argument) {
  look_up(process);
  transact(handles[process], code, 0, (struct parcel){.argument = argument});
}

void call_one_way(int process, enum call code) {
  look_up(process);
  transact(handles[process], code, TF_ONE_WAY, (struct parcel){0});
}

static void join_pool(int unused) {
  queue(BC_ENTER_LOOPER, "");
  read_until(BR_ERROR);
}

void start_binder(void) {
  driver = open("/dev/binder", O_RDWR);
  check(mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE, driver, 0) != MAP_FAILED, "/dev/binder");
  if (this_process == SERVICE_MANAGER) {
    // The last run's manager may not be gone yet.
    while (ioctl(driver, BINDER_SET_CONTEXT_MGR, 0)) sleep_until(now() + 10 * MS);
  } else {
    struct flat_binder_object self = {.hdr.type = BINDER_TYPE_BINDER, .binder = 1};
    transact(0, ADD_SERVICE, 0, (struct parcel){self, this_process});
  }
  for (int i = 1; i <= BINDER_THREADS; i++) start_thread(join_pool, 0, "binder:%d_%d", getpid(), i);
}
