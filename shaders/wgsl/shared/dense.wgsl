// What the dense kernels share: their operands, and max-reductions across the lanes of one member.
//
// A workgroup of SIZE lanes works on MEMBERS members of the batch. Each operand `x` has the
// functions get_x or put_x, with its strides and conjugation compiled in. Those of a staged operand go to
// its tile of workgroup memory instead. Those of an operand in packs take the j-th pack from the start
// of row i, and count `member` from `index`.

#include "shared/scalar.wgsl"
#include "shared/status.wgsl"
#from "shared/outer_axes.jinja" import outer_params, outer_steps
#from "shared/staging.jinja" import staging_functions

const SIZE = {{ size }}u;
const MEMBERS = {{ members }}u;

struct Params {
    // Where each operand's first member begins in its binding.
    starts: array<vec4u, 2>,
    count: u32,
    zero: u32,
#for x in operands if x.outer_axes
    {{ outer_params(x.name, x.outer_axes) }}
#endfor
    {{ unroll("{0}: u32,", numbers) }}
}
@group(0) @binding(0) var<uniform> params: Params;

## A tile of packs has a row a member, so that a lane's own entries need no index arithmetic.
#for tile in tiles
#if tile.pitch == 0
// One pack a member coalesces as it is, and so stays with its lane.
var<private> own_pack{{ loop.index0 }}: vec{{ tile.pack }}<{{ tile.scalar }}>;
#elif tile.pack > 1
var<workgroup> wg_tile{{ loop.index0 }}: array<array<vec{{ tile.pack }}<{{ tile.scalar }}>, {{ tile.pitch }}>, MEMBERS>;

// Where a pack lies in its member's row. Rows of even length are rotated, to spread over the banks.
fn place{{ loop.index0 }}(member: u32, pack: u32) -> u32 {
    return {{ "pack" if tile.pitch % 2 else "(pack + member / " ~ (8 // tile.pitch) ~ "u) % " ~ tile.pitch ~ "u" }};
}
#else
var<workgroup> wg_tile{{ loop.index0 }}: array<{{ tile.scalar }}, MEMBERS * {{ tile.pitch }}u>;
#endif
#endfor

#for x in operands
#set unit = tiles[x.tile].pack if x.tile is not none else pack if x.in_packs else 1
#set value = "vec" ~ unit ~ "<T>" if x.in_packs else x.scalar
#set element = x.scalar if unit == 1 else "vec" ~ unit ~ "<" ~ x.scalar ~ ">"
@group(0) @binding({{ loop.index }})
var<storage, {{ "read_write" if x.written else "read" }}> {{ x.name }}: array<{{ element }}>;

fn {{ x.name }}_at(index: u32, i: u32, j: u32) -> u32 {
    return params.starts[{{ loop.index0 // 4 }}][{{ loop.index0 % 4 }}] + index * {{ x.batch_stride }}u
        + i * {{ x.row_stride }}u + j * {{ x.col_stride }}u{{ outer_steps(x.name, x.outer_axes) }};
}

#if x.in_packs
#set entry = x.name ~ "[" ~ x.name ~ "_at(index, 0u, 0u) / " ~ unit ~ "u + member * " ~ (x.rows * x.cols // unit) ~ "u + j + i * " ~ (x.cols // unit) ~ "u]"
#elif x.tile is none
#set entry = x.name ~ "[" ~ x.name ~ "_at(index, i, j)]"
#else
#set at = "(i * " ~ x.cols ~ "u + j)"
#if tiles[x.tile].pitch == 0
#set entry = "own_pack" ~ x.tile ~ "[" ~ at ~ "]"
#elif unit > 1
#set entry = "wg_tile" ~ x.tile ~ "[member][place" ~ x.tile ~ "(member, " ~ at ~ " / " ~ unit ~ "u)][" ~ at ~ " % " ~ unit ~ "u]"
#else
#set entry = "wg_tile" ~ x.tile ~ "[member * " ~ tiles[x.tile].pitch ~ "u + " ~ at ~ "]"
#endif
{{ staging_functions(x, element, unit) }}
#endif
#if x.read
fn get_{{ x.name }}(index: u32, member: u32, i: u32, j: u32) -> {{ value }} {
    return {{ "conj" if x.conjugated }}({{ entry }});
}
#endif
#if x.read and x.in_packs
fn {{ x.name }}_entry(index: u32, i: u32, j: u32) -> T {
    let at = {{ x.name }}_at(index, i, j);
    return {{ x.name }}[at / {{ unit }}u][at % {{ unit }}u];
}
#endif
#if x.written
fn put_{{ x.name }}(index: u32, member: u32, i: u32, j: u32, entry: {{ value }}) {
    {{ entry }} = {{ "conj" if x.conjugated }}(entry);
}
#endif

#endfor
#if size > members and not is_subgroup
// A running maximum for each member and reduction.
var<workgroup> wg_largest: array<array<atomic<u32>, {{ reductions }}>, MEMBERS>;
#endif

// Every lane calls this first. If a member has several lanes, a barrier must follow before member_max.
fn clear_members(lane: u32) {
#if size > members and not is_subgroup
    if (lane < MEMBERS) {
        {{ unroll("atomicStore(&wg_largest[lane][{0}], 0u);", reductions) }}
    }
#endif
}

// The largest `value` among the lanes of a member. Every lane calls it. A reduction that is
// used again, after a barrier, keeps its earlier maximum. A member that `is_subgroup` has neither
// that nor a barrier.
fn member_max(reduction: u32, member: u32, value: u32) -> u32 {
#if size > members and not is_subgroup
    if (value != 0u) { atomicMax(&wg_largest[member][reduction], value); }
    workgroupBarrier(); // Every lane has added before any reads.
    return atomicLoad(&wg_largest[member][reduction]);
#elif is_subgroup
    return subgroupMax(value);
#else
    return value;
#endif
}

fn member_any(reduction: u32, member: u32, flag: bool) -> bool {
    return member_max(reduction, member, u32(flag)) != 0u;
}
