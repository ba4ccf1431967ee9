// The textbook algorithms behind the stand-in's solvers.
#pragma once

#include <cmath>
#include <type_traits>
#include <utility>

#include "device.h"

namespace stand_in {

template <typename T>
void trsm(Matrix<T> a, bool lower, rocblas_operation operation, bool unit, Matrix<T> b) {
    bool transpose = operation != rocblas_operation_none;
    int n = b.rows;
    auto row = [&](int step) { return lower != transpose ? step : n - 1 - step; };
    for (int j = 0; j < b.cols; j++) {
        for (int step = 0; step < n; step++) {
            int k = row(step);
            if (!unit) b(k, j) /= a.at(operation, k, k);
            for (int later = step + 1; later < n; later++) {
                int i = row(later);
                b(i, j) -= a.at(operation, i, k) * b(k, j);
            }
        }
    }
}

// No vendor says what a matrix holds once a pivot has failed, so here it is of no use.
template <typename T>
int potrf(Matrix<T> a) {
    for (int k = 0; k < a.rows; k++) {
        if (!(std::real(a(k, k)) > 0)) {
            a(0, 0) = -1;
            return k + 1;
        }
        a(k, k) = std::sqrt(std::real(a(k, k)));
        for (int i = k + 1; i < a.rows; i++) a(i, k) /= a(k, k);
        for (int j = k + 1; j < a.rows; j++) {
            for (int i = j; i < a.rows; i++) a(i, j) -= a(i, k) * conjugate(a(j, k));
        }
    }
    return 0;
}

template <typename T>
void swap_rows(Matrix<T> a, int i, int k) {
    require(0 <= k && k < a.rows, "a pivot is out of range");
    for (int j = 0; j < a.cols; j++) std::swap(a(i, j), a(k, j));
}

template <typename T>
int getrf(Matrix<T> a, Matrix<int> pivots) {
    auto size = [](T x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); };
    int info = 0;
    for (int k = 0; k < pivots.rows; k++) {
        int p = k;
        for (int i = k; i < a.rows; i++) p = size(a(i, k)) > size(a(p, k)) ? i : p;
        pivots(k) = p + 1;
        swap_rows(a, k, p);
        // Like cuBLAS, this takes a complex pivot for zero if its square underflows.
        T pivot = a(k, k);
        if (std::is_floating_point_v<T> ? pivot == T(0) : pivot * conjugate(pivot) == T(0)) {
            info = info ? info : k + 1;
            continue;
        }
        for (int i = k + 1; i < a.rows; i++) a(i, k) /= a(k, k);
        for (int j = k + 1; j < a.cols; j++) {
            for (int i = k + 1; i < a.rows; i++) a(i, j) -= a(i, k) * a(k, j);
        }
    }
    return info;
}

template <typename T>
void getrs(Matrix<T> a, Matrix<int> pivots, rocblas_operation operation, Matrix<T> b) {
    bool transpose = operation != rocblas_operation_none;
    for (int k = 0; k < b.rows && !transpose; k++) swap_rows(b, k, pivots(k) - 1);
    for (bool lower : {!transpose, transpose}) trsm(a, lower, operation, lower, b);
    for (int k = b.rows - 1; k >= 0 && transpose; k--) swap_rows(b, k, pivots(k) - 1);
}

}  // namespace stand_in
