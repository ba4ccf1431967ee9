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
    T alpha = x[0];
    Real<T> squares = 0;
    for (int i = 1; i < x.len; i++) squares += square(x[i]);
    if (squares == 0 && std::imag(alpha) == 0) return 0;
    Real<T> beta = -std::copysign(std::sqrt(square(alpha) + squares), std::real(alpha));
    x[0] = beta;
    for (int i = 1; i < x.len; i++) x[i] /= alpha - beta;
    return (beta - alpha) / beta;
}

// Multiplies a column by I − τ·v·vᴴ.
template <typename T>
void reflect(Line<T> v, T tau, Line<T> x) {
    if (tau == T(0)) return;
    T dot = x[0];
    for (int i = 1; i < v.len; i++) dot += conjugate(v[i]) * x[i];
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
        reflect(a, k, conjugate(tau(k)), a, k + 1);
    }
}

template <typename T>
void orgqr(Matrix<T> a, Matrix<T> tau) {
    for (int j = a.cols - 1; j >= 0; j--) {
        T factor = j < tau.rows ? tau(j) : T(0);
        reflect(a, j, factor, a, j + 1);
        for (int i = 0; i < a.rows; i++) {
            a(i, j) = i == j ? T(1) - factor : i < j || factor == T(0) ? T(0) : -factor * a(i, j);
        }
    }
}

struct Convergence {
    bool converged;
    int sweeps;
    double residual;
};

// The tangent, times a phase, of the rotation that clears `off` between diagonal entries `gap` apart.
template <typename W>
W tangent(W off, double gap) {
    return 2.0 * off / (gap + std::copysign(std::hypot(gap, 2 * std::abs(off)), gap));
}

// Multiplies two columns by that rotation.
template <typename W>
void rotate(Line<W> x, Line<W> y, W t) {
    double c = 1 / std::sqrt(1 + square(t));
    W s = c * t;
    for (int i = 0; i < x.len; i++) {
        W old = x[i];
        x[i] = c * old - conjugate(s) * y[i];
        y[i] = s * old + c * y[i];
    }
}

// Cyclic Jacobi on the lower triangle. As in rocSOLVER, it stops once the norm off the diagonal is
// within `tolerance` of the whole, and leaves `a` as it is if that never happens.
template <typename T>
Convergence jacobi(Matrix<T> a, Matrix<Real<T>> values, bool vectors, double tolerance, int max_sweeps) {
    using W = Wide<T>;
    size_t n = a.rows;
    std::vector<W> w(n * n), v(n * n);
    for (size_t at = 0; at < n * n; at++) {
        size_t i = at / n, j = at % n;
        w[at] = i == j ? T(std::real(a(i, i))) : i > j ? a(i, j) : conjugate(a(j, i));
        v[at] = i == j;
        require(std::isfinite(square(w[at])), "a NaN or an infinity reached an eigensolver");
    }
    auto norm = [&](bool whole) {
        double sum = 0;
        for (size_t at = 0; at < n * n; at++) sum += whole || at / n != at % n ? square(w[at]) : 0;
        return std::sqrt(sum);
    };
    auto line = [&](W& first, size_t step) { return Line<W>{&first, int(n), int(step)}; };
    auto diagonal = [&](size_t i) { return std::real(w[i * n + i]); };
    double goal = tolerance * norm(true);
    int sweeps = 0;
    for (; sweeps < max_sweeps && norm(false) > goal; sweeps++) {
        for (size_t p = 0; p < n; p++) {
            for (size_t q = p + 1; q < n; q++) {
                W off = w[p * n + q];
                if (std::sqrt(square(off)) * n <= goal) continue;
                W t = tangent(off, diagonal(q) - diagonal(p));
                double shift = std::real(conjugate(t) * off), low = diagonal(p) - shift, high = diagonal(q) + shift;
                rotate(line(w[p * n], 1), line(w[q * n], 1), conjugate(t));
                rotate(line(w[p], n), line(w[q], n), t);
                rotate(line(v[p * n], 1), line(v[q * n], 1), t);
                w[p * n + q] = w[q * n + p] = 0;
                w[p * n + p] = low;
                w[q * n + q] = high;
            }
        }
    }
    bool converged = norm(false) <= goal;
    std::vector<size_t> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](size_t i, size_t j) { return diagonal(i) < diagonal(j); });
    for (size_t j = 0; j < n; j++) {
        values(j) = diagonal(order[j]);
        // The rotations stretch a vector by more than syevd would, for which this stands too.
        double squares = 0;
        for (size_t i = 0; i < n; i++) squares += square(v[order[j] * n + i]);
        for (size_t i = 0; i < n && vectors && converged; i++) a(i, j) = T(v[order[j] * n + i] / std::sqrt(squares));
    }
    return {converged, sweeps, norm(false)};
}

}  // namespace stand_in
