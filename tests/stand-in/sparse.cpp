// rocSPARSE. Rows are summed serially, which is the least accurate order.
#include <rocsparse/rocsparse.h>

#include "device.h"

struct _rocsparse_handle {
    hipStream_t stream = nullptr;
};

struct _rocsparse_mat_descr {};

using namespace stand_in;

namespace {

template <typename T>
rocsparse_status create(T** object) {
    ENTER(rocsparse_status_memory_error);
    *object = new T;
    count_object(1);
    return rocsparse_status_success;
}

template <typename T>
rocsparse_status destroy(T* object) {
    std::lock_guard<std::mutex> entered(lock);
    delete object;
    count_object(-1);
    return rocsparse_status_success;
}

template <typename T>
rocsparse_status csrmm(rocsparse_handle handle, bool plain, int m, int n, int k, int entries, T alpha,
                       const T* values, const int* offsets, const int* columns, const T* b, int ldb,
                       T beta, T* c, int ldc) {
    ENTER(rocsparse_status_internal_error);
    if (!plain) return rocsparse_status_not_implemented;
    enqueue(handle->stream, [=] {
        auto starts = vector(offsets, m + 1), picked = vector(columns, entries);
        Matrix<T> weights = vector(values, entries), x(b, k, n, ldb), y(c, m, n, ldc);
        require(starts(0) == 0 && starts(m) == entries, "the offsets do not span the entries");
        for (int j = 0; j < n; j++) {
            for (int i = 0; i < m; i++) {
                T sum = 0;
                for (int at = starts(i); at < starts(i + 1); at++) {
                    require(0 <= picked(at) && picked(at) < k, "a column is out of range");
                    sum += weights(at) * x(picked(at), j);
                }
                y(i, j) = alpha * sum + (beta == 0 ? 0 : beta * y(i, j));
            }
        }
    });
    return rocsparse_status_success;
}

}  // namespace

extern "C" {

rocsparse_status rocsparse_create_handle(rocsparse_handle* handle) { return create(handle); }
rocsparse_status rocsparse_destroy_handle(rocsparse_handle handle) { return destroy(handle); }
rocsparse_status rocsparse_create_mat_descr(rocsparse_mat_descr* descriptor) { return create(descriptor); }
rocsparse_status rocsparse_destroy_mat_descr(rocsparse_mat_descr descriptor) { return destroy(descriptor); }

rocsparse_status rocsparse_set_stream(rocsparse_handle handle, hipStream_t stream) {
    ENTER(rocsparse_status_internal_error);
    handle->stream = stream;
    return rocsparse_status_success;
}

#define ROUTINES(X, T)                                                                             \
    rocsparse_status rocsparse_##X##csrmv(                                                         \
        rocsparse_handle handle, rocsparse_operation operation, int m, int n, int entries,         \
        const T* alpha, const rocsparse_mat_descr descriptor, const T* values, const int* offsets, \
        const int* columns, rocsparse_mat_info, const T* x, const T* beta, T* y) {                 \
        if (!descriptor) return rocsparse_status_invalid_pointer;                                  \
        return csrmm(handle, operation == rocsparse_operation_none, m, 1, n, entries, *alpha,      \
                     values, offsets, columns, x, n, *beta, y, m);                                 \
    }                                                                                              \
                                                                                                   \
    rocsparse_status rocsparse_##X##csrmm(                                                         \
        rocsparse_handle handle, rocsparse_operation op_a, rocsparse_operation op_b, int m, int n, \
        int k, int entries, const T* alpha, const rocsparse_mat_descr descriptor, const T* values, \
        const int* offsets, const int* columns, const T* b, int ldb, const T* beta, T* c,          \
        int ldc) {                                                                                 \
        if (!descriptor) return rocsparse_status_invalid_pointer;                                  \
        bool plain = op_a == rocsparse_operation_none && op_b == rocsparse_operation_none;         \
        return csrmm(handle, plain, m, n, k, entries, *alpha, values, offsets, columns, b, ldb,    \
                     *beta, c, ldc);                                                               \
    }

ROUTINES(s, float)
ROUTINES(d, double)

}  // extern "C"
