// What the kernels of the matrix exponential share: the scaling, and the Taylor polynomial of exp(A) − I, which
// they evaluate by Horner's rule in A³.
//
// While they square, the 1 of a diagonal entry is kept apart until that entry falls under a half. A scaling that
// suits the largest eigenvalue then costs the small ones no digits.

#include "shared/dense.wgsl"
#include "shared/range.wgsl"

// Up to a 1-norm of `reach`, the polynomial's backward error is under the unit round-off (Al-Mohy and Higham, 2011).
#set degree, reach = (9, 0.78) if scalar == "f32" else (18, 1.09)
const HORNER_STEPS = {{ degree // 3 - 1 }}u;

#set inverse = namespace(factorials=[1.0])
#for k in range(1, degree + 1)
#set inverse.factorials = inverse.factorials + [inverse.factorials[-1] / k]
#endfor
// The coefficients of I, A, A² and A³ in the polynomial's highest part.
const HIGHEST = vec4<T>({{ inverse.factorials[-4:] | join(", ") }});

// Those of I, A and A² that a step adds.
fn coefficients(step: u32) -> vec3<T> {
#for step in range(degree // 3 - 2)
    if (step == {{ step }}u) { return vec3<T>({{ inverse.factorials[degree - 6 - 3 * step:degree - 3 - 3 * step] | join(", ") }}); }
#endfor
    return vec3<T>(0, 1, 0.5);
}

// An entry's part in a norm, which is summed at 2^−HEADROOM so that it cannot overflow.
const HEADROOM = 10i;

fn norm_term(x: E) -> T {
    return pivot_size(x * power_of_two(-HEADROOM));
}

// How often A has to be halved, from the magnitude of its norm.
fn squarings_for(norm: u32) -> u32 {
    let over_reach = magnitude(from_word(norm) * T({{ 1 / reach }}));
    return select(u32(max(exponent_of(over_reach) + 1i + HEADROOM, 0i)), 0u, norm >= INFINITE);
}
