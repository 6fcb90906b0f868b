#define HEDDLE_KERNEL(threads) extern "C" __global__ __launch_bounds__(threads)
#define HEDDLE_FUNCTION static __device__ inline
#define HEDDLE_GLOBAL
#define HEDDLE_LOCAL
#define HEDDLE_SHARED __shared__
#define HEDDLE_GROUP blockIdx.x
#define HEDDLE_THREAD threadIdx.x
#define HEDDLE_BARRIER __syncthreads()
#define HEDDLE_ATOMIC_4(name, Name, address, x) atomic##Name((unsigned *)(address), x)
#define HEDDLE_ATOMIC_8(name, Name, address, x) atomic##Name((unsigned long long *)(address), (unsigned long long)(x))
#define HEDDLE_POPCOUNT(x) __popcll(x)
#define HEDDLE_CLZ(x) __clzll(x)
#define HEDDLE_INFINITY __int_as_float(0x7f800000)
