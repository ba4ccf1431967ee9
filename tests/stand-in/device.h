// A stand-in for an AMD GPU, for tests only. It is stricter than the real one:
// - Work waits in its stream until that stream is synchronised, so a missing wait reads stale bytes.
// - Device addresses mean nothing on the host, and are resolved only when the work runs.
// - Misuse, such as an access outside a live allocation, aborts the process with a message.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

#include "numbers.h"

struct ihipStream_t {
    int device;
    std::deque<std::function<void()>> queue;
};

namespace stand_in {

constexpr int DEVICES = 2;

// The calling thread's device, or -1 if CUDA has been told that it has none.
extern thread_local int current;

// Every entry point holds this.
extern std::mutex lock;

// Counts a call that can fail, and says whether a test has asked for this one to.
bool fails();

// Whether a test has asked for wrong results from a routine.
bool corrupts(const char* routine);

// The device's architecture. There are kernels for gfx1030, and a test can ask for another.
const char* architecture();

void require(bool holds, const char* what);
void enqueue(hipStream_t stream, std::function<void()> work);

// Runs a stream's work until `is_done`. It says false if a test has asked for this wait to fail, which stands
// for a device fault, and loses the work.
bool wait(hipStream_t stream, const std::function<bool()>& is_done);

// The same for all work of the current device.
bool wait_for_device();

// Counts allocations, handles and descriptors, as `stand_in_counts` reports them. Most may be destroyed only
// while no work is in flight.
void count_object(int change, bool needs_idle = true);

// The host's view of some device bytes.
void* resolve(const void* address, size_t bytes);

// A column-major matrix in device memory.
template <typename T>
struct Matrix {
    T* entries;
    int rows, cols, ld;

    template <typename Foreign>
    Matrix(const Foreign* address, int rows, int cols, int ld) : rows(rows), cols(cols), ld(ld) {
        static_assert(std::is_same_v<Native<Foreign>, T> && sizeof(Foreign) == sizeof(T));
        require(rows >= 0 && cols >= 0 && ld >= rows && ld >= 1, "a matrix has impossible sizes");
        size_t len = rows && cols ? size_t(cols - 1) * ld + rows : 0;
        entries = static_cast<T*>(resolve(address, len * sizeof(T)));
    }

    T& operator()(int i, int j = 0) const { return entries[i + size_t(j) * ld]; }

    // An entry of the matrix, of its transpose or of its adjoint.
    T at(rocblas_operation operation, int i, int j) const {
        if (operation == rocblas_operation_none) return (*this)(i, j);
        return operation == rocblas_operation_transpose ? (*this)(j, i) : conjugate((*this)(j, i));
    }
};

template <typename T>
Matrix<Native<T>> vector(const T* address, int len) {
    return {address, len, 1, len ? len : 1};
}

}  // namespace stand_in

#define ENTER(failure)                                     \
    std::lock_guard<std::mutex> entered(stand_in::lock);   \
    if (stand_in::fails()) return failure
