// The polar decomposition of tiny matrices that are not wide: U·Vᴴ and V·Σ·Vᴴ, from their SVD.
//
// A lane owns one matrix. Most real ones of 3×3 need no SVD.
//
// Launch: MEMBERS lanes a workgroup.

#include "shared/dense.wgsl"
#include "shared/range.wgsl"
#include "shared/reflector.wgsl"
#include "shared/rotation.wgsl"
#from "shared/dense.jinja" import flush_outputs, serial_prologue
#from "shared/one_sided.jinja" import form_u, load_matrix, orthogonalise, outer_sum, unmirror
#set iterates = m == 3 and n == 3 and not complex

#if iterates
alias Column = vec3<T>;
alias Square = array<Column, 3>;

fn cross_of(x: Column, y: Column) -> Column {
    return x.yzx * y.zxy - x.zxy * y.yzx;
}

fn cofactors_of(x: Square) -> Square {
    return Square(cross_of(x[1], x[2]), cross_of(x[2], x[0]), cross_of(x[0], x[1]));
}

fn squares_of(x: Square) -> T {
    return dot(x[0], x[0]) + dot(x[1], x[1]) + dot(x[2], x[2]);
}

// Turns x, whose largest entry is near 1, into U by Newton's iteration, at a third of the cost of the SVD. With its
// usual scaling a step adds x and its cofactors, each at one length. Cofactors lose the digits by which the second
// singular value is under the first, so it declines matrices where those are many, and proper rotations that mirror.
fn iterate(x: ptr<function, Square>) -> bool {
    var cofactors = cofactors_of(*x);
    var sizes = vec2(squares_of(*x), squares_of(cofactors));
    let sign = select(T(1), T(-1), dot((*x)[0], cofactors[0]) < T(0));
    if (!(T(256) * sizes.y > sizes.x * sizes.x){{ " || sign < T(0)" if proper }}) { return false; }
    for (var step = 0u; step < 8u; step++) {
        // The two sides are equal only for an orthonormal x, and differ by the squares of its errors.
        let is_last = T(3) * sizes.y > T(0.9999) * sizes.x * sizes.x;
        let weights = T(0.8660254037844386) * vec2(inverse_root(sizes.x), sign * inverse_root(sizes.y));
        {{ unroll("(*x)[{0}] = weights.x * (*x)[{0}] + weights.y * cofactors[{0}];", 3) }}
        if (is_last) { break; }
        cofactors = cofactors_of(*x);
        sizes = vec2(squares_of(*x), squares_of(cofactors));
    }
    // Steps of Newton and Schulz, which have no root to be inexact.
    for (var step = 0u; step < {{ 1 if scalar == "f32" else 2 }}u; step++) {
        let old = *x;
        {{ unroll("let error{0}_{1} = T(0.5) * (T({0} == {1}) - dot(old[min({0}, {1})], old[max({0}, {1})]));", 3, 3) }}
        {{ unroll("(*x)[{0}] = old[{0}] + (error0_{0} * old[0] + error1_{0} * old[1] + error2_{0} * old[2]);", 3) }}
    }
    return true;
}
#endif

## Stores entry (i, j) of P, which is at the scale of `shift`, and its mirror image.
#macro store_stretch(i, j, entry, shift)
    {
        let entry = hermitian({{ entry }}, {{ i }}u, {{ j }}u) * (power_of_two(-{{ shift }}) * nan_if_non_finite);
        peak = max(peak, largest_part(entry));
        put_p(index, member, {{ j }}u, {{ i }}u, conj(entry));
        put_p(index, member, {{ i }}u, {{ j }}u, entry);
    }
#endmacro

// Gives the status.
fn decompose(index: u32, member: u32) -> i32 {
    {{ load_matrix() }}
    let nan_if_non_finite = select(T(1), nan(), non_finite);
    var peak = 0u;
#if iterates
    let to_unit = shift_to(0i, largest);
    {{ unroll("let unit{0}_{1} = no_reassociate(w{0}_{1} * power_of_two(to_unit));", 3, 3) }}
    let given = Square({{ each("Column(unit{0}_0, unit{0}_1, unit{0}_2)", 3) | join(", ") }});
    var factor = given;
    if (largest >= LEAST_NORMAL && !non_finite && iterate(&factor)) {
        {{ unroll("put_u(index, member, {1}u, {0}u, factor[{0}][{1}]);", 3, 3) }}
#for j in range(n)
#for i in range(j, n)
        {{ store_stretch(i, j, "T(0.5) * (dot(factor[" ~ i ~ "], given[" ~ j ~ "]) + dot(factor[" ~ j ~ "], given[" ~ i ~ "]))", "to_unit") }}
#endfor
#endfor
        return status_of(false, peak >= INFINITE, 0i);
    }
#endif
    {{ orthogonalise() }}
    {{ form_u() }}
    {{ unmirror() if proper }}
    {{ unroll("let stretched{0}_{1} = v{0}_{1} * length{0};", n, n) }}
#for j in range(n)
#for i in range(m)
    put_u(index, member, {{ i }}u, {{ j }}u, ({{ outer_sum("u", i, "v", j) }}) * nan_if_non_finite);
#endfor
#for i in range(j, n)
    {{ store_stretch(i, j, outer_sum("stretched", i, "v", j), "shift") }}
#endfor
#endfor
    return status_of(non_finite, peak >= INFINITE, i32(!converged));
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) member: u32) {
    {{ serial_prologue("a") }}
    let code = decompose(index, member);
    if (index < params.count) { put_status(index, member, 0u, 0u, code); }
    {{ flush_outputs(lane="member") }}
}
