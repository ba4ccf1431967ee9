// The matrix exponential, by scaling and squaring.
//
// A member has five matrices, in tiles of TILE × TILE entries. Lanes own tiles, and sum one at a time in the
// registers s{r}_{c}. A tile ends with one more pack, which spreads tiles over the banks. On the diagonal that has
// the rows whose 1 is kept apart, as bits. Matrices that are too large for workgroup memory lie in storage.
//
// Launch: MEMBERS × LANES lanes a workgroup.

#include "shared/exponential.wgsl"
#from "shared/dense.jinja" import prologue, reduce_status
#from "shared/registers.jinja" import raise
#from "shared/vectors.jinja" import pack_from, part
#set sums = each("s{0}_{1}", tile, tile)

alias Pack = {{ "vec" ~ pack ~ "<T>" if pack > 1 else "E" }};

const N = {{ n }}u;
const LANES = SIZE / MEMBERS;
const TILE = {{ tile }}u;
const ACROSS = (N + TILE - 1u) / TILE;
const TILES = ACROSS * ACROSS;
const PACKS = TILE * TILE / {{ pack }}u;
const ALL_ROWS = (1u << TILE) - 1u;

// The matrices. The result goes back and forth between the last two.
const A = 0u;
const SQUARE = 1u;
const CUBE = 2u;
const RESULT = 3u;

#if not in_storage
var<workgroup> wg_work: array<Pack, MEMBERS * 5u * TILES * (PACKS + 1u)>;
#endif
var<workgroup> wg_most_squarings: u32;

// Where a tile begins. `place` is the member's own number, in the workgroup or for storage in the batch.
fn tile_at(place: u32, matrix: u32, row: u32, column: u32) -> u32 {
    return ((place * 5u + matrix) * TILES + row * ACROSS + column) * (PACKS + 1u);
}

fn pack_at(at: u32) -> Pack {
    return {{ "work[at]" if in_storage else "wg_work[at]" }};
}

fn set_pack(at: u32, x: Pack) {
    {{ "work[at]" if in_storage else "wg_work[at]" }} = x;
}

fn synchronise() {
#if in_storage
    storageBarrier();
#else
    workgroupBarrier();
#endif
}

fn rows_apart(place: u32, matrix: u32, row: u32) -> u32 {
    return u32(pack_at(tile_at(place, matrix, row, row) + PACKS).x);
}

## Runs its body for each of the lane's tiles, which lies in `row` and `column`.
#macro for_tiles()
    for (var own = j; own < TILES; own += LANES) {
        let row = own / ACROSS;
        let column = own % ACROSS;
        {{ caller() }}
    }
#endmacro

## Declares name{r}_{c}.
#macro load_tile(name, matrix, row="row", column="column")
        let {{ name }}_start = tile_at(place, {{ matrix }}, {{ row }}, {{ column }});
