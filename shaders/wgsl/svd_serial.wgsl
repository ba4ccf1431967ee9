// The SVD of tiny matrices that are not wide, by one-sided Jacobi (gesvj).
//
// A lane owns one matrix.
//
// Launch: MEMBERS lanes a workgroup.

#include "shared/dense.wgsl"
#include "shared/reflector.wgsl"
#include "shared/rotation.wgsl"
#from "shared/dense.jinja" import flush_outputs, serial_prologue
#from "shared/one_sided.jinja" import form_u, load_matrix, orthogonalise

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) member: u32) {
    {{ serial_prologue("a") }}
    {{ load_matrix() }}
    {{ orthogonalise() }}
    let nan_if_non_finite = select(T(1), nan(), non_finite);
#for j in range(n)
    let value{{ j }} = length{{ j }} * (power_of_two(-shift) * nan_if_non_finite);
    put_values(index, member, 0u, {{ j }}u, value{{ j }});
#endfor
    if (index < params.count) {
        put_status(index, member, 0u, 0u, status_of(non_finite, magnitude(value0) >= INFINITE, i32(!converged)));
    }
#if vectors
    {{ form_u() }}
    {{ unroll("put_u(index, member, {1}u, {0}u, u{0}_{1} * nan_if_non_finite);", n, m) }}
    {{ unroll("put_vh(index, member, {0}u, {1}u, conj(v{0}_{1}) * nan_if_non_finite);", n, n) }}
#endif
    {{ flush_outputs(lane="member") }}
}
