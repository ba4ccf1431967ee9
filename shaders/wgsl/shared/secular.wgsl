// What the kernels of divide and conquer share (stedc). A merge joins the eigenpairs of two halves of a block, which
// differs from them by a matrix of rank one: its eigenvalues are those of diag(poles) + z·zᵀ.
//
// The kernels take the blocks of all members as their batch, `blocks` to a member. They work with the band's largest
// entry between 1 and 2, and the order of a block is a multiple of 4.

#include "shared/views.wgsl"
#include "shared/range.wgsl"

const ROUND_OFF = {{ "0x1p-24" if scalar == "f32" else "0x1p-53" }};

// Rows of `table`, by place among the sorted poles: those and z, and the rotation that deflation makes there.
const SORTED = 0u;
const Z = 1u;
const COSINE = 2u;
const SINE = 3u;
// And by slot. The first slots are those of the secular equation 1 + Σ weight²/(pole − λ) = 0, and the others have
// deflated. A root is kept as its offset from the nearer pole, so that its distance from any pole is accurate.
const POLE = 4u;
const WEIGHT = 5u;
const ORIGIN = 6u;
const OFFSET = 7u;
const VALUE = 8u;
// The weights for which the computed roots are exact.
const EXACT_WEIGHT = 9u;

// Rows of `places`: for each sorted pole, its column in the halves and the slot of the vector that its rotation
// finishes; for each slot, the rank of its value; and the number of roots.
const SOURCE = 0u;
const SLOT = 1u;
const RANK = 2u;
const ROOTS = 3u;

// pole − λ.
fn distance_to(pole: T, origin: T, offset: T) -> T {
    return no_reassociate(pole - origin) - offset;
}
