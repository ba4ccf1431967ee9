// The SVD of a matrix that is not wide, by reduction to bidiagonal form and QR iteration (gesvd): whole, or the stage
// before or after qr_iteration.wgsl. shared/bidiagonalise.jinja says what a lane owns, and shared/band_memory.wgsl how it
// is launched.

#include "shared/band_memory.wgsl"
#from "shared/bidiagonalise.jinja" import bidiagonalise, load_column_and_row
#from "shared/diagonalise.jinja" import diagonalise, form_vectors, iteration_prologue, write_sorted_values, write_sorted_vectors
#from "shared/stages.jinja" import apply_log, load_band, store_band

## Stores the lane's column of Vᴴ times `factor`, in the order of the values and with their signs.
#macro write_sorted_vh(factor)
    if (live) {
#for i in range(n)
        let to{{ i }} = u32(re(wg_gather[member][{{ i }}]));
        if (j < {{ n }}u) { put_vh(index, member, to{{ i }}, j, conj(r{{ i }}) * select({{ factor }}, -{{ factor }}, wg_band[member][{{ i }}].x < T(0))); }
#endfor
    }
#endmacro

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    {{ iteration_prologue() }}
#if stage == "Finish"
    {{ load_band() }}
#else
    {{ load_column_and_row() }}
    {{ bidiagonalise() }}
#if stage == "Reduce" or not vectors
    workgroupBarrier(); // The band is whole. Otherwise the first reflector's barrier serves.
#endif
#endif
#if stage == "Reduce"
    {{ store_band() }}
#else
#if vectors
    {{ form_vectors(sides[0]) }}
    {{ form_vectors(sides[1], before=sides[0].steps) }}
    {{ apply_log() if stage == "Finish" }}
#endif
    {{ diagonalise() }}
    {{ write_sorted_values("power_of_two(-shift) * nan_if_non_finite", "non_finite") }}
#if vectors
    {{ write_sorted_vh("nan_if_non_finite") }}
    {{ write_sorted_vectors(sides[1], "nan_if_non_finite") }}
#endif
#endif
}
