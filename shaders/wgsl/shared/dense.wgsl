// What the dense kernels share: their operands, and what the lanes of one member agree on.
//
// A workgroup of SIZE lanes works on MEMBERS members of the batch. Each operand `x` has the
// functions get_x or put_x, with its strides compiled in. A staged operand also has a place in
// the member's tile of workgroup memory, and fetch_x or flush_x to move it with coalesced accesses.

#include "shared/scalar.wgsl"

const SIZE = {{ size }}u;
const MEMBERS = {{ members }}u;

const NON_FINITE = -1i;
const OVERFLOW = -2i;

struct Params {
    // Where each operand's first member begins in its binding.
    starts: array<vec4u, 2>,
    count: u32,
    zero: u32,
    // For Jacobi. The tolerance is a magnitude less that of 1, wrapped.
    max_sweeps: u32,
    tolerance: u32,
    statistics: u32,
}
@group(0) @binding(0) var<uniform> params: Params;

#if pitch
const PITCH = {{ pitch }}u;
var<workgroup> wg_tile: array<T, MEMBERS * PITCH>;
#endif

#for x in operands
@group(0) @binding({{ loop.index }})
var<storage, {{ "read_write" if x.written else "read" }}> {{ x.name }}: array<{{ x.scalar }}>;

fn {{ x.name }}_at(index: u32, i: u32, j: u32) -> u32 {
    return params.starts[{{ loop.index0 // 4 }}][{{ loop.index0 % 4 }}] + index * {{ x.batch_stride }}u
        + i * {{ x.row_stride }}u + j * {{ x.col_stride }}u;
}
#for write in ([false] if x.read else []) + ([true] if x.written else [])
#if x.tile is not none
#set len = x.rows * x.cols
#set turns = range((members * len + size - 1) // size)

fn {{ "flush" if write else "fetch" }}_{{ x.name }}(group: u32, lane: u32) {
    let first = group * MEMBERS;
    let entries = min(params.count - first, MEMBERS) * {{ len }}u;
#for turn in turns
    let e{{ turn }} = {{ "" if write else "min(entries - 1u, " }}lane + {{ turn * size }}u{{ "" if write else ")" }};
#if x.packed
#set stored = x.name ~ "[" ~ x.name ~ "_at(first, 0u, 0u) + e" ~ turn ~ "]"
#else
#set stored = x.name ~ "[" ~ x.name ~ "_entry(first, e" ~ turn ~ ")]"
#endif
#if write
    if (e{{ turn }} < entries) { {{ stored }} = wg_tile[{{ x.name }}_slot(e{{ turn }})]; }
#else
    let value{{ turn }} = {{ stored }};
#endif
#endfor
#for turn in ([] if write else turns)
    if (lane + {{ turn * size }}u < MEMBERS * {{ len }}u) {
        wg_tile[{{ x.name }}_slot(lane + {{ turn * size }}u)] = value{{ turn }};
    }
#endfor
}
#endif
#endfor
#if x.tile is not none
#set len = x.rows * x.cols

// Entries are counted row by row through the workgroup's members.
fn {{ x.name }}_entry(first: u32, e: u32) -> u32 {
    return {{ x.name }}_at(first + e / {{ len }}u, e % {{ len }}u / {{ x.cols }}u, e % {{ x.cols }}u);
}
fn {{ x.name }}_slot(e: u32) -> u32 {
    return {{ x.tile }}u + e + e / {{ len }}u * (PITCH - {{ len }}u);
}
#endif

// get_x and put_x go to the tile if the operand is staged, and straight to its buffer if not.
#if x.tile is not none
#set entry = "wg_tile[member * PITCH + " ~ x.tile ~ "u + i * " ~ x.cols ~ "u + j]"
#else
#set entry = x.name ~ "[" ~ x.name ~ "_at(index, i, j)]"
#endif
#if x.read
fn get_{{ x.name }}(index: u32, member: u32, i: u32, j: u32) -> {{ x.scalar }} {
    return {{ entry }};
}
#endif
#if x.written
fn put_{{ x.name }}(index: u32, member: u32, i: u32, j: u32, value: {{ x.scalar }}) {
    {{ entry }} = value;
}
#endif

#endfor
#if size > members
var<workgroup> wg_largest: array<atomic<u32>, MEMBERS>;
#endif

// The largest `value` among the lanes of a member. Every lane of the workgroup calls it.
fn member_max(lane: u32, member: u32, value: u32) -> u32 {
#if size > members
    if (lane < MEMBERS) { atomicStore(&wg_largest[lane], 0u); }
    workgroupBarrier(); // The slots are clear before any lane adds to them.
    if (value != 0u) { atomicMax(&wg_largest[member], value); }
    workgroupBarrier(); // Every lane has added before any reads.
    let largest = atomicLoad(&wg_largest[member]);
    workgroupBarrier(); // Every lane has read before the next call clears.
    return largest;
#else
    return value;
#endif
}

fn member_any(lane: u32, member: u32, flag: bool) -> bool {
    return member_max(lane, member, u32(flag)) != 0u;
}

fn status_of(spoilt: bool, overflowed: bool, otherwise: i32) -> i32 {
    return select(select(otherwise, OVERFLOW, overflowed), NON_FINITE, spoilt);
}