#for x in each(name ~ "{0}_{1}", tile, tile)
#if loop.index0 % pack == 0
        let {{ name }}_pack{{ loop.index0 // pack }} = pack_at({{ name }}_start + {{ loop.index0 // pack }}u);
#endif
        let {{ x }} = {{ part(name ~ "_pack" ~ loop.index0 // pack, loop.index0 % pack, pack) }};
#endfor
#endmacro

#macro store_tile(matrix)
#for at in range(0, tile * tile, pack)
        set_pack(tile_at(place, {{ matrix }}, row, column) + {{ loop.index0 }}u, {{ pack_from(sums, at) }});
#endfor
#endmacro

#macro multiply(left, right)
        {{ unroll("var {0} = E(0);", sums) }}
        for (var k = 0u; k < ACROSS; k++) {
            {{ load_tile("left", left, column="k") }}
            {{ load_tile("right", right, row="k") }}
            {{ unroll("s{1}_{2} = plus_times(s{1}_{2}, left{1}_{0}, right{0}_{2});", tile, tile, tile) }}
        }
#endmacro

## Adds multiples of I, A and A², and stores the sums with the 1 of every row apart.
#macro finish_step(c, matrix)
        {{ load_tile("first", "A") }}
        {{ load_tile("second", "SQUARE") }}
        {{ unroll("s{1}_{2} = s{1}_{2} + {0}.z * second{1}_{2} + {0}.y * first{1}_{2};", [c], tile, tile) }}
        {{ unroll("s{1}_{1} += from_real(select(T(0), {0}.x, row == column));", [c], tile) }}
        {{ store_tile(matrix) }}
        set_pack(tile_at(place, {{ matrix }}, row, column) + PACKS, Pack(T(ALL_ROWS)));
#endmacro

## Whether entry (r, c) of the lane's tile lies in the matrix. With `&&`, SwiftShader would take minutes to compile it.
{% macro inside(r, c) %}(row * TILE + {{ r }}u < N) & (column * TILE + {{ c }}u < N){% endmacro %}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    {{ prologue() }}
    let place = {{ "index" if in_storage else "member" }};
    var own_norm = 0u;
    for (var column = j; column < N; column += LANES) {
        var sum = T(0);
        var largest = 0u;
        for (var i = 0u; i < N; i++) {
            let x = get_a(load_index, 0u, i, column);
            largest = max(largest, largest_part(x));
            sum += norm_term(x);
        }
        own_norm = max(own_norm, select(magnitude(sum), INFINITE, largest >= INFINITE));
    }
    let norm = member_max(0u, member, own_norm);
    let non_finite = norm >= INFINITE;
    let squarings = squarings_for(norm);
    if (lane == 0u) {
        var most = 0u;
        for (var other = 0u; other < MEMBERS; other++) { most = max(most, squarings_for(atomicLoad(&wg_largest[other][0]))); }
        wg_most_squarings = most;
    }

#call for_tiles()
#for r in range(tile)
#for c in range(tile)
        let given{{ r }}_{{ c }} = get_a(load_index, 0u, min(row * TILE + {{ r }}u, N - 1u), min(column * TILE + {{ c }}u, N - 1u));
        let s{{ r }}_{{ c }} = select(E(0), shifted_entry(given{{ r }}_{{ c }}, -i32(squarings)), {{ inside(r, c) }});
#endfor
#endfor
        {{ store_tile("A") }}
#endcall
    for (var power = SQUARE; power <= CUBE; power++) {
        synchronise();
#call for_tiles()
        {{ multiply("power - 1u", "A") }}
        {{ store_tile("power") }}
        if (power == CUBE) {
            {{ unroll("{0} *= HIGHEST.w;", sums) }}
            {{ finish_step("HIGHEST", "RESULT") }}
        }
#endcall
    }
    var result = RESULT;
    for (var step = 0u; step < HORNER_STEPS; step++) {
        synchronise();
        let c = coefficients(step);
#call for_tiles()
        {{ multiply("result", "CUBE") }}
        {{ finish_step("c", "2u * RESULT + 1u - result") }}
#endcall
        result = 2u * RESULT + 1u - result;
    }

    let most_squarings = workgroupUniformLoad(&wg_most_squarings);
    for (var turn = 0u; turn < most_squarings; turn++) {
        synchronise();
        if (turn < squarings) {
#call for_tiles()
            {{ multiply("result", "result") }}
            {{ load_tile("x", "result") }}
            var rows = rows_apart(place, result, row);
            let columns = rows_apart(place, result, column);
            {{ unroll("let row_one{0} = T((rows >> {0}u) & 1u); let column_one{0} = T((columns >> {0}u) & 1u);", tile) }}
            {{ unroll("s{0}_{1} += (row_one{0} + column_one{1}) * x{0}_{1};", tile, tile) }}
            {{ unroll("if ((row == column) & (re(s{0}_{0}) < T(-0.5))) { s{0}_{0} += from_real(row_one{0}); rows &= ~(1u << {0}u); }", tile) }}
            {{ store_tile("2u * RESULT + 1u - result") }}
            set_pack(tile_at(place, 2u * RESULT + 1u - result, row, column) + PACKS, Pack(T(rows)));
#endcall
            result = 2u * RESULT + 1u - result;
        }
    }

    var peak = 0u;
#call for_tiles()
        {{ load_tile("x", "result") }}
        var rows = 0u;
        if (row == column) { rows = rows_apart(place, result, row); }
        {{ raise("peak", each("x{0}_{1}", tile, tile)) }}
#for r in range(tile)
#for c in range(tile)
        if (live & {{ inside(r, c) }}) {
            let entry = x{{ r }}_{{ c }}{{ " + from_real(T((rows >> " ~ r ~ "u) & 1u))" if r == c }};
            put_x(index, 0u, row * TILE + {{ r }}u, column * TILE + {{ c }}u, select(entry, E(nan()), non_finite));
        }
#endfor
#endfor
#endcall
    {{ reduce_status("non_finite", "peak >= INFINITE") }}
}
