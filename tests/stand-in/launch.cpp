// What the executor needs of the HIP runtime: modules, launches, pinned memory and events. A module is a
// shared library from compiler.cpp, and the lanes of a workgroup are coroutines that take turns at barriers.
#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "device.h"

using namespace stand_in;

struct ihipModule_t {
    int device, file;
    void* library;
    std::shared_ptr<bool> is_loaded;
};

struct ihipEvent_t {
    hipStream_t stream;
    // Only the work that marks it holds another reference.
    std::shared_ptr<bool> mark;
};

namespace {

std::map<const void*, size_t> pinned;

struct Workgroup {
    void (*lane)(void**, unsigned, unsigned, unsigned);
    void** arguments;
    unsigned group, groups, turn;
    bool has_ended;
    ucontext_t scheduler;
    std::vector<ucontext_t> lanes;
} running;

void barrier() { swapcontext(&running.lanes[running.turn], &running.scheduler); }

void start_lane() {
    running.lane(running.arguments, running.turn, running.group, running.groups);
    running.has_ended = true;
}

void run_groups(unsigned lanes) {
    constexpr size_t STACK = 1 << 20;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    static char* stacks = static_cast<char*>(mmap(nullptr, 1024 * STACK, PROT_READ | PROT_WRITE, flags, -1, 0));
    running.lanes.resize(lanes);
    for (running.group = 0; running.group < running.groups; running.group++) {
        for (running.turn = 0; running.turn < lanes; running.turn++) {
            ucontext_t* lane = &running.lanes[running.turn];
            getcontext(lane);
            lane->uc_stack = {stacks + running.turn * STACK, 0, STACK};
            lane->uc_link = &running.scheduler;
            makecontext(lane, start_lane, 0);
        }
        for (unsigned ended = 0; !ended;) {
            for (running.turn = 0; running.turn < lanes; running.turn++) {
                running.has_ended = false;
                swapcontext(&running.scheduler, &running.lanes[running.turn]);
                ended += running.has_ended;
            }
            require(!ended || ended == lanes, "some lanes ended while others were at a barrier");
        }
    }
}

void* resolve_pinned(void* address, size_t bytes) {
    require(pinned.count(address) && bytes <= pinned[address], "a copy passes the end of live pinned memory");
    return address;
}

}  // namespace

extern "C" {

hipError_t hipGetDevice(int* device) {
    *device = current;
    return hipSuccess;
}

hipError_t hipDeviceSynchronize() {
    std::lock_guard<std::mutex> entered(lock);
    return wait_for_device() ? hipSuccess : hipErrorLaunchFailure;
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
    ENTER(hipErrorInvalidImage);
    auto header = static_cast<const Elf64_Ehdr*>(image);
    ssize_t bytes = header->e_shoff + header->e_shnum * header->e_shentsize;
    // The file stays open, since the loader knows a library by its name.
    int file = memfd_create("kernel", MFD_CLOEXEC);
    require(write(file, image, bytes) == bytes, "cannot store a module");
    void* library = dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW);
    require(library, "cannot load a module");
    *static_cast<void (**)()>(dlsym(library, "stand_in_barrier")) = barrier;
    *module = new ihipModule_t{current, file, library, std::make_shared<bool>(true)};
    count_object(1);
    return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
    ENTER(hipErrorUnknown);
    *function = reinterpret_cast<hipFunction_t>(module);
    return dlsym(module->library, name) ? hipSuccess : hipErrorNotFound;
}

