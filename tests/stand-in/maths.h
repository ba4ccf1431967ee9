// The textbook algorithms behind the stand-in's routines.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "device.h"

namespace stand_in {

// `len` entries that lie `step` apart, as a column or a row of a matrix does.
template <typename T>
struct Line {
    T* first;
    int len, step;

    T& operator[](int i) const { return first[size_t(i) * step]; }
};

// Turns `x` into a reflector, and gives its τ. Like the vendors' batched routines, it squares entries
// as they are.
template <typename T>
T make_reflector(Line<T> x) {
    T alpha = x[0], squares = 0;
    for (int i = 1; i < x.len; i++) squares += x[i] * x[i];
    if (squares == 0) return 0;
    x[0] = -std::copysign(std::sqrt(alpha * alpha + squares), alpha);
    for (int i = 1; i < x.len; i++) x[i] /= alpha - x[0];
    return (x[0] - alpha) / x[0];
}

template <typename T>
void reflect(Line<T> v, T tau, Line<T> x) {
    if (tau == 0) return;
    T dot = x[0];
    for (int i = 1; i < v.len; i++) dot += v[i] * x[i];
    x[0] -= tau * dot;
    for (int i = 1; i < v.len; i++) x[i] -= tau * dot * v[i];
}

// Applies reflector k of `v` to the columns of `c` from `first` on.
template <typename T>
void reflect(Matrix<T> v, int k, T tau, Matrix<T> c, int first) {
    int len = c.rows - k;
    for (int j = first; j < c.cols; j++) reflect<T>({&v(k, k), len, 1}, tau, {&c(k, j), len, 1});
}

template <typename T>
void geqrf(Matrix<T> a, Matrix<T> tau) {
    for (int k = 0; k < tau.rows; k++) {
        tau(k) = make_reflector<T>({&a(k, k), a.rows - k, 1});
        reflect(a, k, tau(k), a, k + 1);
    }
}

template <typename T>
void orgqr(Matrix<T> a, Matrix<T> tau) {
    for (int j = a.cols - 1; j >= 0; j--) {
        T factor = j < tau.rows ? tau(j) : 0;
        reflect(a, j, factor, a, j + 1);
        for (int i = 0; i < a.rows; i++) {
            a(i, j) = i == j ? 1 - factor : i < j || factor == 0 ? 0 : -factor * a(i, j);
        }
    }
}

struct Convergence {
    bool converged;
    int sweeps;
    double residual;
};

// Cyclic Jacobi on the lower triangle. As in rocSOLVER, it stops once the norm off the diagonal is
// within `tolerance` of the whole, and leaves `a` as it is if that never happens.
template <typename T>
Convergence jacobi(Matrix<T> a, Matrix<T> values, bool vectors, double tolerance, int max_sweeps) {
    size_t n = a.rows;
    std::vector<double> w(n * n), v(n * n);
    for (size_t at = 0; at < n * n; at++) {
        w[at] = a(std::max(at / n, at % n), std::min(at / n, at % n));
        v[at] = at / n == at % n;
        require(std::isfinite(w[at]), "a NaN or an infinity reached an eigensolver");
    }
    auto norm = [&](bool diagonal) {
        double sum = 0;
        for (size_t at = 0; at < n * n; at++) sum += diagonal || at / n != at % n ? w[at] * w[at] : 0;
        return std::sqrt(sum);
    };
    auto rotate = [&](double* x, double* y, size_t step, double c, double s) {
        for (size_t k = 0; k < n * step; k += step) {
            double old = x[k];
            x[k] = c * old - s * y[k];
            y[k] = s * old + c * y[k];
        }
    };
    double goal = tolerance * norm(true);
    int sweeps = 0;
    for (; sweeps < max_sweeps && norm(false) > goal; sweeps++) {
        for (size_t p = 0; p < n; p++) {
            for (size_t q = p + 1; q < n; q++) {
                double off = w[p * n + q], gap = w[q * n + q] - w[p * n + p];
                if (std::abs(off) * n <= goal) continue;
                double t = 2 * off / (gap + std::copysign(std::hypot(gap, 2 * off), gap));
                double c = 1 / std::sqrt(1 + t * t), low = w[p * n + p] - t * off, high = w[q * n + q] + t * off;
                rotate(&w[p * n], &w[q * n], 1, c, t * c);
                rotate(&w[p], &w[q], n, c, t * c);
                rotate(&v[p * n], &v[q * n], 1, c, t * c);
                w[p * n + q] = w[q * n + p] = 0;
                w[p * n + p] = low;
                w[q * n + q] = high;
            }
        }
    }
    bool converged = norm(false) <= goal;
    std::vector<size_t> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](size_t i, size_t j) { return w[i * n + i] < w[j * n + j]; });
    for (size_t j = 0; j < n; j++) {
        values(j) = w[order[j] * (n + 1)];
        for (size_t i = 0; i < n && vectors && converged; i++) a(i, j) = v[order[j] * n + i];
    }
    return {converged, sweeps, norm(false)};
}

}  // namespace stand_in
