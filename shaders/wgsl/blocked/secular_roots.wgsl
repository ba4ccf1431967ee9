// The roots of the secular equation (laed4). Each step puts one pole in the place of all those on each side, with their
// slope, and solves that equation (Li's middle way). A step that would leave the bracket halves it instead.
//
// A lane owns one root.

#include "shared/secular.wgsl"

const MOST_STEPS = 100u;
// No pole is nearer than the offset, so after a step of this share of it the error is under its square.
const LAST_STEP = {{ "0x1p-13" if scalar == "f32" else "0x1p-28" }};
// The last root lies within half of this from its pole, since ‖z‖² < 4.
const LAST_GAP = T(10);

// The sums of the terms whose poles are below and above λ, and their slopes.
fn evaluate(index: u32, roots: u32, origin: T, offset: T) -> vec4<T> {
    var sums = vec4<T>(0);
    for (var first = 0u; first < roots; first += 4u) {
#for t in range(4)
        let weight{{ t }} = abs(get_table(index, WEIGHT, first + {{ t }}u));
        let ratio{{ t }} = weight{{ t }} / distance_to(get_table(index, POLE, first + {{ t }}u), origin, offset);
        let sides{{ t }} = vec2(min(ratio{{ t }}, T(0)), max(ratio{{ t }}, T(0)));
#endfor
        sums += vec4({{ each("sides{0} * weight{0}", 4) | join(" + ") }}, {{ each("sides{0} * sides{0}", 4) | join(" + ") }});
    }
    return sums;
}

// The root between 0 and `other` of constant − weights.x/τ + weights.y/(other − τ).
fn model_root(constant: T, weights: vec2<T>, other: T) -> T {
    let middle = constant * other + weights.y;
    let sum = middle + weights.x;
    let root = sqrt((middle - weights.x) * (middle - weights.x) + T(4) * weights.x * weights.y);
    if (sum > T(0)) { return T(2) * weights.x * other / (sum + root); }
    return (sum - root) / (T(2) * constant);
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane) / params.order;
    let j = item_of(group, lane) % params.order;
    if (index >= params.count) { return; }
    let roots = u32(get_places(index, ROOTS, 0u));
    if (j >= roots) { return; }
    var origin = get_table(index, POLE, j);
    let next_pole = get_table(index, POLE, min(j + 1u, roots - 1u));
    // The pole on the root's other side, as an offset.
    var other = select(next_pole - origin, LAST_GAP, j + 1u == roots);
    var offset = other / T(2);
    var bracket = vec2(T(0), other);
    var converged = false;
    for (var step = 0u; !converged && step < MOST_STEPS; step++) {
        let sums = evaluate(index, roots, origin, offset);
        let value = T(1) + sums.x + sums.y;
        if (step == 0u && value < T(0)) {
            origin = next_pole;
            other = -other;
            offset = -offset;
            bracket.y = T(0);
        }
        bracket = select(vec2(bracket.x, offset), vec2(offset, bracket.y), value < T(0));
        let distances = vec2(-offset, other - offset);
        let slopes = select(sums.wz, sums.zw, other > T(0));
        let terms = vec2(no_reassociate(distances.x * slopes.x), distances.y * slopes.y);
        let next = model_root(value - terms.x - terms.y, terms * distances, other);
        let least_step = T(4 * ROUND_OFF) * abs(offset);
        converged = (abs(value) <= T(4 * ROUND_OFF) * (T(1) + sums.y - sums.x)) | (min(abs(next - offset), bracket.y - bracket.x) <= least_step);
        let is_inside = (next > bracket.x) & (next < bracket.y);
        converged |= is_inside & (abs(next - offset) <= T(LAST_STEP) * abs(offset));
        offset = select(select((bracket.x + bracket.y) / T(2), offset, converged), next, is_inside);
    }
    put_table(index, ORIGIN, j, origin);
    put_table(index, OFFSET, j, offset);
    put_table(index, VALUE, j, origin + offset);
    raise_state(index / params.blocks, 0u, FAILURE, select(failed_at(0u), 0u, converged));
}
