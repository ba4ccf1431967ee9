// The HIP runtime, and the functions through which tests steer and watch the stand-in.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <vector>

#include "device.h"

namespace {

// Addresses are never used twice, and lie where no host memory can.
uintptr_t next_address = uintptr_t(1) << 60;
struct alignas(256) Line {
    char bytes[256];
};
struct Allocation {
    size_t size;
    std::vector<Line> lines;
};
std::map<uintptr_t, Allocation> allocations;
std::set<hipStream_t> streams;
int64_t objects, bytes_live, bytes_peak, capacity = INT64_MAX;
int64_t calls, waits, failing_call = -1, failing_wait = -1;

}  // namespace

std::mutex stand_in::lock;
thread_local int stand_in::current;

bool stand_in::fails() { return calls++ == failing_call; }

bool stand_in::corrupts(const char* routine) {
    const char* named = std::getenv("MANYMAT_STAND_IN_CORRUPTS");
    return named && !std::strcmp(named, routine);
}

const char* stand_in::architecture() {
    const char* named = std::getenv("MANYMAT_STAND_IN_ARCHITECTURE");
    return named ? named : "gfx1030";
}

void stand_in::require(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "ROCm stand-in: %s\n", what);
    std::abort();
}

void stand_in::enqueue(hipStream_t stream, std::function<void()> work) {
    require(streams.count(stream), "work went to the null stream, or to a destroyed one");
    require(stream->device == current, "work went to a stream of a device that is not current");
    stream->queue.push_back(std::move(work));
}

bool stand_in::wait(hipStream_t stream, const std::function<bool()>& is_done) {
    require(streams.count(stream), "a wait for the null stream, or for a destroyed one");
    if (waits++ == failing_wait) {
        stream->queue.clear();
        return false;
    }
    for (; !stream->queue.empty() && !is_done(); stream->queue.pop_front()) stream->queue.front()();
    return true;
}

bool stand_in::wait_for_device() {
    return std::all_of(streams.begin(), streams.end(), [](hipStream_t stream) {
        return stream->device != current || wait(stream, [] { return false; });
    });
}

void stand_in::count_object(int change, bool needs_idle) {
    objects += change;
    for (hipStream_t stream : streams) {
        require(change > 0 || !needs_idle || stream->queue.empty(), "something was destroyed with work in flight");
    }
}

void* stand_in::resolve(const void* address, size_t bytes) {
    if (!bytes) return nullptr;
    auto at = reinterpret_cast<uintptr_t>(address);
    auto after = allocations.upper_bound(at);
    require(after != allocations.begin(), "a device address is in no allocation");
    auto& [start, memory] = *--after;
    require(at - start + bytes <= memory.size, "an access passes the end of a live allocation");
    return memory.lines.data()->bytes + (at - start);
}

using namespace stand_in;

extern "C" {

// Makes one call other than a wait fail, after `skip` more have not. -1 takes that back.
void stand_in_fail_call(int64_t skip) {
    std::lock_guard<std::mutex> entered(lock);
    failing_call = calls + skip;
}

// The same for a wait.
void stand_in_fail_wait(int64_t skip) {
    std::lock_guard<std::mutex> entered(lock);
    failing_wait = waits + skip;
}

void stand_in_set_capacity(int64_t bytes) {
    std::lock_guard<std::mutex> entered(lock);
    capacity = bytes;
}

// Writes the calls and the waits so far, the things that are alive, and the most bytes ever in use.
void stand_in_counts(int64_t* counts) {
    std::lock_guard<std::mutex> entered(lock);
    counts[0] = calls;
    counts[1] = waits;
    counts[2] = objects + streams.size();
    counts[3] = bytes_peak;
}

hipError_t hipGetDeviceCount(int* count) {
    ENTER(hipErrorUnknown);
    *count = DEVICES;
    return hipSuccess;
}

hipError_t hipSetDevice(int device) {
    ENTER(hipErrorUnknown);
    if (device < 0 || device >= DEVICES) return hipErrorInvalidDevice;
    current = device;
    return hipSuccess;
}

hipError_t hipDeviceGetName(char* name, int len, hipDevice_t device) {
    ENTER(hipErrorUnknown);
    std::snprintf(name, len, device ? "second stand-in" : "ROCm stand-in");
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
    ENTER(hipErrorUnknown);
    *properties = {};
    std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s:xnack-", architecture());
    return hipSuccess;
}

hipError_t hipRuntimeGetVersion(int* version) {
    ENTER(hipErrorUnknown);
    *version = HIP_VERSION;
    return hipSuccess;
}

const char* hipGetErrorString(hipError_t error) {
    return error == hipErrorOutOfMemory ? "out of memory" : "an injected failure";
}

hipError_t hipGetLastError() { return hipSuccess; }

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned int) {
    ENTER(hipErrorUnknown);
    streams.insert(*stream = new ihipStream_t{current, {}});
    return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    std::lock_guard<std::mutex> entered(lock);
    return wait(stream, [] { return false; }) ? hipSuccess : hipErrorLaunchFailure;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    std::lock_guard<std::mutex> entered(lock);
    require(streams.erase(stream) && stream->queue.empty(), "a stream was destroyed twice, or with work");
    delete stream;
    return hipSuccess;
}

// New memory is NaN as a float, and -1 as a status.
hipError_t hipMalloc(void** address, size_t bytes) {
    ENTER(hipErrorOutOfMemory);
    if (int64_t(bytes) > capacity - bytes_live) return hipErrorOutOfMemory;
    std::vector<Line> lines(bytes / 256 + 1);
    std::memset(lines.data(), 0xff, bytes);
    allocations[next_address] = {bytes, std::move(lines)};
    *address = reinterpret_cast<void*>(next_address);
    next_address += (bytes / 256 + 2) * 256;
    bytes_peak = std::max(bytes_peak, bytes_live += bytes);
    count_object(1);
    return hipSuccess;
}

hipError_t hipFree(void* address) {
    std::lock_guard<std::mutex> entered(lock);
    auto found = allocations.find(reinterpret_cast<uintptr_t>(address));
    require(found != allocations.end(), "a free of what is not allocated");
    bytes_live -= found->second.size;
    allocations.erase(found);
    count_object(-1);
    return hipSuccess;
}

hipError_t hipMemsetAsync(void* address, int value, size_t bytes, hipStream_t stream) {
    ENTER(hipErrorUnknown);
    enqueue(stream, [=] { std::memset(resolve(address, bytes), value, bytes); });
    return hipSuccess;
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
    ENTER(hipErrorUnknown);
    enqueue(stream, [=] {
        void* target = kind == hipMemcpyDeviceToHost ? to : resolve(to, bytes);
        std::memcpy(target, kind == hipMemcpyHostToDevice ? from : resolve(from, bytes), bytes);
    });
    return hipSuccess;
}

}  // extern "C"
