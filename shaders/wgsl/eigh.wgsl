// The symmetric eigensolver by reduction to tridiagonal form and QR iteration (syev), in one dispatch.
// shared/tridiagonalise.wgsl says what a lane owns, and shared/shelves.wgsl how it is launched.

#include "shared/shelves.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
#if vectors
    if (lane == 0u) { atomicStore(&wg_busy, 0u); }
#endif
#include "shared/tridiagonalise.wgsl"
#include "shared/diagonalise.wgsl"

    if (live && j == 0u && params.statistics != 0u) {
        put_sweeps(index, member, 0u, 0u, 0u);
        put_residuals(index, member, 0u, 0u, select(T(0), taint, spoilt));
    }
#if vectors
    if (live) {
#for i in range(n)
        let to{{ i }} = u32(wg_lines[member][{{ i }}]);
#endfor
#for c in range(slots)
        if (column{{ c }} < {{ n }}u) {
#for i in range(n)
            put_vectors(index, member, column{{ c }}, to{{ i }}, a{{ c }}_{{ i }} * taint);
#endfor
        }
#endfor
    }
#endif
}
