// What the kernels share that reduce whole matrices to a band: the workgroup memory of each member.
//
// Launch: MEMBERS × LANES lanes a workgroup.

#include "shared/dense.wgsl"
#include "shared/reflector.wgsl"

const LANES = {{ lanes }}u;
const BROADCAST_LEN = {{ broadcast_len }}u;
const GATHER_LEN = {{ gather_len }}u;

// Diagonal entry k, and the entry that joins it to k − 1.
var<workgroup> wg_band: array<array<vec2<T>, {{ band_len }}>, MEMBERS>;
// Two broadcast buffers, for vectors that one lane publishes. Later it holds the rotations of two sweeps or of a
// page, and at last rows of the vectors. An element is two real entries, or a complex one.
var<workgroup> wg_broadcast: array<array<vec2<T>, {{ broadcast_pitch }}>, MEMBERS>;
// The entry at the head of such a vector.
var<workgroup> wg_alpha: array<E, MEMBERS>;
// Two gather buffers, for vectors of which each lane publishes its own entries.
var<workgroup> wg_gather: array<array<E, {{ gather_pitch }}>, MEMBERS>;

fn broadcast_entry(member: u32, broadcast_buffer: u32, at: u32) -> E {
    return wg_broadcast[member]{{ "[broadcast_buffer + at]" if complex else "[broadcast_buffer + at / 2u][at % 2u]" }};
}

#if stage != "Whole"
#include "shared/rotation_log.wgsl"
#endif
#for side in sides
// Until the vectors are written, their place holds entry `at` of each reflector k, with τ for its 1.
#set place = "index, 0u, (k * " ~ side.order ~ "u + at) / " ~ n ~ "u, (k * " ~ side.order ~ "u + at) % " ~ n ~ "u"
fn save_{{ side.name }}(index: u32, k: u32, at: u32, entry: E) {
    if (index < params.count && at < {{ side.order }}u) { put_{{ side.name }}({{ place }}, entry); }
}

fn saved_{{ side.name }}(index: u32, k: u32, at: u32) -> E {
    var entry = E(0);
    if (index < params.count && at < {{ side.order }}u) { entry = get_{{ side.name }}({{ place }}); }
    return entry;
}

#endfor
#if not iterates
#include "shared/condensed.wgsl"
#else
// The member whose band this lane diagonalises, if it is under MEMBERS.
var<private> chased: u32;
// By a sweep's parity: each member's rotations in it, and one more than its number if any member has some.
var<workgroup> wg_last: array<array<u32, MEMBERS>, 2>;
var<workgroup> wg_busy: array<atomic<u32>, 2>;
var<workgroup> wg_group_busy: u32;

fn band_row(k: u32) -> vec2<T> {
    return wg_band[chased][k];
}

fn set_band_row(k: u32, entries: vec2<T>) {
    wg_band[chased][k] = entries;
}

#if vectors
var<private> parity: u32;

// Where the rotations of a side begin, in the sweeps of one parity.
fn rotations_of(own_parity: u32, side: u32) -> u32 {
    return (own_parity * {{ sides | length }}u + side) * {{ rotations_len }}u;
}

fn log_rotation(side: u32, k: u32, cs: vec2<T>) {
    wg_broadcast[chased][rotations_of(parity, side) + k] = cs;
}

#endif
#include "shared/chase.wgsl"
#endif
