// The rotation and the translation that best take one set of weighted points to another (Kabsch). The rotation is
// the proper polar factor of their cross-covariance.
//
// A member's lanes take turns at its points, in passes for any weights, for the means, and for the covariance about
// those. They merge their sums in a tree, and then one lane a member finds the SVD. A small set has one lane, and is
// staged.
//
// Launch: MEMBERS × LANES lanes a workgroup.

#include "shared/dense.wgsl"
#include "shared/range.wgsl"
#include "shared/reflector.wgsl"
#include "shared/rotation.wgsl"
#from "shared/dense.jinja" import flush_outputs
#from "shared/one_sided.jinja" import form_u, orthogonalise, outer_sum, unmirror

const LANES = SIZE / MEMBERS;
// A lane sums so many points apart, so that no chain of roundings is long.
const BLOCK = 64u;
const NEGATIVE_WEIGHT = 1u;

alias Point = vec{{ n }}<T>;

struct Pair {
    source: Point,
    goal: Point,
    weight: T,
}

fn pair_at(index: u32, member: u32, position: u32) -> Pair {
    let i = {{ "min(get_indices(index, member, 0u, position), params.rows - 1u)" if gathers else "position" }};
    return Pair(
        Point({{ each("get_source(index, member, i, {0}u)", n) | join(", ") }}),
        Point({{ each("get_goal(index, member, i, {0}u)", n) | join(", ") }}),
        {{ "get_weights(index, member, i, 0u)" if weighted else "T(1)" }},
    );
}

fn largest_of(point: Point) -> u32 {
    return max(magnitude(point.x), max(magnitude(point.y), magnitude(point[{{ n - 1 }}])));
}

fn merge_totals(a: T, b: T) -> T {
    return a + b;
}

// The means of some pairs, and the largest magnitudes of those that have any weight.
struct Centre {
    source: Point,
    goal: Point,
    largest: vec2u,
    failure: u32,
}

fn centre_of(pair: Pair, total: Divisor) -> Centre {
    let largest = vec2(largest_of(pair.source), largest_of(pair.goal));
    var failure = select(0u, failed_at(NEGATIVE_WEIGHT), pair.weight < T(0));
    failure = select(failure, NON_FINITE_INPUT, max(max(largest.x, largest.y), magnitude(pair.weight)) >= INFINITE);
    let share = divided(pair.weight, total);
    return Centre(share * pair.source, share * pair.goal, select(largest, vec2(0u), is_zero(pair.weight)), failure);
}

fn merge_centres(a: Centre, b: Centre) -> Centre {
    return Centre(a.source + b.source, a.goal + b.goal, max(a.largest, b.largest), max(a.failure, b.failure));
}

// Means of the deviations from a centre, each at the scale of its largest entry, and of their products.
struct Moments {
    source: Point,
    goal: Point,
    {{ unroll("product{0}: Point,", n) }}
}

fn deviation(point: Point, mean: Point, largest: u32) -> Point {
    let scale = power_of_two(shift_to(0i, largest));
    return fma(point, Point(scale), -mean * scale);
}

fn moments_of(pair: Pair, total: Divisor, centre: Centre) -> Moments {
    let share = divided(pair.weight, total);
    let counts = !is_zero(pair.weight);
    let source = select(Point(0), deviation(pair.source, centre.source, centre.largest.x), counts);
    let goal = select(Point(0), share * deviation(pair.goal, centre.goal, centre.largest.y), counts);
    return Moments(share * source, goal, {{ each("goal * source[{0}]", n) | join(", ") }});
}

fn merge_moments(a: Moments, b: Moments) -> Moments {
    return Moments({{ each("a.{0} + b.{0}", ["source", "goal"] + each("product{0}", n)) | join(", ") }});
}

#if size > members
{{ "var<workgroup> wg_totals: array<T, SIZE>;" if weighted }}
var<workgroup> wg_centres: array<Centre, SIZE>;
var<workgroup> wg_moments: array<Moments, SIZE>;
#endif

## Declares `name`: the merged `term` of all the member's pairs.
#macro sum_pairs(name, zero, kind, term)
    var {{ name }} = {{ zero }};
#if size == members
#for i in range(points)
    { let pair = pair_at(index, member, {{ i }}u); {{ name }} = merge_{{ kind }}({{ name }}, {{ term }}); }
