/* Enough of libcuda.so for a client to find two named cards. GPUS says how many of them to show. */
#include <stddef.h>
#include <string.h>

static const char *names[] = {"NVIDIA GeForce RTX 3080", "NVIDIA GeForce GTX 1660 SUPER"};
static const size_t memory = (size_t)6 << 30;
enum { PCI_BUS = 33, PCI_DEVICE = 34, PCI_DOMAIN = 50 };

int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { *version = 12020; return 0; }
int cuDeviceGetCount(int *count) { *count = GPUS; return 0; }
int cuDeviceGet(int *device, int number) { *device = number; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strncpy(name, names[device], size); return 0; }
int cuDeviceTotalMem(size_t *bytes, int device) { *bytes = memory; return 0; }
int cuDeviceComputeCapability(int *major, int *minor, int device) { *major = 8 - device; *minor = 5; return 0; }
int cuCtxCreate(void **context, unsigned flags, int device) { return 0; }
int cuCtxDestroy(void *context) { return 0; }
int cuMemAlloc(void *pointer, size_t bytes) { return 0; }
int cuMemFree(unsigned pointer) { return 0; }
int cuMemGetInfo(size_t *unused, size_t *total) { *unused = *total = memory; return 0; }

int cuDeviceGetAttribute(int *value, int which, int device) {
    *value = which == PCI_BUS ? 1 + 3 * device : which == PCI_DEVICE || which == PCI_DOMAIN ? 0 : 64;
    return 0;
}
