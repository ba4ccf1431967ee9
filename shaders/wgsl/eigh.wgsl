// The Hermitian eigensolver by reduction to tridiagonal form and QR iteration (syev, heev): whole, or the stage before or
// after qr_iteration.wgsl. shared/tridiagonalise.jinja says what a lane owns, and shared/band_memory.wgsl how it is launched.

#include "shared/band_memory.wgsl"
#from "shared/tridiagonalise.jinja" import load_hermitian, tridiagonalise
#from "shared/diagonalise.jinja" import diagonalise, form_vectors, iteration_prologue, write_sorted_values, write_sorted_vectors
#from "shared/stages.jinja" import apply_log, load_band, store_band

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    {{ iteration_prologue() }}
#if stage == "Finish"
    {{ load_band() }}
#else
    {{ load_hermitian() }}
    {{ tridiagonalise() }}
#endif
#if stage == "Reduce"
    {{ store_band() }}
#else
    {{ form_vectors(sides[0]) if vectors }}
    {{ apply_log() if vectors and stage == "Finish" }}
    {{ diagonalise() }}
    {{ write_sorted_values("power_of_two(-shift) * nan_if_non_finite", "non_finite") }}
    if (live && j == 0u && params.statistics != 0u) {
        put_sweeps(index, member, 0u, 0u, 0u);
        put_residuals(index, member, 0u, 0u, select(T(0), nan_if_non_finite, non_finite));
    }
    {{ write_sorted_vectors(sides[0], "nan_if_non_finite") if vectors }}
#endif
}