#endfor
#else
    for (var first = range.x + lane % LANES; first < range.y; first += BLOCK * LANES) {
        var block = {{ zero }};
        for (var i = first; i < min(first + BLOCK * LANES, range.y); i += LANES) {
            let pair = pair_at(load_index, 0u, i);
            block = merge_{{ kind }}(block, {{ term }});
        }
        {{ name }} = merge_{{ kind }}({{ name }}, block);
    }
    wg_{{ kind }}[lane] = {{ name }};
    for (var gap = LANES / 2u; gap > 0u; gap /= 2u) {
        workgroupBarrier(); // The last level is complete.
        if (lane % LANES < gap) { wg_{{ kind }}[lane] = merge_{{ kind }}(wg_{{ kind }}[lane], wg_{{ kind }}[lane + gap]); }
    }
    workgroupBarrier(); // The member's first lane has its total.
    {{ name }} = wg_{{ kind }}[lane / LANES * LANES];
#endif
#endmacro

// The mean deviations are the rounding errors of the centre.
fn corrected(centre: Centre, moments: Moments) -> Centre {
    let source = centre.source + moments.source * power_of_two(-shift_to(0i, centre.largest.x));
    let goal = centre.goal + moments.goal * power_of_two(-shift_to(0i, centre.largest.y));
    return Centre(source, goal, centre.largest, centre.failure);
}

fn align(index: u32, member: u32, centre: Centre, moments: Moments) {
    {{ unroll("var w{0}_{1} = moments.product{0}[{1}] - moments.source[{0}] * moments.goal[{1}];", n, n) }}
    var largest = 0u;
    {{ unroll("largest = max(largest, magnitude(w{0}_{1}));", n, n) }}
    let non_finite = centre.failure != 0u || largest >= INFINITE;
    {{ orthogonalise() }}
    {{ form_u() }}
    {{ unmirror() }}
    let means = corrected(centre, moments);
    var peak = largest;
#for i in range(n)
    {
        let row = Point({% for j in range(n) %}{{ outer_sum("u", i, "v", j) }}, {% endfor %});
        let step = means.goal[{{ i }}] - dot(row, means.source);
        peak = max(peak, magnitude(step));
        {{ unroll("put_rigid_rotation(index, member, {0}u, {1}u, select(row[{1}], nan(), non_finite));", [i], n) }}
        put_translation(index, member, 0u, {{ i }}u, select(step, nan(), non_finite));
    }
#endfor
    let failure = max(centre.failure, select(failed_at(0u), u32(peak >= INFINITE), converged));
    if (index < params.count) { put_status(index, member, 0u, 0u, status_from(failure)); }
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let member = lane;
    let index = group.x * MEMBERS + member;
#if size == members
#for x in operands if x.read
    fetch_{{ x.name }}(group.x, lane);
#endfor
    workgroupBarrier(); // The tiles are filled.
#else
    let load_index = min(group.x * MEMBERS + lane / LANES, params.count - 1u);
#if segmented
    // Offsets on the device may hold anything.
    let range = min(vec2(get_offsets(load_index, 0u, 0u, 0u), get_offsets(load_index, 0u, 0u, 1u)), vec2(params.positions));
#else
    let range = vec2(0u, params.positions);
#endif
#endif
#if weighted
    {{ sum_pairs("weight", "T(0)", "totals", "pair.weight") }}
#else
    let weight = T({{ points if size == members else "range.y - range.x" }});
#endif
    let total = divisor(weight);
    {{ sum_pairs("centre", "Centre(Point(0), Point(0), vec2(0u), u32(magnitude(weight) >= INFINITE))", "centres", "centre_of(pair, total)") }}
#if weighted
    // One point may have nearly all the weight. The others count only if the centre is exactly at that one.
    {{ sum_pairs("rough", "Moments()", "moments", "moments_of(pair, total, centre)") }}
    centre = corrected(centre, rough);
#if size > members
    workgroupBarrier(); // Every lane has read those moments.
    wg_centres[lane] = centre;
#endif
#endif
    {{ sum_pairs("moments", "Moments()", "moments", "moments_of(pair, total, centre)") }}
#if size == members
    align(index, member, centre, moments);
    {{ flush_outputs() }}
#else
    if (member < MEMBERS && index < params.count) { align(index, member, wg_centres[member * LANES], wg_moments[member * LANES]); }
#endif
}
