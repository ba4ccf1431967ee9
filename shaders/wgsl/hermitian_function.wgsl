// A function of tiny Hermitian matrices: V·f(Λ)·Vᴴ, from cyclic Jacobi.
//
// A lane owns one matrix.
//
// Launch: MEMBERS lanes a workgroup.

#include "shared/dense.wgsl"
#include "shared/rotation.wgsl"
#include "shared/scalar_function.wgsl"
#from "shared/cyclic.jinja" import diagonalise, load_triangle
#from "shared/dense.jinja" import flush_outputs, serial_prologue

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) member: u32) {
    {{ serial_prologue("a") }}
    {{ load_triangle("largest") }}
    var asymmetry = 0u;
#for i in range(n)
    {{ unroll("let upper{0}_{1} = get_a(index, member, {1}u, {0}u); largest = max(largest, largest_part(upper{0}_{1}));", [i], i + 1) }}
    {{ unroll("asymmetry = max(asymmetry, largest_part(conj(upper{0}_{1}) - a{0}_{1}));", [i], i + 1) }}
#endfor
    let non_finite = largest >= INFINITE;
    {{ diagonalise("largest", "non_finite") }}

    var norm = T(0);
    {{ unroll("let value{0} = re(a{0}_{0}) * power_of_two(-shift); norm = max(norm, abs(value{0}));", n) }}
    var failure = max(select(0u, NON_FINITE_INPUT, non_finite), select(failed_at(0u), 0u, converged));
    failure = max(failure, test_symmetry(asymmetry, norm, {{ n }}u));
    {{ unroll("let image{0} = image_of(value{0}, norm, {1}u); failure = max(failure, image{0}.failure);", n, [n]) }}
#for i in range(n)
    {{ unroll("let weighted{0}_{1} = v{0}_{1} * image{1}.value;", [i], n) }}
#for j in range(i + 1)
    {
        let sum = {{ each("times(weighted{0}_{2}, conj(v{1}_{2}))", [i], [j], n) | join(" + ") }};
        let entry = select(hermitian(sum, {{ i }}u, {{ j }}u), E(nan()), failure != 0u);
        put_x(index, member, {{ j }}u, {{ i }}u, conj(entry));
        put_x(index, member, {{ i }}u, {{ j }}u, entry);
    }
#endfor
#endfor
    if (index < params.count) { put_status(index, member, 0u, 0u, status_from(failure)); }
    {{ flush_outputs(lane="member") }}
}
