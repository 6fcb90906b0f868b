/* A device with memory of its own, for programs built with -fopenacc or OpenMP's target directives.
 *
 * With no GPU, libgomp runs kernels on the host's memory, where a missing or stale copy does no harm. Preloaded
 * under the soname of libgomp's plugin for NVIDIA GPUs, this library is a device instead: libgomp's own rules map
 * the data, each mapping is a buffer that starts and ends poisoned, and the host's version of a kernel runs on those.
 *
 * At exit it writes its counts to the file that DEVICE_COUNTS names. The interface is that of libgomp 12. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, NVPTX = 5, OPENMP = 1 << 2, OPENACC = 1 << 3 };
enum { MAP_TO = 1, MAP_POINTER = 4, MAP_ALWAYS_POINTER = 0x1d, MAP_ATTACH = 0x50 };
enum { SPECIAL_KINDS = 0x1c }; /* the bits of a mapping that is no plain array: a pointer, a descriptor or a value */
enum { POISON = 0xff }; /* NaN, -1, and no valid address */

typedef void kernel(void *);
struct range { uintptr_t start, end; };

static size_t launches, bytes_moved;

__attribute__((destructor)) static void write_counts(void) {
  const char *name = getenv("DEVICE_COUNTS");
  FILE *file = name ? fopen(name, "w") : NULL;
  if (file) {
    fprintf(file, "%zu %zu\n", launches, bytes_moved);
    fclose(file);
  }
}

/* The program has no code for a device, so each kernel is registered as an image of its own when it first runs. */
static void register_kernel(kernel *code) {
  static struct image { kernel *code; void *table[4]; struct image *next; } *images;
  for (struct image *known = images; known; known = known->next)
    if (known->code == code) return;
  struct image *image = malloc(sizeof *image);
  *image = (struct image){code, {&image->code, &image->code + 1}, images};
  images = image;
  void (*add)(unsigned, void *, int, void *) = dlsym(RTLD_NEXT, "GOMP_offload_register_ver");
  add(VERSION << 16, image->table, NVPTX, &image->code);
}

/* The standards allow empty arrays, but libgomp stops at two of them. So each is left out, and its pointers keep their values. */
static void hide_empty(size_t count, void **addresses, size_t *sizes, unsigned short *kinds) {
  bool empty = false;
  for (size_t n = 0; n < count; n++) {
    unsigned char kind = kinds[n];
    if ((kind & SPECIAL_KINDS) == 0) {
      empty = sizes[n] == 0;
      if (empty) addresses[n] = NULL;
    } else if (empty && (kind == MAP_POINTER || kind == MAP_ALWAYS_POINTER || kind == MAP_ATTACH)) {
      addresses[n] = kind == MAP_ATTACH ? NULL : addresses[n];
      kinds[n] ^= kind ^ MAP_TO;
      sizes[n] = sizeof(void *);
    }
  }
}

#define MAPS size_t count, void **addresses, size_t *sizes, unsigned short *kinds

/* Declares libgomp's own version of the function as next. The program's tables may be constant, so it gets copies. */
#define PREPARE(function)                                  \
  __typeof__(function) *next = dlsym(RTLD_NEXT, __func__); \
  size_t own_sizes[count + 1];                             \
  unsigned short own_kinds[count + 1];                     \
  sizes = memcpy(own_sizes, sizes, count * sizeof *sizes); \
  kinds = memcpy(own_kinds, kinds, count * sizeof *kinds); \
  hide_empty(count, addresses, sizes, kinds)

void GOACC_data_start(int flags, MAPS) {
  PREPARE(GOACC_data_start);
  next(flags, count, addresses, sizes, kinds);
}

void GOACC_update(int flags, MAPS, int queue, int waits, ...) {
  PREPARE(GOACC_update);
  next(flags, count, addresses, sizes, kinds, queue, waits);
}

void GOACC_parallel_keyed(int flags, kernel *code, MAPS, ...) {
  PREPARE(GOACC_parallel_keyed);
  register_kernel(code);
  next(flags, code, count, addresses, sizes, kinds, 0);
}

void GOMP_target_data_ext(int device, MAPS) {
  PREPARE(GOMP_target_data_ext);
  next(device, count, addresses, sizes, kinds);
}

void GOMP_target_ext(int device, kernel *code, MAPS, unsigned flags, void **depend, void **arguments) {
  PREPARE(GOMP_target_ext);
  register_kernel(code);
  next(device, code, count, addresses, sizes, kinds, flags, depend, arguments);
}

/* The rest is the plugin. No function needs the arguments that it leaves unnamed. */
unsigned GOMP_OFFLOAD_version(void) { return VERSION; }
const char *GOMP_OFFLOAD_get_name(void) { return "nvptx"; }
unsigned GOMP_OFFLOAD_get_caps(void) { return OPENMP | OPENACC; }
int GOMP_OFFLOAD_get_type(void) { return NVPTX; }
int GOMP_OFFLOAD_get_num_devices(void) { return 1; }

int GOMP_OFFLOAD_load_image(int, unsigned, kernel **image, struct range **table) {
  *table = malloc(sizeof **table);
  **table = (struct range){(uintptr_t)*image, (uintptr_t)*image + 1};
  return 1;
}

void *GOMP_OFFLOAD_alloc(int, size_t bytes) { return memset(malloc(bytes), POISON, bytes); }

bool GOMP_OFFLOAD_free(int, void *buffer) {
  static void *(*volatile fill)(void *, int, size_t) = memset; /* a plain memset before free would be dropped */
  free(fill(buffer, POISON, malloc_usable_size(buffer)));
  return true;
}

static bool copy(int, void *to, const void *from, size_t bytes) {
  bytes_moved += bytes;
  memcpy(to, from, bytes);
  return true;
}

void GOMP_OFFLOAD_run(int, kernel *code, void *addresses) {
  launches++;
  code(addresses);
}

void GOMP_OFFLOAD_openacc_exec(kernel *code, size_t, void **, void **addresses) { GOMP_OFFLOAD_run(0, code, addresses); }

static bool succeed(void) { return true; }
static void *nothing(void) { return NULL; }
static void unsupported(void) { abort(); }

#define ENTRY(name, target) __typeof__(target) GOMP_OFFLOAD_##name __attribute__((alias(#target)))
ENTRY(host2dev, copy);
ENTRY(dev2host, copy);
ENTRY(dev2dev, copy);
ENTRY(init_device, succeed);
ENTRY(fini_device, succeed);
ENTRY(unload_image, succeed);
ENTRY(openacc_create_thread_data, nothing);
ENTRY(openacc_destroy_thread_data, nothing);
ENTRY(openacc_get_property, unsupported);
ENTRY(openacc_async_construct, unsupported);
ENTRY(openacc_async_destruct, unsupported);
ENTRY(openacc_async_test, unsupported);
ENTRY(openacc_async_synchronize, unsupported);
ENTRY(openacc_async_serialize, unsupported);
ENTRY(openacc_async_queue_callback, unsupported);
ENTRY(openacc_async_exec, unsupported);
ENTRY(openacc_async_dev2host, unsupported);
ENTRY(openacc_async_host2dev, unsupported);
