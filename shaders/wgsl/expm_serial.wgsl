// The exponential of tiny matrices, by scaling and squaring.
//
// A lane owns one matrix, with its square, its cube and the result x{i}_{j} in registers. one{i} is the 1 that
// is kept apart from x{i}_{i}, or 0.
//
// Launch: MEMBERS lanes a workgroup.

#include "shared/exponential.wgsl"
#from "shared/dense.jinja" import flush_outputs, serial_prologue
#from "shared/registers.jinja" import raise

## Adds row i of left·right to the registers `sums`.
#macro add_row(sums, left, right, i)
        {{ unroll("{2}{1} = plus_times({2}{1}, {3}{0}, {4}{0}_{1});", n, n, [sums], [left ~ i ~ "_"], [right]) }}
#endmacro

#macro declare_product(name, left, right)
    {{ unroll("var {0}{1}_{2} = E(0);", [name], n, n) }}
#for i in range(n)
    {{ add_row(name ~ i ~ "_", left, right, i) }}
#endfor
#endmacro

{% macro lower_terms(c, i, j) %}{{ c }}.y * a{{ i }}_{{ j }} + {{ c }}.z * square{{ i }}_{{ j }}{{ " + from_real(" ~ c ~ ".x)" if i == j }}{% endmacro %}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) member: u32) {
    {{ serial_prologue("a") }}
    {{ unroll("var a{0}_{1} = get_a(index, member, {0}u, {1}u);", n, n) }}
    var largest = 0u;
    {{ raise("largest", each("a{0}_{1}", n, n)) }}
    let non_finite = largest >= INFINITE;
    var norm = select(0u, INFINITE, non_finite);
#for j in range(n)
    norm = max(norm, magnitude({{ each("norm_term(a{0}_{1})", n, [j]) | join(" + ") }}));
#endfor
    let squarings = squarings_for(norm);
    {{ unroll("a{0}_{1} = shifted_entry(a{0}_{1}, -i32(squarings));", n, n) }}

    {{ declare_product("square", "a", "a") }}
    {{ declare_product("cube", "square", "a") }}
#for i in range(n)
#for j in range(n)
    var x{{ i }}_{{ j }} = HIGHEST.w * cube{{ i }}_{{ j }} + {{ lower_terms("HIGHEST", i, j) }};
#endfor
#endfor
    for (var step = 0u; step < HORNER_STEPS; step++) {
        let c = coefficients(step);
#for i in range(n)
        {
            {{ unroll("var row{0} = E(0);", n) }}
            {{ add_row("row", "x", "cube", i) }}
#for j in range(n)
            x{{ i }}_{{ j }} = row{{ j }} + {{ lower_terms("c", i, j) }};
#endfor
        }
#endfor
    }

    {{ unroll("var one{0} = T(1);", n) }}
    for (var turn = 0u; turn < squarings; turn++) {
        {{ declare_product("next", "x", "x") }}
        {{ unroll("x{0}_{1} = next{0}_{1} + (one{0} + one{1}) * x{0}_{1};", n, n) }}
        {{ unroll("if (re(x{0}_{0}) < T(-0.5)) { x{0}_{0} += from_real(one{0}); one{0} = T(0); }", n) }}
    }

    {{ unroll("x{0}_{0} += from_real(one{0});", n) }}
    var peak = 0u;
    {{ raise("peak", each("x{0}_{1}", n, n)) }}
    {{ unroll("put_x(index, member, {0}u, {1}u, select(x{0}_{1}, E(nan()), non_finite));", n, n) }}
    if (index < params.count) { put_status(index, member, 0u, 0u, status_of(non_finite, peak >= INFINITE, 0i)); }
    {{ flush_outputs(lane="member") }}
}
