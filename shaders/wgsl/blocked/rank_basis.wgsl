// Some phases of shared/gram_schmidt.wgsl, for each member that may be rank-deficient.
//
// A lane owns some columns of one member. A dispatch takes several phases only if a workgroup has all lanes of its members.

#include "shared/basis.wgsl"
#include "shared/gram_schmidt.wgsl"

// Most workgroups need no basis, and skip the phases with their barriers.
var<workgroup> wg_needs_basis: atomic<u32>;
var<workgroup> wg_end: u32;

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let members = SIZE / params.lanes;
    let index = group_of(group) / params.strips * members + lane / params.lanes;
    let first = group_of(group) % params.strips * params.lanes + lane % params.lanes;
    var needs_basis = false;
    if (lane < members * params.lanes && index < params.count{{ " && get_rank(index, 0u, 0u) == PENDING" if pending }}) {
        needs_basis = get_matrix(index, 0u, MAY_BE_DEFICIENT) != 0u && get_matrix(index, 0u, FAILURE) == 0u;
    }
    if (lane == 0u) { atomicStore(&wg_needs_basis, 0u); }
    workgroupBarrier(); // The flag is clear.
    if (needs_basis) { atomicOr(&wg_needs_basis, 1u); }
    workgroupBarrier(); // Every member that needs a basis has set it.
    if (lane == 0u) { wg_end = select(0u, params.end, atomicLoad(&wg_needs_basis) != 0u); }
    let end = workgroupUniformLoad(&wg_end);
    for (var phase = params.first; phase < end; phase++) {
        if (needs_basis) { take_phase(index, first, params.lanes * params.strips, phase); }
        storageBarrier(); // The columns and their keys are published.
    }
}
