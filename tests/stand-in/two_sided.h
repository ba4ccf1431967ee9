// The textbook algorithms behind the reductions to condensed forms, and the SVD.
#pragma once

#include "maths.h"

namespace stand_in {

// It reads the lower triangle, and leaves anything in the other.
template <typename T>
void sytrd(Matrix<T> a, Matrix<T> d, Matrix<T> e, Matrix<T> tau) {
    int n = a.rows;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < j; i++) a(i, j) = a(j, i);
    for (int k = 0; k + 1 < n; k++) {
        Line<T> v{&a(k + 1, k), n - k - 1, 1};
        tau(k) = make_reflector(v);
        for (int j = k + 1; j < n; j++) reflect(v, tau(k), {&a(k + 1, j), v.len, 1});
        for (int i = k + 1; i < n; i++) reflect(v, tau(k), {&a(i, k + 1), v.len, a.ld});
        e(k) = v[0];
    }
    for (int k = 0; k < n; k++) d(k) = a(k, k);
}

template <typename T>
void gebrd(Matrix<T> a, Matrix<T> d, Matrix<T> e, Matrix<T> tau_q, Matrix<T> tau_p) {
    int m = a.rows, n = a.cols;
    for (int k = 0; k < n; k++) {
        Line<T> column{&a(k, k), m - k, 1};
        tau_q(k) = make_reflector(column);
        for (int j = k + 1; j < n; j++) reflect(column, tau_q(k), {&a(k, j), column.len, 1});
        d(k) = column[0];
        tau_p(k) = 0;
        if (k + 1 == n) break;
        Line<T> row{&a(k, k + 1), n - k - 1, a.ld};
        tau_p(k) = make_reflector(row);
        for (int i = k + 1; i < m; i++) reflect(row, tau_p(k), {&a(i, k + 1), row.len, a.ld});
        e(k) = row[0];
    }
}

// One-sided Jacobi, which says whether it converged. As Jacobi's may, the left vectors of values near
// zero are not orthonormal.
template <typename T>
bool gesvd(Matrix<T> a, Matrix<T> values, bool vectors, Matrix<T> u, Matrix<T> vt) {
    int m = a.rows, n = a.cols;
    // Each column of A, with that of V under it.
    std::vector<std::vector<double>> w(n, std::vector<double>(m + n));
    auto dot = [&](auto& x, auto& y) { return std::inner_product(x.begin(), x.begin() + m, y.begin(), 0.0); };
    double floor = 0;
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < m; i++) w[j][i] = a(i, j);
        w[j][m + j] = 1;
        floor += 1e-32 * dot(w[j], w[j]);
    }
    require(std::isfinite(floor), "a NaN or an infinity reached the SVD");
    bool converged = false;
    for (int sweep = 0; sweep < 30 && !converged; sweep++) {
        converged = true;
        for (int p = 0; p < n; p++) {
            for (int q = p + 1; q < n; q++) {
                double pp = dot(w[p], w[p]), qq = dot(w[q], w[q]), pq = dot(w[p], w[q]);
                if (std::min(pp, qq) <= floor || std::abs(pq) <= 5e-16 * std::sqrt(pp * qq)) continue;
                double t = 2 * pq / (qq - pp + std::copysign(std::hypot(qq - pp, 2 * pq), qq - pp));
                double c = 1 / std::sqrt(1 + t * t);
                for (int i = 0; i < m + n; i++) {
                    double old = w[p][i];
                    w[p][i] = c * (old - t * w[q][i]);
                    w[q][i] = c * (t * old + w[q][i]);
                }
                converged = false;
            }
        }
    }
    std::stable_sort(w.begin(), w.end(), [&](auto& x, auto& y) { return dot(x, x) > dot(y, y); });
    for (int j = 0; j < n; j++) {
        double norm = std::sqrt(dot(w[j], w[j]));
        values(j) = norm;
        for (int i = 0; i < m && vectors; i++) u(i, j) = w[j][i] / norm;
        for (int i = 0; i < n && vectors; i++) vt(j, i) = w[j][m + i];
    }
    return converged;
}

}  // namespace stand_in
