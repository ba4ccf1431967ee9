// The cyclic Jacobi eigensolver for tiny matrices (syevj, heevj).
//
// A lane owns one matrix.
//
// Launch: MEMBERS lanes a workgroup.

#include "shared/dense.wgsl"
#include "shared/rotation.wgsl"
#include "shared/spectrum.wgsl"
#from "shared/cyclic.jinja" import diagonalise, load_triangle, write_sorted
#from "shared/dense.jinja" import flush_outputs, serial_prologue

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) member: u32) {
    {{ serial_prologue("a") }}
    {{ load_triangle("largest") }}
    let non_finite = largest >= INFINITE;
    {{ diagonalise("largest", "non_finite") }}
    var peak = 0u;
    var largest_off = 0u;
#for j in range(n)
    {{ unroll("largest_off = max(largest_off, largest_part(a{0}_{1}));", [j], j) }}
    {{ write_sorted(j, "non_finite") }}
#endfor
    if (index < params.count) {
        let code = status_of(non_finite, peak >= INFINITE, i32(!converged));
        report(index, code, sweep, largest, largest_off);
    }
    {{ flush_outputs(lane="member") }}
}
