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

void GOACC_parallel_keyed(int flags, kernel *code, size_t count, void **addresses, size_t *sizes, unsigned short *kinds, ...) {
  register_kernel(code);
  __typeof__(GOACC_parallel_keyed) *launch = dlsym(RTLD_NEXT, __func__);
  launch(flags, code, count, addresses, sizes, kinds, 0);
}

void GOMP_target_ext(int device, kernel *code, size_t count, void **addresses, size_t *sizes, unsigned short *kinds,
                     unsigned flags, void **depend, void **arguments) {
  register_kernel(code);
  __typeof__(GOMP_target_ext) *launch = dlsym(RTLD_NEXT, __func__);
  launch(device, code, count, addresses, sizes, kinds, flags, depend, arguments);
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
