// The generalized eigenproblem A·x = λ·B·x of tiny matrices (sygv, hegv). With B = L·Lᴴ, Jacobi diagonalises
// L⁻¹·A·L⁻ᴴ, and the eigenvectors are L⁻ᴴ times its own.
//
// A lane owns one problem. Meanwhile L waits in B's tile, with the reciprocals of its diagonal.
//
// Launch: MEMBERS lanes a workgroup.

#include "shared/dense.wgsl"
#include "shared/range.wgsl"
#include "shared/rotation.wgsl"
#from "shared/cyclic.jinja" import diagonalise, load_triangle, write_sorted
#from "shared/dense.jinja" import flush_outputs, serial_prologue
#from "shared/registers.jinja" import raise
#set triangle = namespace(entries=[])
#for i in range(n)
#set triangle.entries = triangle.entries + each("{0}_{1}", [i], i + 1)
#endfor
{% macro waiting(i, j) %}wg_tile1[member * {{ tiles[1].pitch }}u + {{ i * n + j }}u]{% endmacro %}

## Step k of Cholesky on l{i}_{j}, and of the reduction of A (hegs2).
#macro reduce(k)
#set rest = range(k + 1, n)
    failure = max(failure, select(failed_at({{ k }}u), 0u, is_positive(re(l{{ k }}_{{ k }}))));
    let over{{ k }} = T(1) / sqrt(re(l{{ k }}_{{ k }}));
    l{{ k }}_{{ k }} = from_real(over{{ k }});
    a{{ k }}_{{ k }} = no_reassociate_entry(a{{ k }}_{{ k }} * over{{ k }}) * over{{ k }};
    {{ unroll("l{1}_{0} *= over{0}; a{1}_{0} = a{1}_{0} * over{0} - T(0.5) * re(a{0}_{0}) * l{1}_{0};", [k], rest) }}
#for i in rest
#for j in range(k + 1, i + 1)
    l{{ i }}_{{ j }} = minus_times(l{{ i }}_{{ j }}, l{{ i }}_{{ k }}, conj(l{{ j }}_{{ k }}));
    a{{ i }}_{{ j }} = hermitian(minus_times(minus_times(a{{ i }}_{{ j }}, a{{ i }}_{{ k }}, conj(l{{ j }}_{{ k }})), l{{ i }}_{{ k }}, conj(a{{ j }}_{{ k }})), {{ i }}u, {{ j }}u);
#endfor
#endfor
    {{ unroll("a{1}_{0} -= T(0.5) * re(a{0}_{0}) * l{1}_{0};", [k], rest) }}
    // Row k of the earlier columns takes its step of forward substitution.
    {{ unroll("a{0}_{1} *= over{0};", [k], k) }}
    {{ unroll("a{1}_{2} = minus_times(a{1}_{2}, l{1}_{0}, a{0}_{2});", [k], rest, k) }}
#endmacro

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) member: u32) {
    fetch_b(group.x, member);
    {{ serial_prologue("a") }}
    {{ load_triangle("largest") }}
#for i in range(n)
    {{ unroll("var l{0}_{1} = hermitian(get_b(index, member, {0}u, {1}u), {0}u, {1}u);", [i], i + 1) }}
#endfor
    {{ raise("largest", each("l{0}", triangle.entries)) }}
    var failure = select(0u, NON_FINITE_INPUT, largest >= INFINITE);
#for k in range(n)
    {{ reduce(k) }}
#endfor
#for i in range(n if vectors else 0)
#for j in range(i + 1)
    {{ waiting(i, j) }} = l{{ i }}_{{ j }};
#endfor
#endfor
    var peak = 0u;
    {{ raise("peak", each("a{0}", triangle.entries)) }}
    let failed = failure != 0u || peak >= INFINITE;
    {{ diagonalise("peak", "failed") }}

#for i in range(n if vectors else 0) | reverse
#for k in range(i + 1, n)
    { let l = conj({{ waiting(k, i) }}); {{ each("v{0}_{2} = minus_times(v{0}_{2}, l, v{1}_{2});", [i], [k], n) | join(" ") }} }
#endfor
    { let over = re({{ waiting(i, i) }}); {{ each("v{0}_{1} *= over; peak = max(peak, largest_part(v{0}_{1}));", [i], n) | join(" ") }} }
#endfor
#for j in range(n)
    {{ write_sorted(j, "failed") }}
#endfor
    if (index < params.count) {
        let code = status_from(max(failure, u32(peak >= INFINITE)));
        put_status(index, member, 0u, 0u, select(code, UNCONVERGED, code == 0i && !converged));
    }
    {{ flush_outputs(lane="member") }}
}
