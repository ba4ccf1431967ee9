// What the Jacobi kernels share: when to rotate, and by how much.

#include "shared/symmetric.wgsl"

// An entry under 2^−SYMMETRIC is negligible whatever the diagonal, so singular matrices converge.
const FLOOR = u32(BIAS - SYMMETRIC) << FRACTION;

// Whether |off| ≤ tolerance·√|p·q|. A magnitude is a fixed-point logarithm, so the test needs no
// root and cannot overflow. It is low by under an eighth of an octave, which the host allows for.
// The launch's tolerance is a magnitude less that of 1, wrapped.
// The sum of a complex entry's parts stands for its modulus, which is no larger.
fn negligible(off: E, p: T, q: T) -> bool {
    let bound = i32(((magnitude(p) + magnitude(q)) >> 1u) + params.tolerance);
    return i32(magnitude({{ "pivot_size" if complex }}(off))) <= max(bound, i32(FLOOR));
}

// Columns p and q become c·p − s·q and conj(s)·p + c·q. Then a_pp falls by `delta`, a_qq rises by it,
// and a_qp is `off`.
struct Rotation {
    c: T,
    s: E,
    delta: T,
    off: E,
}

// The rotation by at most 45° that annihilates a_qp, or none if that entry is negligible.
fn rotation(app: T, aqq: T, aqp: E) -> Rotation {
    // cos 2θ and sin 2θ are in proportion to these two, scaled so that their squares are safe.
    let gap = aqq - app;
    let twice = select(-aqp, aqp, gap >= T(0)) * T(2);
    let exponent = max(magnitude(gap), largest_part(twice)) & INFINITE;
    let scale = from_word((u32(2 * BIAS) << FRACTION) - exponent);
    let x = abs(gap) * scale;
    let y = twice * scale;
    let half_recip_length = T(0.5) * inverse_root(x * x + squared(y));
    let c_squared = fma(x, half_recip_length, T(0.5));
    let recip_c = inverse_root(c_squared);
    let c = c_squared * recip_c;
    let s = y * half_recip_length * recip_c;
    // The roots are a few ulp off. One Newton step keeps that out of V's orthogonality.
    let correction = T(0.5) * re(fused(-conj(s), s, from_real(fma(-c, c, T(1)))));
    let skip = negligible(aqp, app, aqq);
    return Rotation(
        select(fma(c, correction, c), T(1), skip),
        select(fma(s, E(correction), s), E(0), skip),
        select(re(times(conj(s) * recip_c, aqp)), T(0), skip),
        select(E(0), aqp, skip),
    );
}
