// hiprtc, which here has g++ compile a kernel for the CPU. It rounds as the race checker does, and traps on
// whatever C++ leaves undefined.
#include <hip/hiprtc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string>

#include "device.h"

struct _hiprtcProgram {
    std::string source, log, code;
};

namespace {

// What the real compilers declare by themselves.
const char* const BUILT_INS = R"(
#define __device__
#define __forceinline__ inline
#define __global__
#define __shared__ static
#define __launch_bounds__(lanes)
#define UNARY(name) extern "C" float name##f(float); extern "C" double name(double);
#define BINARY(name) extern "C" float name##f(float, float); extern "C" double name(double, double);
UNARY(fabs) UNARY(floor) UNARY(sqrt) UNARY(log) UNARY(log2) BINARY(fmin) BINARY(fmax) BINARY(fmod)
extern "C" float fmaf(float, float, float);
extern "C" double fma(double, double, double);
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
template <class To, class From> To cast(From x) { To y; __builtin_memcpy(&y, &x, sizeof y); return y; }
#define __float_as_uint cast<unsigned, float>
#define __uint_as_float cast<float, unsigned>
#define __double_as_longlong cast<long long, double>
#define __longlong_as_double cast<double, long long>
#define __popc __builtin_popcount
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline unsigned __brev(unsigned x) { unsigned y = 0; for (int i = 0; i < 32; i++) y = y << 1 | (x >> i & 1); return y; }
#define ATOMIC(name, value) template <class T> T atomic##name(T* at, T x) { T old = *at; *at = value; return old; }
ATOMIC(Add, 0u + old + x) ATOMIC(Sub, 0u + old - x) ATOMIC(And, old & x) ATOMIC(Or, old | x) ATOMIC(Xor, old ^ x)
ATOMIC(Min, x < old ? x : old) ATOMIC(Max, x > old ? x : old) ATOMIC(Exch, x)
static struct { unsigned x; } threadIdx, blockIdx, gridDim;
extern "C" { void (*stand_in_barrier)(); }
inline void __syncthreads() { auto own = threadIdx; stand_in_barrier(); threadIdx = own; }
)";

// What the runtime launches KERNEL through.
const char* const ENTRY = R"(
template <class T> T argument(void* place) { T value; __builtin_memcpy(&value, place, sizeof value); return value; }
struct Call { template <class... A> Call(void (*kernel)(A...), A... values) { kernel(values...); } };
template <class... A> void call(void (*kernel)(A...), void** places) { Call{kernel, argument<A>(*places++)...}; }
struct Sizes { decltype(sizeof 0) each[17]; };
template <class... A> Sizes sizes(void (*)(A...)) { return {{sizeof(A)...}}; }
extern "C" { Sizes stand_in_sizes = sizes(KERNEL); }
extern "C" void stand_in_lane(void** places, unsigned lane, unsigned group, unsigned groups) {
    threadIdx.x = lane, blockIdx.x = group, gridDim.x = groups;
    call(KERNEL, places);
}
)";

// A file in memory, which a child process can open.
struct File {
    int number = memfd_create("compiler", MFD_CLOEXEC);
    std::string path = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(number);

    ~File() { close(number); }

    std::string read() const {
        std::string text(lseek(number, 0, SEEK_END), 0);
        stand_in::require(pread(number, text.data(), text.size(), 0) == ssize_t(text.size()), "cannot read a file");
        return text;
    }
};

}  // namespace

extern "C" {

hiprtcResult hiprtcVersion(int* major, int* minor) {
    *major = 13, *minor = 0;
    return HIPRTC_SUCCESS;
}

const char* hiprtcGetErrorString(hiprtcResult) { return "the stand-in's compiler failed"; }

hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source, const char* name, int, const char**,
                                 const char**) {
    ENTER(HIPRTC_ERROR_PROGRAM_CREATION_FAILURE);
    *program = new _hiprtcProgram{BUILT_INS + (source + ("#define KERNEL " + std::string(name))) + ENTRY, {}, {}};
    stand_in::count_object(1);
    return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int, const char**) {
    {
        ENTER(HIPRTC_ERROR_COMPILATION);
    }
    File source, log, code;
    ssize_t bytes = program->source.size();
    stand_in::require(write(source.number, program->source.data(), bytes) == bytes, "cannot write a file");
    std::string command =
        "g++ -std=c++17 -w -pipe -shared -fPIC -fno-gnu-unique -Wl,-Bsymbolic -nostdlib -ffp-contract=off "
        "-fsanitize=alignment,bounds,shift,integer-divide-by-zero,signed-integer-overflow,float-cast-overflow "
        "-fsanitize-undefined-trap-on-error -xc++ " + source.path + " -lm -lc -o " + code.path + " 2>" + log.path;
    int status = std::system(command.c_str());
    program->log = log.read(), program->code = code.read();
    return status ? HIPRTC_ERROR_COMPILATION : HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t* bytes) {
    *bytes = program->log.size() + 1;
    return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char* log) {
    std::strcpy(log, program->log.c_str());
    return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t* bytes) {
    *bytes = program->code.size();
    return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCode(hiprtcProgram program, char* code) {
    program->code.copy(code, program->code.size());
    return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) {
    std::lock_guard<std::mutex> entered(stand_in::lock);
    delete *program;
    stand_in::count_object(-1, false);
    return HIPRTC_SUCCESS;
}

}  // extern "C"
