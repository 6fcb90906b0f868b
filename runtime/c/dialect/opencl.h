#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif
#define HEDDLE_KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1)))
#define HEDDLE_FUNCTION static inline
#define HEDDLE_GLOBAL __global
#define HEDDLE_LOCAL __local
#define HEDDLE_SHARED __local
#define HEDDLE_GROUP get_group_id(0)
#define HEDDLE_THREAD get_local_id(0)
#define HEDDLE_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define HEDDLE_ATOMIC_4(name, Name, address, x) atomic_##name((__global unsigned *)(address), x)
#define HEDDLE_ATOMIC_8(name, Name, address, x) atom_##name((__global unsigned long *)(address), x)
#define HEDDLE_POPCOUNT(x) (int)popcount((unsigned long)(x))
#define HEDDLE_CLZ(x) (int)clz((unsigned long)(x))
#define HEDDLE_INFINITY INFINITY
