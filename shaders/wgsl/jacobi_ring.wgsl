// The two-sided Jacobi eigensolver in odd-even order (syevj).
//
// The matrix is padded with zeros to an even order N, and its indices stand on a ring. In round t,
// pair p is the positions t + 2p and t + 2p + 1. Each pair is rotated and then swapped, except the
// one that spans the ring's seam. After N rounds all indices have met, and their order is reversed.
//
// A band lane owns the columns x and y of one pair, with rows counted from the pair's own first
// row. So the 2×2 block to annihilate is always in the same registers, and by symmetry the lane
// needs only the BLOCKS blocks below it, half way round the ring. After a round it keeps y as its
// next x, and takes its next y from its neighbour.
//
// A vector lane owns ROWS rows of V, with columns counted from position t. Band lanes are vector
// lanes too, unless the kernel is split: then the two roles use the same registers in turn.
//
// Launch: MEMBERS × N/2 band lanes; if split, MEMBERS × N/ROWS vector lanes follow them.

#include "shared/dense.wgsl"
#include "shared/rotation.wgsl"
#set pairs = (n + 1) // 2
#set order = 2 * pairs
#set blocks = pairs // 2
#set depth = 2 * blocks + 2
#set rows = 1 if split else 2
#set first_vector = 0 if split else 2 * depth
{% macro x(i) %}r{{ i }}{% endmacro %}
{% macro y(i) %}r{{ depth + i }}{% endmacro %}
{% macro v(row, j) %}r{{ first_vector + row * order + j }}{% endmacro %}

const N = {{ order }}u;
const PAIRS = {{ pairs }}u;
const BLOCKS = {{ blocks }}u;
const ROWS = {{ rows }}u;
const BAND_LANES = MEMBERS * PAIRS;

