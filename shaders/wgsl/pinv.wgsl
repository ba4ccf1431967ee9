// The pseudoinverse of tiny matrices that are not wide: V·Σ⁺·Uᴴ, from their SVD.
//
// A lane owns one matrix. The launch's number is the cutoff.
//
// Launch: MEMBERS lanes a workgroup.

#include "shared/dense.wgsl"
#include "shared/reflector.wgsl"
#include "shared/rotation.wgsl"
#include "shared/number.wgsl"
#include "shared/range.wgsl"
#from "shared/dense.jinja" import flush_outputs, serial_prologue
#from "shared/one_sided.jinja" import form_u, load_matrix, orthogonalise, outer_sum

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) member: u32) {
    {{ serial_prologue("a") }}
    {{ load_matrix() }}
    {{ orthogonalise() }}
    {{ form_u() }}
    var count = 0i;
#for j in range(n)
    let counts{{ j }} = length{{ j }} > number() * length0 && !is_zero(from_real(length{{ j }}));
    count += i32(counts{{ j }});
    let inverse{{ j }} = select(T(0), shifted(T(1) / length{{ j }}, shift), counts{{ j }});
    {{ unroll("v{0}_{1} *= inverse{0};", [j], n) }}
#endfor
    var peak = 0u;
#for i in range(n)
#for j in range(m)
    {
        let entry = {{ outer_sum("v", i, "u", j) }};
        peak = max(peak, largest_part(entry));
        put_x(index, member, {{ i }}u, {{ j }}u, select(entry, E(nan()), non_finite));
    }
#endfor
#endfor
    if (index < params.count) {
        put_rank(index, member, 0u, 0u, select(count, 0i, non_finite));
        put_status(index, member, 0u, 0u, status_of(non_finite, peak >= INFINITE, i32(!converged)));
    }
    {{ flush_outputs(lane="member") }}
}
