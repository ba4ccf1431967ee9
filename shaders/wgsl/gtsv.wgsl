// Short tridiagonal systems, by elimination with partial pivoting (gtsv).
//
// All lanes stage the workgroup's systems in its memory, and then a lane solves one there. The second diagonal above
// U's own takes the place of the lower one.
//
// Launch: SIZE lanes a workgroup, of which MEMBERS solve.

#include "shared/dense.wgsl"
#include "shared/range.wgsl"
#from "shared/dense.jinja" import flush_outputs

const N = {{ n }}u;
const P = {{ p }}u;

## Entry `at` of the member's part of a tile.
{% macro staged(tile, at) %}wg_tile{{ tile }}[member * {{ tiles[tile].pitch }}u + {{ at }}]{% endmacro %}
{% macro side(i) %}{{ staged(0, "(" ~ i ~ ") * P + j") }}{% endmacro %}

#if n > 1
// Row k + 1 of the matrix, from column k on. It is loaded a step ahead of its use.
fn row_after(member: u32, k: u32) -> array<E, 3> {
    let at = min(k, N - 2u);
    let after = select(E(0), get_upper(0u, member, min(k + 1u, N - 2u), 0u), k + 2u < N);
    return array<E, 3>(get_lower(0u, member, at, 0u), get_diagonal(0u, member, at + 1u, 0u), after);
}
#endif

// Gives the failure code. Each row of U is stored with the reciprocal of its pivot, at a scale where that is normal.
fn solve(member: u32) -> u32 {
    var failure = 0u;
    var largest = 0u;
    for (var at = 0u; at < N * P; at++) {
        largest = max(largest, largest_part({{ staged(0, "at") }}));
        {{ staged(0, "at") ~ " = get_b(0u, member, at / P, at % P);" if complex }}
    }
    // The row that is still to be eliminated from.
    var own = get_diagonal(0u, member, 0u, 0u);
    largest = max(largest, largest_part(own));
    var peak = 0u;
#if n > 1
    var beside = get_upper(0u, member, 0u, 0u);
    largest = max(largest, largest_part(beside));
    var ahead = row_after(member, 0u);
    for (var k = 0u; k + 1u < N; k++) {
        let row = ahead;
        ahead = row_after(member, k + 1u);
        largest = max(max(largest, largest_part(row[0])), max(largest_part(row[1]), largest_part(row[2])));
        let swaps = pivot_size(row[0]) > pivot_size(own);
        let pivot = select(own, row[0], swaps);
        let first = select(beside, row[1], swaps);
        let second = select(E(0), row[2], swaps);
        let prescale = prescale_of(pivot);
        let over = reciprocal(no_reassociate_entry(pivot * prescale));
        let multiplier = times(no_reassociate_entry(select(row[0], own, swaps) * prescale), over);
        failure = max(failure, select(0u, failed_at(k), is_zero(pivot)));
        own = minus_times(select(row[1], beside, swaps), multiplier, first);
        beside = minus_times(select(row[2], E(0), swaps), multiplier, second);
        peak = max(peak, largest_part(own));
        for (var j = 0u; j < P; j++) {
            let upper_side = {{ side("k") }};
            let lower_side = {{ side("k + 1u") }};
            let kept = select(upper_side, lower_side, swaps);
            {{ side("k") }} = kept * prescale;
            {{ side("k + 1u") }} = minus_times(select(lower_side, upper_side, swaps), multiplier, kept);
        }
        {{ staged(1, "k") }} = over;
        {{ staged(2, "k") }} = second * prescale;
        {{ staged(3, "k") }} = first * prescale;
    }
#endif
    failure = max(failure, select(0u, failed_at(N - 1u), is_zero(own)));
    failure = max(failure, select(0u, NON_FINITE_INPUT, largest >= INFINITE));

    for (var j = 0u; j < P; j++) {
        var near = divided({{ side("N - 1u") }}, divisor(own));
        peak = max(peak, largest_part(near));
        {{ side("N - 1u") }} = near;
#if n > 1
        var far = E(0);
        for (var end = N - 1u; end > 0u; end--) {
            let k = end - 1u;
            let rest = minus_times(minus_times({{ side("k") }}, {{ staged(2, "k") }}, far), {{ staged(3, "k") }}, near);
            far = near;
            near = times(rest, {{ staged(1, "k") }});
            peak = max(peak, largest_part(near));
            {{ side("k") }} = near;
        }
#endif
    }
    return max(failure, select(0u, OVERFLOWED, peak >= INFINITE));
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
#for x in operands if x.read
    fetch_{{ x.name }}(group.x, lane);
#endfor
    workgroupBarrier(); // The tiles are filled.
    let member = lane;
    let index = group.x * MEMBERS + member;
    if (member < MEMBERS && index < params.count) {
        let failure = solve(member);
        put_status(index, 0u, 0u, 0u, status_from(failure));
        // Complex entries may have to be stored as their conjugates.
        for (var at = 0u; {{ "failure != 0u && " if not complex }}at < N * P; at++) {
            put_x(index, member, at / P, at % P, select({{ staged(0, "at") }}, E(nan()), failure != 0u));
        }
    }
    {{ flush_outputs() }}
}
