/* A libcuda.so.1 that computes nothing, so every logit is 0. Its device memory is the host's, so that sanitizers see
 * each copy and each kernel argument. It aborts on what a host must never ask. */
#undef NDEBUG
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* How many parameters a launch reads, as a real driver would for a kernel that declares more than its plan gives. */
#ifndef DECLARED_PARAMETERS
#define DECLARED_PARAMETERS 8
#endif

enum { MEMORY_BYTES = 1 << 28, OUT_OF_MEMORY = 2, LOWEST_POINTER = 1 << 16 };

#define GIVES(name, value) \
  static int name(int* out) { return *out = value, 0; }
GIVES(zero, 0)
GIVES(one, 1)
GIVES(version, 12060)

static int succeed(void) { return 0; }
static int handle(void** out) { return *out = out, 0; }
static int name(char* out) { return strcpy(out, "Idle GPU"), 0; }
static int attribute(int* out, int which) {
  return *out = which == 75 ? 8 : which == 76 ? 7 : which == 97 ? 163 << 10 : 0, 0;
}
static int allocate(void** out, size_t bytes) {
  return bytes <= MEMORY_BYTES && (*out = calloc(bytes, 1)) ? 0 : OUT_OF_MEMORY;
}
static int release(void* memory) { return free(memory), 0; }
static int copy(void* target, const void* source, size_t bytes) { return memcpy(target, source, bytes), 0; }

static int launch(void* function, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned rows, unsigned layers,
                  unsigned shared, void* stream, void** parameters) {
  assert(function && stream && x && x <= INT32_MAX && y && y <= 65535 && z && z <= 65535);
  assert(threads && threads * rows * layers <= 1024 && shared <= 163 << 10);
  for (int index = 0; index < DECLARED_PARAMETERS; ++index) {
    const uintptr_t value = *(uintptr_t*)parameters[index];
    if (value < LOWEST_POINTER) continue;
    assert(value % 16 == 0);
    *(volatile char*)value = 0;
  }
  return 0;
}

typedef struct {
  void* function;
  unsigned grid[3], block[3], shared;
  void** parameters;
} KernelNode;

static int add_kernel(void** out, void* graph, void* dependencies, size_t count, const KernelNode* node) {
  (void)dependencies, (void)count, handle(out);
  return launch(node->function, node->grid[0], node->grid[1], node->grid[2], node->block[0], node->block[1],
                node->block[2], node->shared, graph, node->parameters);
}

typedef void (*Function)(void);
#define ENTRY(name, function) \
  { name, (Function)function }

static const struct {
  const char* name;
  Function function;
} entries[] = {
    ENTRY("cuDriverGetVersion", version),
    ENTRY("cuDeviceGetCount", one),
    ENTRY("cuDeviceGet", zero),
    ENTRY("cuDeviceGetName", name),
    ENTRY("cuDeviceGetAttribute", attribute),
    ENTRY("cuStreamCreate", handle),
    ENTRY("cuDevicePrimaryCtxRetain", handle),
    ENTRY("cuModuleGetFunction", handle),
    ENTRY("cuGraphInstantiateWithFlags", handle),
    ENTRY("cuMemAlloc", allocate),
    ENTRY("cuMemHostAlloc", allocate),
    ENTRY("cuMemFree", release),
    ENTRY("cuMemFreeHost", release),
    ENTRY("cuMemcpyHtoDAsync", copy),
    ENTRY("cuMemcpyDtoHAsync", copy),
    ENTRY("cuMemcpyDtoDAsync", copy),
    ENTRY("cuLaunchKernel", launch),
    ENTRY("cuGraphCreate", handle),
    ENTRY("cuGraphAddKernelNode", add_kernel),
};

int cuGetProcAddress_v2(const char* wanted, Function* out) {
  *out = (Function)succeed;
  for (size_t index = 0; index < sizeof entries / sizeof *entries; ++index) {
    if (!strcmp(wanted, entries[index].name)) *out = entries[index].function;
  }
  return 0;
}
