// C = A·B, or C less that (gemm). An operand may be a trapezoid of reflectors, whose
// ones and zeros are not stored.
//
// A workgroup owns a tile of C, whose entries are distributed cyclically over DOWN × ACROSS lanes. A and B
// pass through workgroup memory in panels of DEPTH, the next being loaded while one is used. A long
// inner product may be cut into slices, each with a C of its own below the last.
//
// Launch: one workgroup for each member, slice and tile.

#include "shared/views.wgsl"
#from "shared/product.jinja" import record_range
#from "shared/registers.jinja" import raise
#from "shared/vectors.jinja" import add_products, masked, several
#set a_vectors, b_vectors = down * tall // 4, across * wide

const DOWN = {{ down }}u;
const ACROSS = {{ across }}u;
const DEPTH = {{ depth }}u;

alias Four = {{ several(4) }};
// A lane's own rows and columns lie together, four to a vector. The padding spreads k over the banks.
var<workgroup> wg_a: array<array<Four, {{ a_vectors + 1 }}>, DEPTH>;
var<workgroup> wg_b: array<array<Four, {{ b_vectors + 1 }}>, DEPTH>;

#for name, kind in [("a", a_kind), ("b", b_kind)]
fn {{ name }}_entry(index: u32, i: u32, j: u32) -> E {
#if kind == "Full"
    return get_{{ name }}(index, i, j);
#elif kind == "Augmented"
    return select(from_real(T(i == j)), get_{{ name }}(index, i, j), (i > j) | (j >= params.rows));
#else
    return select(from_real(T(i == j)), get_{{ name }}(index, i, j), i {{ ">" if kind == "UnitLower" else "<" }} j);
#endif
}
#endfor

## Runs its body for each vector `at` in row k of a panel that the lane moves. Neighbouring lanes read
## neighbours in memory.
#macro for_moves(vectors, along_k)
#for t in range(0, vectors * depth, size)
            {
                let k = (lane + {{ t }}u) {{ "% DEPTH" if along_k else "/ " ~ vectors ~ "u" }};
                let at = (lane + {{ t }}u) {{ "/ DEPTH" if along_k else "% " ~ vectors ~ "u" }};
                {{ caller(t) }}
            }
#endfor
#endmacro

## Declares next_a{t} and next_b{t}: the lane's share of the panels that begin with term `base`.
#macro load_panels(base, end)
        {{ unroll("var next_a{0} = Four();", range(0, a_vectors * depth, size)) }}
        {{ unroll("var next_b{0} = Four();", range(0, b_vectors * depth, size)) }}
        if ({{ base }} < {{ end }}) {
#call(t) for_moves(a_vectors, a_along_k)
            let row = top + at % DOWN + at / DOWN * 4u * DOWN;
            next_a{{ t }} = Four({% for r in range(4) %}a_entry(index, min(row + {{ r * down }}u, params.rows - 1u), min({{ base }} + k, {{ end }} - 1u)), {% endfor %});
#endcall
#call(t) for_moves(b_vectors, b_along_k)
            let column = left + at % ACROSS + at / ACROSS * 4u * ACROSS;
            next_b{{ t }} = Four({% for c in range(4) %}b_entry(index, min({{ base }} + k, {{ end }} - 1u), min(column + {{ c * across }}u, params.columns - 1u)), {% endfor %});
#endcall
        }
#endmacro

#macro broadcast_panel(name, vectors, along_k, in_range)
#call(t) for_moves(vectors, along_k)
        wg_{{ name }}[k][at] = {{ masked("next_" ~ name ~ t, "vec4(" ~ in_range ~ ")") }};
        {{ raise("largest", each("next_{0}{1}[{2}]", [name], [t], 4)) if checks }}
#endcall
#endmacro

#macro multiply_panels()
#for k in range(depth)
            {{ unroll("let b{0}_{1} = wg_b[{0}][q + {1}u * ACROSS];", [k], wide) }}
#for four in range(tall // 4)
            let a{{ k }}_{{ four }} = wg_a[{{ k }}][p + {{ four * down }}u];
#for r in range(4)
#for w in range(wide)
            {{ add_products("sums" ~ (4 * four + r) ~ "_" ~ w, "a" ~ k ~ "_" ~ four ~ "[" ~ r ~ "]", "b" ~ k ~ "_" ~ w, swapped) }}
#endfor
#endfor
#endfor
#endfor
#endmacro

## Runs its body for each of the lane's sums, which belongs to entry (i, j) of C.
#macro for_sums()
#for r in range(tall)
#for c in range(4 * wide)
    {
        let i = top + p + {{ r * down }}u;
        let j = left + q + {{ c * across }}u;
        {{ caller("sums" ~ r ~ "_" ~ (c // 4) ~ "[" ~ (c % 4) ~ "]") }}
    }
#endfor
#endfor
#endmacro

## Stores the sums for which `is_inside` holds. All of C is read before any is written, so that the loads need not wait
## for each other.
#macro store_sums(is_inside)
#if update == "Subtract"
#call(sum) for_sums()
    var old = E(0);
    if ({{ is_inside }}) { old = get_c(index, i, j); }
    {{ sum }} = old - {{ sum }};
#endcall
#endif
#call(sum) for_sums()
    if ({{ is_inside }}) { put_c(index, slice * params.rows + i, j, {{ sum }}); }
#endcall
#endmacro

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = vec2(DOWN * {{ tall }}u, ACROSS * {{ 4 * wide }}u);
    let tiles = (vec2(params.rows, params.columns) + tile - 1u) / tile;
    let left = group_of(group) % tiles.y * tile.y;
    let top = group_of(group) / tiles.y % tiles.x * tile.x;
    let slice = group_of(group) / (tiles.x * tiles.y) % params.slices;
    let index = group_of(group) / (tiles.x * tiles.y * params.slices);
    if (params.lower != 0u && left >= top + tile.x) { return; }
    let first = slice * params.slice_depth;
    let end = min(first + params.slice_depth, params.depth);
    let p = lane / ACROSS;
    let q = lane % ACROSS;
    {{ unroll("var sums{0}_{1} = Four();", tall, wide) }}
    var largest = 0u;

    for (var base = first; base < end + DEPTH; base += DEPTH) {
        {{ load_panels("base", "end") }}
        if (base > first) { {{ multiply_panels() }} }
        if (base >= end) { break; }
        workgroupBarrier(); // The last panels have been used.
        {{ broadcast_panel("a", a_vectors, a_along_k, "base + k < end") }}
        {{ broadcast_panel("b", b_vectors, b_along_k, "base + k < end") }}
        workgroupBarrier(); // The next are published.
    }

    let all_columns = select(0xffffffffu, 0u, params.lower != 0u);
#if has_interior
    if (top + tile.x <= params.rows && left + tile.y <= min(params.columns, top | all_columns)) {
        {{ store_sums("true") }}
    } else
#endif
    {
        {{ store_sums("i < params.rows && j < min(params.columns, (i + 1u) | all_columns)") }}
    }
    {{ record_range("largest") if checks }}
}
