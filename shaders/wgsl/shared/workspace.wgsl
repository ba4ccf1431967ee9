// A matrix of rows of PITCH entries for each member, which its lanes index freely.
//
// Either a member has one lane, and the workgroup's matrices are interleaved in its memory. Or it has the whole
// workgroup, so that it may branch and loop around barriers; its matrix then lies in storage if it is too large.

#include "shared/dense.wgsl"

const LANES = SIZE / MEMBERS;
const PITCH = {{ pitch }}u;

// The lane's number among those of its member, and where that member's matrix is.
var<private> own_lane: u32;
var<private> own_place: u32;

#if in_storage
fn entry_at(i: u32, j: u32) -> E {
    return get_work(own_place, 0u, i, j);
}

fn set_entry(i: u32, j: u32, x: E) {
    put_work(own_place, 0u, i, j, x);
}
#else
var<workgroup> wg_work: array<E, {{ work_rows }}u * PITCH * MEMBERS>;

fn entry_at(i: u32, j: u32) -> E {
    return wg_work[(i * PITCH + j) * MEMBERS + own_place];
}

fn set_entry(i: u32, j: u32, x: E) {
    wg_work[(i * PITCH + j) * MEMBERS + own_place] = x;
}
#endif

fn swap_entries(one: vec2u, other: vec2u) {
    let x = entry_at(one.x, one.y);
    set_entry(one.x, one.y, entry_at(other.x, other.y));
    set_entry(other.x, other.y, x);
}

// Orders the accesses of a member's lanes to its matrix.
fn synchronise() {
#if size > members and in_storage
    storageBarrier();
#elif size > members
    workgroupBarrier();
#endif
}

#if size > members
var<workgroup> wg_agreed: u32;

#endif
// The largest `value` among the member's lanes. Barriers may depend on it.
fn agreed_max(value: u32) -> u32 {
#if size > members
    if (value != 0u) { atomicMax(&wg_largest[0][0], value); }
    workgroupBarrier(); // Every lane has added.
    if (own_lane == 0u) {
        wg_agreed = atomicLoad(&wg_largest[0][0]);
        atomicStore(&wg_largest[0][0], 0u);
    }
    return workgroupUniformLoad(&wg_agreed);
#else
    return value;
#endif
}

// Gives the member's index in the batch. With one lane a member, that may lie past its end.
fn enter_workspace(group: u32, lane: u32) -> u32 {
    own_lane = lane % LANES;
    own_place = {{ "group" if in_storage else "lane" if size == members else "0u" }};
#if size > members
    clear_members(lane);
    workgroupBarrier(); // The maximum is cleared before any lane adds to it.
#endif
    return {{ "group" if size > members else "group * MEMBERS + lane" }};
}

// Copies A to the rows from `top` on, and gives its largest magnitude.
fn load_workspace(index: u32, top: u32) -> u32 {
    var largest = 0u;
    for (var at = own_lane; at < {{ m * n }}u; at += LANES) {
        let x = get_a(index, 0u, at / {{ n }}u, at % {{ n }}u);
        largest = max(largest, largest_part(x));
        set_entry(top + at / {{ n }}u, at % {{ n }}u, select(x, E(0), largest_part(x) >= INFINITE));
    }
    synchronise();
    return agreed_max(largest);
}

// Multiplies that copy by 2^shift.
fn shift_workspace(top: u32, shift: i32) {
    for (var at = own_lane; at < {{ m * n }}u; at += LANES) {
        set_entry(top + at / {{ n }}u, at % {{ n }}u, entry_at(top + at / {{ n }}u, at % {{ n }}u) * power_of_two(shift));
    }
    synchronise();
}
