// The same device as one of CUDA, with NVRTC. Most of their functions are HIP's under another name.
#include "device.h"

using namespace stand_in;

namespace {

int driver_version = 13000, capability = 90;

// A context is the address of its device's entry here.
int references[DEVICES];

struct KernelNode {
    hipFunction_t function;
    unsigned groups[3], lanes[3], dynamic_bytes;
    void **arguments, **extra;
};

}  // namespace

// Defines a function that jumps to another, whatever its arguments.
#define ALIAS(cuda, hip) asm(".globl " #cuda "\n.type " #cuda ", %function\n" #cuda ":\n" JUMP " " #hip);
#ifdef __aarch64__
#define JUMP "b"
#else
#define JUMP "jmp"
#endif

asm(".text");
ALIAS(cuDeviceGetCount, hipGetDeviceCount)
ALIAS(cuDeviceGetName, hipDeviceGetName)
ALIAS(cuCtxSynchronize, hipDeviceSynchronize)
ALIAS(cuMemAlloc_v2, hipMalloc)
ALIAS(cuMemFree_v2, hipFree)
ALIAS(cuMemHostAlloc, hipHostMalloc)
ALIAS(cuMemFreeHost, hipHostFree)
ALIAS(cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync)
ALIAS(cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync)
ALIAS(cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync)
ALIAS(cuMemsetD8Async, hipMemsetD8Async)
ALIAS(cuStreamCreate, hipStreamCreateWithFlags)
ALIAS(cuStreamSynchronize, hipStreamSynchronize)
ALIAS(cuStreamDestroy_v2, hipStreamDestroy)
ALIAS(cuEventCreate, hipEventCreateWithFlags)
ALIAS(cuEventRecord, hipEventRecord)
ALIAS(cuEventQuery, hipEventQuery)
ALIAS(cuEventSynchronize, hipEventSynchronize)
ALIAS(cuEventElapsedTime, hipEventElapsedTime)
ALIAS(cuEventDestroy_v2, hipEventDestroy)
ALIAS(cuModuleLoadData, hipModuleLoadData)
ALIAS(cuModuleGetFunction, hipModuleGetFunction)
ALIAS(cuModuleUnload, hipModuleUnload)
ALIAS(cuLaunchKernel, hipModuleLaunchKernel)
ALIAS(cuStreamIsCapturing, hipStreamIsCapturing)
ALIAS(nvrtcVersion, hiprtcVersion)
ALIAS(nvrtcCreateProgram, hiprtcCreateProgram)
ALIAS(nvrtcCompileProgram, hiprtcCompileProgram)
ALIAS(nvrtcGetProgramLogSize, hiprtcGetProgramLogSize)
ALIAS(nvrtcGetProgramLog, hiprtcGetProgramLog)
ALIAS(nvrtcGetCUBINSize, hiprtcGetCodeSize)
ALIAS(nvrtcGetCUBIN, hiprtcGetCode)
ALIAS(nvrtcDestroyProgram, hiprtcDestroyProgram)
ALIAS(nvrtcGetErrorString, hiprtcGetErrorString)

extern "C" {

// As 12040 for 12.4, and 75 for 7.5.
void stand_in_set_driver(int64_t version) { driver_version = version; }
void stand_in_set_capability(int64_t own) { capability = own; }

int cuInit(unsigned) { return 0; }

int cuDriverGetVersion(int* version) {
    *version = driver_version;
    return 0;
}

int cuGetErrorString(int error, const char** text) {
    *text = hipGetErrorString(hipError_t(error));
    return 0;
}

int cuDeviceGet(int* device, int ordinal) {
    *device = ordinal;
    return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int) {
    *value = attribute == 75 ? capability / 10 : attribute == 76 ? capability % 10 : 0;
    return 0;
}

int cuDevicePrimaryCtxRetain(int** context, int device) {
    ENTER(hipErrorOutOfMemory);
    ++*(*context = &references[device]);
    count_object(1);
    return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    std::lock_guard<std::mutex> entered(lock);
    require(references[device]-- > 0, "a context was released that is not retained");
    count_object(-1, false);
    return 0;
}

int cuCtxGetCurrent(int** context) {
    *context = current < 0 ? nullptr : &references[current];
    return 0;
}

int cuCtxSetCurrent(int* context) {
    current = context ? context - references : -1;
    return 0;
}

// A graph is a stream whose work never runs, and its nodes are counted.
int cuGraphCreate(hipStream_t* graph, unsigned) { return hipStreamCreateWithFlags(graph, 0); }

int cuGraphAddKernelNode_v2(size_t* node, hipStream_t graph, const size_t* before, size_t count, const KernelNode* own) {
    require(count ? *before == graph->queue.size() : graph->queue.empty(), "a node does not follow the last");
    *node = graph->queue.size() + 1;
    return hipModuleLaunchKernel(own->function, own->groups[0], own->groups[1], own->groups[2], own->lanes[0], own->lanes[1],
                                 own->lanes[2], own->dynamic_bytes, graph, own->arguments, own->extra);
}

int cuGraphDestroy(hipStream_t graph) {
    graph->queue.clear();
    return hipStreamDestroy(graph);
}

int cuGraphInstantiateWithFlags(hipStream_t* made, hipStream_t graph, unsigned long long) {
    ENTER(hipErrorOutOfMemory);
    *made = new ihipStream_t(*graph);
    count_object(1);
    return 0;
}

int cuGraphLaunch(hipStream_t graph, hipStream_t stream) {
    ENTER(hipErrorUnknown);
    for (auto& work : graph->queue) enqueue(stream, work);
    return 0;
}

int cuGraphExecDestroy(hipStream_t graph) {
    std::lock_guard<std::mutex> entered(lock);
    delete graph;
    count_object(-1, false);
    return 0;
}

int nvrtcGetNumSupportedArchs(int* count) {
    *count = 2;
    return 0;
}

int nvrtcGetSupportedArchs(int* architectures) {
    architectures[0] = 75, architectures[1] = 90;
    return 0;
}

}  // extern "C"
