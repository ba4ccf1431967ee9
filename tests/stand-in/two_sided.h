// The textbook algorithms behind the reductions to condensed forms, and the SVD.
#pragma once

#include "maths.h"

namespace stand_in {

template <typename T>
void conjugate_all(Line<T> x) {
    for (int i = 0; i < x.len; i++) x[i] = conjugate(x[i]);
}

// Multiplies a row by I − τ·v·vᴴ.
template <typename T>
void reflect_row(Line<T> v, T tau, Line<T> x) {
    conjugate_all(x);
    reflect(v, conjugate(tau), x);
    conjugate_all(x);
}

// It reads the lower triangle, and leaves anything in the other.
template <typename T>
void sytrd(Matrix<T> a, Matrix<Real<T>> d, Matrix<Real<T>> e, Matrix<T> tau) {
    int n = a.rows;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < j; i++) a(i, j) = conjugate(a(j, i));
    for (int k = 0; k + 1 < n; k++) {
        Line<T> v{&a(k + 1, k), n - k - 1, 1};
        tau(k) = make_reflector(v);
        for (int j = k + 1; j < n; j++) reflect(v, conjugate(tau(k)), {&a(k + 1, j), v.len, 1});
        for (int i = k + 1; i < n; i++) reflect_row(v, tau(k), {&a(i, k + 1), v.len, a.ld});
        e(k) = std::real(v[0]);
    }
    for (int k = 0; k < n; k++) d(k) = std::real(a(k, k));
}

template <typename T>
void gebrd(Matrix<T> a, Matrix<Real<T>> d, Matrix<Real<T>> e, Matrix<T> tau_q, Matrix<T> tau_p) {
    int m = a.rows, n = a.cols;
    for (int k = 0; k < n; k++) {
        Line<T> column{&a(k, k), m - k, 1};
        tau_q(k) = make_reflector(column);
        for (int j = k + 1; j < n; j++) reflect(column, conjugate(tau_q(k)), {&a(k, j), column.len, 1});
        d(k) = std::real(column[0]);
        tau_p(k) = 0;
        if (k + 1 == n) break;
        Line<T> row{&a(k, k + 1), n - k - 1, a.ld};
        conjugate_all(row);
        tau_p(k) = make_reflector(row);
        for (int i = k + 1; i < m; i++) reflect_row(row, tau_p(k), {&a(i, k + 1), row.len, a.ld});
        conjugate_all(row);
        e(k) = std::real(row[0]);
    }
}

// One-sided Jacobi, which says whether it converged. As Jacobi's may, the left vectors of values near
// zero are not orthonormal.
template <typename T>
bool gesvd(Matrix<T> a, Matrix<Real<T>> values, bool vectors, Matrix<T> u, Matrix<T> vh) {
    using W = Wide<T>;
    int m = a.rows, n = a.cols;
    // Each column of A, with that of V under it.
    std::vector<std::vector<W>> w(n, std::vector<W>(m + n));
    auto dot = [&](auto& x, auto& y) {
        W sum = 0;
        for (int i = 0; i < m; i++) sum += conjugate(x[i]) * y[i];
        return sum;
    };
    auto squares = [&](auto& x) { return std::real(dot(x, x)); };
    double floor = 0;
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < m; i++) w[j][i] = a(i, j);
        w[j][m + j] = 1;
        floor += 1e-32 * squares(w[j]);
    }
    require(std::isfinite(floor), "a NaN or an infinity reached the SVD");
    bool converged = false;
    for (int sweep = 0; sweep < 30 && !converged; sweep++) {
        converged = true;
        for (int p = 0; p < n; p++) {
            for (int q = p + 1; q < n; q++) {
                double pp = squares(w[p]), qq = squares(w[q]);
                W pq = dot(w[p], w[q]);
                if (std::min(pp, qq) <= floor || std::abs(pq) <= 5e-16 * std::sqrt(pp * qq)) continue;
                rotate<W>({w[p].data(), m + n, 1}, {w[q].data(), m + n, 1}, tangent(pq, qq - pp));
                converged = false;
            }
        }
    }
    std::stable_sort(w.begin(), w.end(), [&](auto& x, auto& y) { return squares(x) > squares(y); });
    for (int j = 0; j < n; j++) {
        double norm = std::sqrt(squares(w[j]));
        values(j) = norm;
        for (int i = 0; i < m && vectors; i++) u(i, j) = T(w[j][i] / norm);
        for (int i = 0; i < n && vectors; i++) vh(j, i) = T(conjugate(w[j][m + i]));
    }
    return converged;
}

}  // namespace stand_in
