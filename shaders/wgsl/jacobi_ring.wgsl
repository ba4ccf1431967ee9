// The two-sided Jacobi eigensolver in odd-even order (syevj, heevj). shared/ring.wgsl says what a lane owns.
//
// Launch: MEMBERS × N/2 band lanes; if split, MEMBERS × N/ROWS vector lanes follow them.

#include "shared/dense.wgsl"
#include "shared/rotation.wgsl"
#include "shared/spectrum.wgsl"
#include "shared/ring.wgsl"
#from "shared/registers.jinja" import raise, scale
#from "shared/ring.jinja" import declare_registers, find_pair, publish_diagonal, set_identity, sweep, test_convergence
#from "shared/ring.jinja" import depth, order, rows, v, x, y

// Entry (i, j) of the Hermitian matrix, from its lower triangle.
fn symmetric_entry(index: u32, member: u32, i: u32, j: u32) -> E {
    return hermitian(get_a(index, member, max(i, j), min(i, j)), i, j);
}

// One more than the last sweep before which a member, or any member, had not converged.
var<workgroup> wg_needs: array<atomic<u32>, MEMBERS>;
var<workgroup> wg_any_needs: atomic<u32>;
var<workgroup> wg_group_needs: u32;
#if vectors
var<workgroup> wg_ranks: array<array<u32, N>, MEMBERS>;
#endif

// The entry `down` rows below pair p's first, in the pair's column `across`.
fn band_entry(index: u32, p: u32, down: u32, across: u32) -> E {
    let i = (2u * p + down) % N;
    let j = 2u * p + across;
    let entry = symmetric_entry(index, 0u, min(i, {{ n - 1 }}u), min(j, {{ n - 1 }}u));
    return select(E(0), entry, max(i, j) < {{ n }}u);
}

#macro load_band()
#for i in range(depth)
        {{ x[i] }} = band_entry(index, p, {{ i }}u, 0u);
        {{ y[i] }} = band_entry(index, p, {{ i }}u, 1u);
#endfor
#endmacro

## Sets `largest` to the largest magnitude of the lane's entries off the diagonal.
#macro find_largest_off(largest)
            {{ largest }} = largest_part({{ x[1] }});
#for i in range(2, depth)
            {{ largest }} = max({{ largest }}, max(largest_part({{ x[i] }}), largest_part({{ y[i] }})));
#endfor
#endmacro

## Stores the pair's values times `unscale` at their ranks, publishes those, and raises `peak`. Ties keep their
## order, and the position `padding` comes last.
#macro write_sorted_values(unscale, padding, peak)
        let diagonal = vec2(re({{ x[0] }}), re({{ y[1] }}));
        let positions = vec2(2u * p, 2u * p + 1u);
        var ranks = vec2u(0);
        for (var i = 0u; i < N; i++) {
            let other = vec2((*pairs)[i / 2u][i % 2u]);
            let before = select(other < diagonal, other <= diagonal, vec2(i) < positions);
            ranks += vec2u(before) * u32(i != {{ padding }});
        }
        ranks = select(select(ranks, vec2(N - 1u), positions == vec2({{ padding }})), positions, non_finite);
#for k in range(2)
        if (ranks[{{ k }}] < {{ n }}u) {
            let value = diagonal[{{ k }}] * ({{ unscale }});
            {{ peak }} = max({{ peak }}, magnitude(value));
            put_values(index, member, 0u, ranks[{{ k }}], value);
        }
#if vectors
        wg_ranks[member][positions[{{ k }}]] = ranks[{{ k }}];
#endif
#endfor
#endmacro

#macro write_sorted_vectors(factor)
#for row in range(rows)
    if (is_vector_lane && live && first_row + {{ row }}u < {{ n }}u) {
#for j in range(order)
        let rank{{ j }} = wg_ranks[member][{{ j }}];
        {% if n < order and j in [0, order - 1] %}if (rank{{ j }} < {{ n }}u) {% endif %}{
            put_vectors(index, member, first_row + {{ row }}u, rank{{ j }}, unsigned_zero({{ v[row][j] }} * {{ factor }}));
        }
#endfor
    }
#endfor
#endmacro

fn unsigned_zero(x: E) -> E {
    return select(x, E(0), {{ "vec2(magnitude(x.x), magnitude(x.y)) == vec2(0u)" if complex else "magnitude(x) == 0u" }});
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    {{ find_pair() }}
    let index = group.x * MEMBERS + member;
    let live = index < params.count;
    if (lane < MEMBERS) { atomicStore(&wg_needs[lane], 0u); }
    if (lane == 0u) { atomicStore(&wg_any_needs, 0u); }
    clear_members(lane);
    workgroupBarrier(); // The reductions are cleared before any lane adds to them.

    {{ declare_registers() }}
    var own_largest = 0u;
    if (is_band_lane && live) {
        {{ load_band() }}
        {{ raise("own_largest", x + y) }}
    }
    let largest = member_max(0u, member, own_largest);
    let non_finite = largest >= INFINITE;
    let shift = shift_to(SYMMETRIC, largest);
    {{ scale(x + y, "power_of_two(shift)") }}
#if vectors
    if (is_vector_lane) { {{ set_identity("first_row", 1) }} }
#endif

    var running = live && !non_finite;
    var own_largest_off = 0u;
    var sweep = 0u;
    for (; ; sweep++) {
        if (is_band_lane) { {{ publish_diagonal() }} }
        workgroupBarrier(); // The diagonals are published.
        if (is_band_lane && running) {
            {{ test_convergence() }}
            {{ find_largest_off("own_largest_off") }}
            if (!converged) {
                atomicStore(&wg_needs[member], sweep + 1u);
                atomicStore(&wg_any_needs, sweep + 1u);
            }
        }
        workgroupBarrier(); // Every lane has voted, and has read the diagonals.
        running = atomicLoad(&wg_needs[member]) > sweep;
        if (lane == 0u) { wg_group_needs = atomicLoad(&wg_any_needs); }
        if (workgroupUniformLoad(&wg_group_needs) <= sweep || sweep == params.max_sweeps) { break; }
        {{ sweep("running") }}
    }

    let needs = atomicLoad(&wg_needs[member]);
    let sweeps_run = min(needs, params.max_sweeps);
    let padding = {{ "select(0u, N - 1u, sweeps_run % 2u == 0u)" if n < order else "N" }};
    let nan_if_non_finite = select(T(1), nan(), non_finite);
    var peak = 0u;
    if (is_band_lane && live) { {{ write_sorted_values("power_of_two(-shift) * nan_if_non_finite", "padding", "peak") }} }
    // The barriers in these calls also publish the ranks.
    let largest_off = member_max(1u, member, own_largest_off);
    let overflowed = member_any(2u, member, peak >= INFINITE);
    if (is_band_lane && live && p == 0u) {
        let code = status_of(non_finite, overflowed, i32(needs > params.max_sweeps));
        report(index, code, sweeps_run, largest, largest_off);
    }
    // Each idle round negated half of the columns, and may have changed a zero's sign. Both are undone,
    // so that no bit of a result depends on the member's neighbours.
    let sign = select(nan_if_non_finite, T(-1), !non_finite && (sweep - sweeps_run) * PAIRS % 2u == 1u);
    {{ write_sorted_vectors("sign") if vectors }}
}