alias Pack = vec{{ pack }}<T>;
// Each pair's cosine and sine or, between sweeps, its diagonal. The first BLOCKS stand twice.
var<workgroup> wg_pairs: array<array<vec2<T>, {{ pairs + blocks }}>, MEMBERS>;
var<workgroup> wg_columns: array<array<Pack, BAND_LANES>, {{ (depth + pack - 1) // pack }}>;
// One more than the last sweep before which a member, or any member, had not converged.
var<workgroup> wg_needs: array<atomic<u32>, MEMBERS>;
var<workgroup> wg_any_needs: atomic<u32>;
var<workgroup> wg_group_needs: u32;
#if vectors
var<workgroup> wg_ranks: array<array<u32, N>, MEMBERS>;
#endif

fn publish(member: u32, p: u32, value: vec2<T>) {
    wg_pairs[member][p] = value;
    if (p < BLOCKS) { wg_pairs[member][p + PAIRS] = value; }
}

// The entry `down` rows below pair p's first, in the pair's column `across`.
fn band_entry(index: u32, p: u32, down: u32, across: u32) -> T {
    let i = (2u * p + down) % N;
    let j = 2u * p + across;
    let entry = symmetric_entry(index, 0u, min(i, {{ n - 1 }}u), min(j, {{ n - 1 }}u));
    return select(T(0), entry, max(i, j) < {{ n }}u);
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
#if split
    const FIRST_VECTOR_LANE = SIZE - MEMBERS * N / ROWS;
    let band = lane < BAND_LANES;
    let vector = lane >= FIRST_VECTOR_LANE;
    let member = select(min(lane / PAIRS, MEMBERS - 1u), (lane - FIRST_VECTOR_LANE) / (N / ROWS), vector);
    let first_row = (lane - FIRST_VECTOR_LANE) % (N / ROWS) * ROWS;
#else
    let band = true;
    let vector = true;
    let member = lane / PAIRS;
    let first_row = lane % PAIRS * ROWS;
#endif
    let p = lane % PAIRS;
    let index = group.x * MEMBERS + member;
    let live = index < params.count;
    let pairs = &wg_pairs[member];
    if (lane < MEMBERS) { atomicStore(&wg_needs[lane], 0u); }
    if (lane == 0u) { atomicStore(&wg_any_needs, 0u); }
    clear_members(lane);
    workgroupBarrier(); // The slots are clear before any lane adds to them.

#for i in range([2 * depth, first_vector + (rows * order if vectors else 0)] | max)
    var r{{ i }}: T;
#endfor
    var own_largest = 0u;
    if (band && live) {
#for i in range(depth)
        {{ x(i) }} = band_entry(index, p, {{ i }}u, 0u);
        {{ y(i) }} = band_entry(index, p, {{ i }}u, 1u);
#endfor
#for i in range(2 * depth)
        own_largest = max(own_largest, magnitude(r{{ i }}));
#endfor
    }
    let largest = member_max(0u, member, own_largest);
    let spoilt = largest >= INFINITE;
    let shift = shift_to(SCALED, largest);
#for i in range(2 * depth)
    r{{ i }} *= power_of_two(shift);
#endfor
#if vectors
    if (vector) {
#for row in range(rows)
#for j in range(order)
        {{ v(row, j) }} = T(first_row + {{ row }}u == {{ j }}u);
#endfor
#endfor
    }
#endif

    var running = live && !spoilt;
    var own_left = 0u;
    var sweep = 0u;
    for (; ; sweep++) {
        if (band) { publish(member, p, vec2({{ x(0) }}, {{ y(1) }})); }
        workgroupBarrier(); // The diagonals are published.
        if (band && running) {
            var converged = negligible({{ x(1) }}, {{ x(0) }}, {{ y(1) }});
            own_left = magnitude({{ x(1) }});
#for i in range(2, depth)
            own_left = max(own_left, max(magnitude({{ x(i) }}), magnitude({{ y(i) }})));
            converged &= negligible({{ x(i) }}, {{ x(0) }}, (*pairs)[p + {{ i // 2 }}u][{{ i % 2 }}]);
            converged &= negligible({{ y(i) }}, {{ y(1) }}, (*pairs)[p + {{ i // 2 }}u][{{ i % 2 }}]);
#endfor
            if (!converged) {
                atomicStore(&wg_needs[member], sweep + 1u);
                atomicStore(&wg_any_needs, sweep + 1u);
            }
        }
        workgroupBarrier(); // Every lane has voted, and has read the diagonals.
        running = atomicLoad(&wg_needs[member]) > sweep;
        if (lane == 0u) { wg_group_needs = atomicLoad(&wg_any_needs); }
        if (workgroupUniformLoad(&wg_group_needs) <= sweep || sweep == params.max_sweeps) { break; }

        for (var round = 0u; round < N; round++) {
            var own: vec2<T>;
            if (band) {
                let r = rotation({{ x(0) }}, {{ y(1) }}, {{ x(1) }});
                // A quarter turn undoes the swap but for a sign. It serves at the seam, and lets a
                // member that has converged stand still while its neighbours go on.
                let still = (round + 2u * p == N - 1u) | !running;
                own = select(vec2(r.c, r.s), vec2(T(0), T(1)), still);
                publish(member, p, own);
                let first = select({{ y(1) }} + r.moved, {{ x(0) }}, still);
                {{ y(1) }} = select({{ x(0) }} - r.moved, {{ y(1) }}, still);
                {{ x(0) }} = first;
                {{ x(1) }} = select(r.off, -{{ x(1) }}, still);
            }
            workgroupBarrier(); // The rotations are published, and the last columns were taken.
            if (band) {
                let x0 = {{ x(0) }};
                let x1 = {{ x(1) }};
                {{ x(0) }} = {{ y(1) }};
#for i in range(2, depth, 2)
                let turn{{ i }} = (*pairs)[p + {{ i // 2 }}u];
                let upper{{ i }} = swapped(own, {{ x(i) }}, {{ y(i) }});
                let lower{{ i }} = swapped(own, {{ x(i + 1) }}, {{ y(i + 1) }});
                let left{{ i }} = swapped(turn{{ i }}, upper{{ i }}.x, lower{{ i }}.x);
                let right{{ i }} = swapped(turn{{ i }}, upper{{ i }}.y, lower{{ i }}.y);
                let x{{ i }} = left{{ i }}.x;
                let x{{ i + 1 }} = left{{ i }}.y;
                {{ x(i - 1) }} = right{{ i }}.x;
                {{ x(i) }} = right{{ i }}.y;
#endfor
#for at in range(0, depth, pack)
                wg_columns[{{ at // pack }}][lane] = Pack({% for i in range(at, at + pack) %}x{{ [i, depth - 1] | min }}, {% endfor %});
#endfor
            }
#if vectors
            if (vector) {
#for j in range(0, order, 2)
                let turn{{ j }} = (*pairs)[{{ j // 2 }}];
#for row in range(rows)
                let new{{ row }}_{{ j }} = swapped(turn{{ j }}, {{ v(row, j) }}, {{ v(row, j + 1) }});
#if j > 0
                {{ v(row, j - 1) }} = new{{ row }}_{{ j }}.x;
#endif
                {{ v(row, j) }} = new{{ row }}_{{ j }}.y;
#endfor
#endfor
#for row in range(rows)
                {{ v(row, order - 1) }} = new{{ row }}_0.x;
#endfor
            }
#endif
            workgroupBarrier(); // The columns are published, and the rotations have been read.
            if (band) {
                let next = lane - p + (p + 1u) % PAIRS;
#for i in range(depth - 1)
#if i % pack == 0
                let pack{{ i }} = wg_columns[{{ i // pack }}][next];
#endif
                {{ y(i + 1) }} = pack{{ i - i % pack }}[{{ i % pack }}];
#endfor
                // The entry that enters the band is the mirror image of one across the ring.
#set mirror = order - depth + 1
                let across = lane - p + (p + BLOCKS + 1u) % PAIRS;
                {{ x(depth - 1) }} = wg_columns[{{ mirror // pack }}][across][{{ mirror % pack }}];
            }
        }
    }

    // Each value goes to its rank. Ties keep their order, and the padding comes last.
    let needs = atomicLoad(&wg_needs[member]);
    let sweeps_run = min(needs, params.max_sweeps);
    let padding = {{ "select(0u, N - 1u, sweeps_run % 2u == 0u)" if n < order else "N" }};
    let taint = select(T(1), nan(), spoilt);
    var peak = 0u;
    if (band && live) {
        let diagonal = vec2({{ x(0) }}, {{ y(1) }});
        let positions = vec2(2u * p, 2u * p + 1u);
        var ranks = vec2u();
        for (var i = 0u; i < N; i++) {
            let other = vec2((*pairs)[i / 2u][i % 2u]);
            let before = select(other < diagonal, other <= diagonal, vec2(i) < positions);
            ranks += vec2u(before) * u32(i != padding);
        }
        ranks = select(select(ranks, vec2(N - 1u), positions == vec2(padding)), positions, spoilt);
#for k in range(2)
        if (ranks[{{ k }}] < {{ n }}u) {
            let value = diagonal[{{ k }}] * (power_of_two(-shift) * taint);
            peak = max(peak, magnitude(value));
            put_values(index, member, 0u, ranks[{{ k }}], value);
        }
#if vectors
        wg_ranks[member][positions[{{ k }}]] = ranks[{{ k }}];
#endif
#endfor
    }
    // The barriers in these calls also publish the ranks.
    let left = member_max(1u, member, own_left);
    let overflowed = member_any(2u, member, peak >= INFINITE);
    if (band && live && p == 0u) {
        let code = status_of(spoilt, overflowed, i32(needs > params.max_sweeps));
        report(index, code, sweeps_run, largest, left, shift);
    }
    // Standing still for a round negated half of the columns, and may have changed a zero's sign.
    // Both are undone, so that no bit of a result depends on the member's neighbours.
    let sign = select(taint, T(-1), !spoilt && (sweep - sweeps_run) * PAIRS % 2u == 1u);
#for row in range(rows if vectors else 0)
    if (vector && live && first_row + {{ row }}u < {{ n }}u) {
#for j in range(order)
        let rank{{ j }} = wg_ranks[member][{{ j }}];
        {% if n < order and j in [0, order - 1] %}if (rank{{ j }} < {{ n }}u) {% endif -%}
        { put_vectors(index, member, first_row + {{ row }}u, rank{{ j }}, unsigned_zero({{ v(row, j) }} * sign)); }
#endfor
    }
#endfor
}

fn unsigned_zero(x: T) -> T {
    return select(x, T(0), magnitude(x) == 0u);
}

// Entries p and q, rotated by turn = (c, s) and then swapped.
fn swapped(turn: vec2<T>, p: T, q: T) -> vec2<T> {
    return vec2(turn.y * p + turn.x * q, turn.x * p - turn.y * q);
}
