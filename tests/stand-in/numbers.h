// Arithmetic that is the same for real and complex numbers.
#pragma once

#include <rocblas/rocblas.h>

#include <complex>
#include <cstring>
#include <type_traits>

namespace stand_in {

// The type that computes with numbers of one of rocBLAS's types.
template <typename T>
using Native = std::conditional_t<std::is_same_v<T, rocblas_float_complex>, std::complex<float>,
               std::conditional_t<std::is_same_v<T, rocblas_double_complex>, std::complex<double>, T>>;

template <typename T>
using Real = decltype(std::abs(T()));

template <typename T>
constexpr bool is_complex = !std::is_same_v<T, Real<T>>;

// The same kind of number in double precision.
template <typename T>
using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;

// A number on the host, such as α.
template <typename T>
Native<T> read(const T* address) {
    Native<T> number;
    std::memcpy(static_cast<void*>(&number), address, sizeof number);
    return number;
}

// std::conj makes a real number complex.
template <typename T>
T conjugate(T x) {
    if constexpr (is_complex<T>) return std::conj(x);
    return x;
}

template <typename T>
Real<T> square(T x) {
    return std::real(x) * std::real(x) + std::imag(x) * std::imag(x);
}

}  // namespace stand_in
