// LU of a panel of up to WIDTH columns with partial pivoting, in place (getf2), with subgroups. The panel begins at row
// `offset` of its matrix.
//
// Lane j owns the rows j, j + SIZE, …, each in a slot of registers, and notes the positions that the swaps give them. At
// step k each subgroup publishes its best row, and after one barrier all find the best of those. Each update rotates
// the rows left by one register, so that all steps share one loop body.
//
// Launch: one workgroup a member.

#include "shared/views.wgsl"
#include "shared/range.wgsl"
#include "shared/pivot_search.wgsl"
#from "shared/pieces.jinja" import find_move
#from "shared/registers.jinja" import declare, load_packs, store_packs
#from "shared/vectors.jinja" import several

const WIDTH = {{ width }}u;
const PIECE = {{ piece }}u;
const SUBGROUPS = {{ subgroups }}u;

alias Pack = {{ several(pack) }};
// By the parity of the step: each subgroup's best row, its size, and its position times SUBGROUPS plus that subgroup.
var<workgroup> wg_rows: array<array<array<Pack, {{ width // pack }}>, SUBGROUPS>, 2>;
var<workgroup> wg_sizes: array<array<T, SUBGROUPS>, 2>;
var<workgroup> wg_places: array<array<u32, SUBGROUPS>, 2>;
// Some columns of a slot on their way from or to memory, and the positions of its rows.
var<workgroup> wg_piece: array<array<E, PIECE + 1u>, SIZE>;
var<workgroup> wg_positions: array<u32, SIZE>;

## Runs its body for each entry t that the lane moves of a piece, with what find_move declares.
#macro for_moves()
#for t in range(piece)
    {
        {{ find_move(t) }}
        {{ caller(t) }}
    }
#endfor
#endmacro

## Declares a{s}_{c} and position{s}. Outside the panel, its last row and column repeat.
#macro load_rows()
    {{ declare(each("a{0}_{1}", slots, width)) }}
#for s in range(slots)
    var position{{ s }} = lane + {{ s * size }}u;
#for left in range(0, width, piece)
#call(t) for_moves()
        a{{ s }}_{{ left + t }} = get_a(index, min(owner + {{ s * size }}u, params.rows - 1u), min(at + {{ left }}u, params.columns - 1u));
#endcall
#endfor
#endfor
#for s in range(slots)
#for left in range(0, width, piece)
#if s + left > 0
    workgroupBarrier(); // The last piece has been read.
#endif
#call(t) for_moves()
        wg_piece[owner][at] = a{{ s }}_{{ left + t }};
#endcall
    workgroupBarrier(); // The next is published.
#for t in range(piece)
    a{{ s }}_{{ left + t }} = wg_piece[lane][{{ t }}];
#endfor
#endfor
#endfor
#endmacro

#macro store_rows()
    storageBarrier(); // All rows have been loaded.
#for s in range(slots)
#for left in range(0, width, piece)
#if s + left > 0
    workgroupBarrier(); // The last piece has been stored.
#endif
    wg_positions[lane] = position{{ s }};
#for t in range(piece)
    wg_piece[lane][{{ t }}] = a{{ s }}_{{ left + t }};
#endfor
    workgroupBarrier(); // The next is ready to be stored.
#call(t) for_moves()
        let j = (at + {{ left }}u + params.columns) % WIDTH;
        let entry = wg_piece[owner][at];
        if ((wg_positions[owner] < params.rows) & (j < params.columns)) { put_a(index, wg_positions[owner], j, entry); }
#endcall
#endfor
#endfor
#endmacro

## Publishes the best of the subgroup's rows from position k on.
#macro publish_candidate(parity)
        var size = T(0);
        var own = NO_PLACE;
#for s in range(slots)
        let size{{ s }} = pivot_size(a{{ s }}_0);
        let leads{{ s }} = (position{{ s }} - k < params.rows - k) & ((own == NO_PLACE) | (size{{ s }} > size) | ((size{{ s }} == size) & (position{{ s }} < own)));
        size = select(size, size{{ s }}, leads{{ s }});
        own = select(own, position{{ s }}, leads{{ s }});
#endfor
        let best = find_pivot(size, own).x;
        if ((own == best) & ((own != NO_PLACE) | (subgroup_lane == 0u))) {
            wg_sizes[{{ parity }}][subgroup] = size;
            wg_places[{{ parity }}][subgroup] = select(own * SUBGROUPS + subgroup, NO_PLACE, own == NO_PLACE);
#for s in range(slots)
            if (position{{ s }} == best) { {{ store_packs("wg_rows[" ~ parity ~ "][subgroup]", each("a{0}_{1}", [s], width)) }} }
#endfor
        }
#endmacro

## Finds the pivot among the candidates, and updates the rows after k. Lane k notes the pivot's place.
#macro eliminate(parity)
        let chosen = find_pivot(wg_sizes[{{ parity }}][subgroup_lane % SUBGROUPS], wg_places[{{ parity }}][subgroup_lane % SUBGROUPS]).x;
        let place = chosen / SUBGROUPS;
        {{ load_packs("u", "wg_rows[" ~ parity ~ "][chosen % SUBGROUPS]", width) }}
        let by = divisor(u0);
        // The columns before k have rotated to the end, and are finished.
        {{ unroll("let step{0} = select(E(0), u{0}, k + {0}u < WIDTH);", range(1, width)) }}
#for s in range(slots)
        position{{ s }} = swapped(position{{ s }}, k, place);
        let l{{ s }} = select(E(0), divided(a{{ s }}_0, by), position{{ s }} > k);
        let finished{{ s }} = select(a{{ s }}_0, l{{ s }}, position{{ s }} > k);
#for c in range(1, width)
        a{{ s }}_{{ c - 1 }} = minus_times(a{{ s }}_{{ c }}, step{{ c }}, l{{ s }});
#endfor
        a{{ s }}_{{ width - 1 }} = finished{{ s }};
#endfor
        own_place = select(own_place, place, lane == k);
        failure = max(failure, select(0u, failed_at(params.offset + k), is_zero(u0)));
#endmacro

@compute @workgroup_size(SIZE)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) subgroup_lane: u32,
) {
    let index = group_of(group);
    {{ load_rows() }}
    var own_place = 0u;
    var failure = 0u;
    for (var k = 0u; k < params.columns; k++) {
        {{ publish_candidate("k % 2u") }}
        workgroupBarrier(); // The candidates are published, and step k − 1 has read the other buffers.
        {{ eliminate("k % 2u") }}
    }
    {{ store_rows() }}
    if (lane < params.columns) { put_pivots(index, 0u, lane, i32(params.offset + own_place)); }
    if (lane == 0u) { raise_state(index, 0u, FAILURE, failure); }
}
