// C = A·B (gemm) in f32, where the matrices are whole tiles and lie in aligned packs of four. No index needs a test.
//
// A workgroup owns a tile of C, whose blocks of 4×4 are distributed cyclically over DOWN × ACROSS lanes. A and B pass
// through workgroup memory in panels of DEPTH, two at a time: one is loaded while the other is used. An operand whose packs
// lie `along_k` is seen with k as its second index, and is transposed in blocks on the way.
//
// Launch: one workgroup for each member and tile.

#include "shared/views.wgsl"
#include "shared/range.wgsl"
#from "shared/product.jinja" import record_range
#from "shared/registers.jinja" import raise
#set a_packs, b_packs = down * tall // 4, across * wide

const DOWN = {{ down }}u;
const ACROSS = {{ across }}u;
const DEPTH = {{ depth }}u;

// By the parity of the panel: for each k, the tile's rows of A or its columns of B.
var<workgroup> wg_a: array<array<array<vec4<T>, {{ a_packs + 1 }}>, DEPTH>, 2>;
var<workgroup> wg_b: array<array<array<vec4<T>, {{ b_packs + 1 }}>, DEPTH>, 2>;

## Runs its body for each block t of a panel that the lane moves: the terms from `k` on of pack `at`.
#macro for_blocks(packs, along_k)
#for t in range(0, packs * depth // 4, size)
        if ({{ "true" if t + size <= packs * depth // 4 else "lane < " ~ (packs * depth // 4 - t) ~ "u" }}) {
            let k = (lane + {{ t }}u) {{ "% (DEPTH / 4u)" if along_k else "/ " ~ packs ~ "u" }} * 4u;
            let at = (lane + {{ t }}u) {{ "/ (DEPTH / 4u)" if along_k else "% " ~ packs ~ "u" }};
            {{ caller(t) }}
        }
#endfor
#endmacro

## Declares {name}{t}_{r}: the lane's blocks of the panel that begins with term `base`, in a tile that begins at `first`.
#macro load_panel(name, packs, along_k, first, base)
        {{ unroll("var {0}{1}_{2} = vec4<T>(0);", [name], range(0, packs * depth // 4, size), 4) }}
#call(t) for_blocks(packs, along_k)
#for r in range(4)
            {{ name }}{{ t }}_{{ r }} = get_{{ name }}(index, {% if along_k %}{{ first }} + 4u * at + {{ r }}u, ({{ base }} + k) / 4u{% else %}{{ base }} + k + {{ r }}u, {{ first }} / 4u + at{% endif %});
#endfor
#endcall
#endmacro

## Publishes them, and raises `largest` if this tile `checks_it`.
#macro publish_panel(name, packs, along_k, parity, checks_it)
#call(t) for_blocks(packs, along_k)
#for r in range(4)
            wg_{{ name }}[{{ parity }}][k + {{ r }}u][at] = {{ "vec4(" ~ each("{0}{1}_{3}[{2}]", [name], [t], [r], 4) | join(", ") ~ ")" if along_k else name ~ t ~ "_" ~ r }};
#endfor
#if checks
            if ({{ checks_it }}) { {{ raise("largest", each("{0}{1}_{2}[{3}]", [name], [t], 4, 4)) }} }
#endif
#endcall
#endmacro

## The columns of every other row go backwards, so that each product shares an operand with the one before it.
#macro multiply_panels(parity)
        for (var first = 0u; first < no_unroll(DEPTH); first += {{ unrolled }}u) {
#for k in range(unrolled)
            {{ unroll("let of_b{1}_{2} = wg_b[{0}][(first & (DEPTH - " ~ unrolled ~ "u)) + {1}u][q + {2}u * ACROSS];", [parity], [k], wide) }}
            {{ unroll("let of_a{1}_{2} = wg_a[{0}][(first & (DEPTH - " ~ unrolled ~ "u)) + {1}u][p + {2}u * DOWN];", [parity], [k], tall // 4) }}
#for r in range(tall)
#for c in (range(4 * wide) if r % 2 == 0 else range(4 * wide) | reverse)
            sums{{ r }}_{{ c // 4 }}[{{ c % 4 }}] += of_a{{ k }}_{{ r // 4 }}[{{ r % 4 }}] * of_b{{ k }}_{{ c // 4 }}[{{ c % 4 }}];
#endfor
#endfor
#endfor
        }
#endmacro

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = vec2(DOWN * {{ tall }}u, ACROSS * {{ 4 * wide }}u);
    let tiles = vec2(params.rows, params.columns) / tile;
    let left = group_of(group) % tiles.y * tile.y;
    let top = group_of(group) / tiles.y % tiles.x * tile.x;
    let index = group_of(group) / (tiles.x * tiles.y);
    // A warp is 4 lanes down and 8 across, so that it reads few packs of each operand.
    let p = lane / 8u % DOWN;
    let q = lane % 8u + lane / (8u * DOWN) * 8u;
    {{ unroll("var sums{0}_{1} = vec4<T>(0);", tall, wide) }}
    var largest = 0u;

    {
        {{ load_panel("a", a_packs, a_along_k, "top", "0u") }}
        {{ load_panel("b", b_packs, b_along_k, "left", "0u") }}
        {{ publish_panel("a", a_packs, a_along_k, "0", "left == 0u") }}
        {{ publish_panel("b", b_packs, b_along_k, "0", "top == 0u") }}
    }
    for (var base = 0u; base < params.depth; base += DEPTH) {
        let parity = base / DEPTH % 2u;
        // After the last panel it is loaded again, which costs less than a branch.
        let next = min(base + DEPTH, params.depth - DEPTH);
        {{ load_panel("a", a_packs, a_along_k, "top", "next") }}
        {{ load_panel("b", b_packs, b_along_k, "left", "next") }}
        workgroupBarrier(); // These panels are published, and the last have been used.
        {{ multiply_panels("parity") }}
        {{ publish_panel("a", a_packs, a_along_k, "1u - parity", "left == 0u") }}
        {{ publish_panel("b", b_packs, b_along_k, "1u - parity", "top == 0u") }}
    }

    // A pack is stored from neighbouring registers. Sums that lay so would share a register bank with B's entries.
    {{ unroll("sums{0}_{1}[{2}] = no_reassociate(sums{0}_{1}[{2}]);", tall, wide, 4) }}
#for r in range(tall)
    {{ unroll("put_c(index, top + 4u * (p + {1}u * DOWN) + {2}u, left / 4u + q + {3}u * ACROSS, sums{0}_{3});", [r], [r // 4], [r % 4], wide) }}
#endfor
    {{ record_range("largest") if checks }}
}