hipError_t hipModuleUnload(hipModule_t module) {
    std::lock_guard<std::mutex> entered(lock);
    *module->is_loaded = false;
    dlclose(module->library);
    close(module->file);
    delete module;
    count_object(-1, false);
    return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned groups, unsigned groups_y, unsigned groups_z,
                                 unsigned lanes, unsigned lanes_y, unsigned lanes_z, unsigned dynamic_bytes,
                                 hipStream_t stream, void** arguments, void** extra) {
    ENTER(hipErrorLaunchOutOfResources);
    ihipModule_t module = *reinterpret_cast<hipModule_t>(function);
    require(module.device == current, "a kernel of a device that is not current was launched");
    require(groups_y * groups_z * lanes_y * lanes_z == 1 && !dynamic_bytes && !extra, "a launch is not along x");
    if (!groups || !lanes || lanes > 1024) return hipErrorInvalidConfiguration;
    std::vector<std::string> values;
    for (auto size = static_cast<const size_t*>(dlsym(module.library, "stand_in_sizes")); *size; size++) {
        values.emplace_back(static_cast<char*>(arguments[values.size()]), *size);
    }
    enqueue(stream, [=] {
        require(*module.is_loaded, "a kernel was unloaded before it ran");
        std::vector<void*> addresses(values.size()), places;
        for (const std::string& value : values) {
            void*& address = addresses[places.size()];
            if (!places.empty()) std::memcpy(&address, value.data(), sizeof address);
            if (!pinned.count(address)) address = resolve(address, address != nullptr);
            places.push_back(places.empty() ? const_cast<char*>(value.data()) : static_cast<void*>(&address));
        }
        running.lane = reinterpret_cast<decltype(running.lane)>(dlsym(module.library, "stand_in_lane"));
        running.arguments = places.data();
        running.groups = groups;
        run_groups(lanes);
    });
    return hipSuccess;
}

hipError_t hipHostMalloc(void** address, size_t bytes, unsigned) {
    ENTER(hipErrorOutOfMemory);
    pinned[*address = std::malloc(bytes)] = bytes;
    count_object(1);
    return hipSuccess;
}

hipError_t hipHostFree(void* address) {
    std::lock_guard<std::mutex> entered(lock);
    require(pinned.erase(address), "a free of what is not pinned");
    std::free(address);
    count_object(-1, false);
    return hipSuccess;
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, size_t bytes, hipStream_t stream) {
    ENTER(hipErrorUnknown);
    enqueue(stream, [=] { std::memcpy(resolve(to, bytes), resolve_pinned(from, bytes), bytes); });
    return hipSuccess;
}

hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
    ENTER(hipErrorUnknown);
    enqueue(stream, [=] { std::memcpy(resolve_pinned(to, bytes), resolve(from, bytes), bytes); });
    return hipSuccess;
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
    return hipMemcpyAsync(to, from, bytes, hipMemcpyDeviceToDevice, stream);
}

hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t bytes, hipStream_t stream) {
    return hipMemsetAsync(to, value, bytes, stream);
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) {
    ENTER(hipErrorUnknown);
    *event = new ihipEvent_t{};
    count_object(1);
    return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    ENTER(hipErrorUnknown);
    *event = {stream, std::make_shared<bool>()};
    enqueue(stream, [mark = event->mark] {});
    return hipSuccess;
}

// How often it is asked depends on the clock, so it is not among the calls that can fail.
hipError_t hipEventQuery(hipEvent_t event) {
    std::lock_guard<std::mutex> entered(lock);
    return event->mark.use_count() > 1 ? hipErrorNotReady : hipSuccess;
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    std::lock_guard<std::mutex> entered(lock);
    auto is_reached = [=] { return event->mark.use_count() <= 1; };
    return is_reached() || wait(event->stream, is_reached) ? hipSuccess : hipErrorLaunchFailure;
}

hipError_t hipEventElapsedTime(float*, hipEvent_t, hipEvent_t) { return hipErrorNotSupported; }

hipError_t hipEventDestroy(hipEvent_t event) {
    std::lock_guard<std::mutex> entered(lock);
    delete event;
    count_object(-1, false);
    return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus* status) {
    ENTER(hipErrorUnknown);
    *status = hipStreamCaptureStatusNone;
    return hipSuccess;
}

}  // extern "C"
