// The determinant, from a function `signed_pivot` that gives U's diagonal, negated where a row was
// swapped. The product carries its exponent apart, so its logarithm is right at any size.
## `only_entry` is the arguments with which put_x addresses an operand that has one entry a member.

#include "shared/logarithm.wgsl"

struct Determinant {
    value: E,
    signs: E,
    log_abs: T,
}

// The matrix was scaled by 2^shift. `if_non_finite` is the failure code for a pivot that is not finite.
fn put_determinant(index: u32, n: u32, shift: i32, known: u32, if_non_finite: u32) {
    var failure = known;
    var product = from_real(T(1));
    var exponent = -shift * i32(n);
    for (var k = 0u; k < n; k++) {
        let pivot = signed_pivot(index, k);
        failure = max(failure, select(select(0u, failed_at(k), is_zero(pivot)), if_non_finite, largest_part(pivot) >= INFINITE));
        let before = shift_to(0i, largest_part(pivot));
        product = times(product, no_reassociate_entry(pivot * power_of_two(before)));
        let after = shift_to(0i, largest_part(product));
        product *= power_of_two(after);
        exponent -= before + after;
    }
    let size = {{ "sqrt(squared(product))" if complex else "abs(product)" }};
    let sides = select(E(1), E(-1), product < E(0));
    let huge = exponent > BIAS;
    let infinite = select(sides * infinity(), E(0), product == E(0));
    var results = Determinant(select(shifted_entry(product, exponent), infinite, huge), {{ "product / size" if complex else "sides" }}, logarithm(size, exponent));
    if (failure == NON_FINITE_INPUT || failure == OVERFLOWED) {
        results = Determinant(E(nan()), E(nan()), nan());
    } else if (failure != 0u) {
        results = Determinant(E(0), E(0), -infinity());
    }
#for name in ["value", "signs", "log_abs"]
    put_{{ name }}({{ only_entry }}, results.{{ name }});
#endfor
    put_status({{ only_entry }}, status_from(max(failure, u32(huge))));
}
