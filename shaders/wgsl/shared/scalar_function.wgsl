// The function of a real number that is applied to the eigenvalues of a Hermitian matrix, and the tests of that matrix.

#include "shared/range.wgsl"
#if function in ["Log", "Power"]
#include "shared/logarithm.wgsl"
#endif
#if function == "Power"
#include "shared/number.wgsl"
#endif

const NOT_HERMITIAN = 1u;
const OUTSIDE_DOMAIN = 2u;

// How far rounding may have moved an eigenvalue.
fn noise_of(norm: T, order: u32) -> T {
    return no_reassociate(norm * no_reassociate(T(order) * T({{ "0x1p-20" if scalar == "f32" else "0x1p-49" }})));
}

// The failure code, from the largest magnitude by which the two triangles differ, the 2-norm and the order.
fn test_symmetry(asymmetry: u32, norm: T, order: u32) -> u32 {
    return select(0u, failed_at(NOT_HERMITIAN), asymmetry > max(magnitude(T(2) * noise_of(norm, order)), LEAST_NORMAL));
}

#if function in ["Exp", "Power"]
// eˣ·2^shift. WGSL has no exponential of f64, and one of f32 whose error grows with x.
fn exponential(x: T, shift: T) -> T {
    const FAR = T(2 * BIAS);
    let bounded = clamp(x, -FAR * FAR, FAR * FAR);
    let k = floor(bounded * T(1.4426950408889634) + T(0.5));
    // ln 2 in two parts, of which the first has few digits.
    let rest = fma(-k, T(1.4286068203094173e-6), no_reassociate(fma(-k, T(0.693145751953125), bounded)));
    var series = T(1);
#for i in range(8 if scalar == "f32" else 14, 0, -1)
    series = T(1) + series * (rest * T({{ 1 / i }}));
#endfor
    return shifted(series, i32(clamp(k + shift, -FAR, FAR)));
}

#endif
struct Image {
    value: T,
    failure: u32,
}

// Of an eigenvalue x of a matrix of this 2-norm and order. One that only rounding has made negative has the root 0.
fn image_of(x: T, norm: T, order: u32) -> Image {
    let is_negative = x < -noise_of(norm, order);
#if function in ["Log", "Power"]
    let exponent = exponent_of(magnitude(x));
    let fraction = shifted(abs(x), -exponent);
#endif
#if function == "Sqrt"
    let value = sqrt(max(x, T(0)));
    let is_defined = !is_negative;
#elif function == "Exp"
    let value = exponential(x, T(0));
    let is_defined = true;
#elif function == "Log"
    let value = logarithm(fraction, exponent);
    let is_defined = is_positive(x);
#else
    let p = number();
    let is_whole = floor(p) == p;
    let is_nil = !is_positive(select(x, abs(x), is_whole));
    // The whole part of p·exponent is kept out of the exponential, where its rounding would count.
    let is_halved = fraction > T(1.4142135623730951);
    let nearest = T(exponent + i32(is_halved));
    let whole = floor(p * nearest);
    let size = exponential(p * logarithm(fraction, -i32(is_halved)) + fma(p, nearest, -whole) * T(0.6931471805599453), whole);
    let value = select(select(size, -size, x < T(0) && floor(T(0.5) * p) != T(0.5) * p), T(p == T(0)), is_nil);
    let is_defined = (is_whole || !is_negative) && !(is_nil && p < T(0));
#endif
    let overflowed = max(magnitude(value), magnitude(x)) >= INFINITE;
    return Image(value, select(failed_at(OUTSIDE_DOMAIN), u32(overflowed), is_defined || magnitude(x) >= INFINITE));
}
