// Merges each run of links of a tridiagonal system into one, by Givens rotations, and keeps the pivot rows.

#include "shared/partitions.wgsl"

// The coefficients of the left boundary, of the right one and of the one between, and the right-hand side.
#set fields = ["left0", "left1", "right0", "right1", "side", "inner0", "inner1"]
struct Row {
    {{ unroll("{0}: E,", fields) }}
}

#if from_band
// Row i, with its largest coefficient near 1. An odd order gets one more row, of the identity.
fn band_row(task: Task, i: u32) -> Row {
    var before = E(0);
    var own = from_real(T(1));
    var after = E(0);
    var side = E(0);
    if (i < params.order) {
        own = get_diagonal(task.index, i, 0u);
        side = get_b(task.index, i, task.side);
        if (i > 0u) { before = get_lower(task.index, i - 1u, 0u); }
        if (i + 1u < params.order) { after = get_upper(task.index, i, 0u); }
    }
    let largest = max(largest_part(own), max(largest_part(before), largest_part(after)));
    raise_state(task.index, 0u, FAILURE, select(0u, NON_FINITE_INPUT, max(largest, largest_part(side)) >= INFINITE));
    let scale = power_of_two(shift_to(0i, largest));
    {{ unroll("{0} = no_reassociate_entry({0} * scale);", ["before", "own", "after", "side"]) }}
    if (i % 2u == 0u) { return Row(before, own, after, E(0), side, E(0), E(0)); }
    return Row(E(0), before, own, after, side, E(0), E(0));
}
#endif

fn row_of(task: Task, link: u32, r: u32) -> Row {
#if from_band
    return band_row(task, 2u * link + r);
#else
    let column = link * params.sides + task.side;
    return Row({{ each("get_links(task.index, 5u * r + {0}u, column)", 5) | join(", ") }}, E(0), E(0));
#endif
}

// Rotates two rows so that y, of the second, becomes 0 beside x of the first.
fn rotate(first: ptr<function, Row>, second: ptr<function, Row>, x: E, y: E) {
    let largest = max(largest_part(x), largest_part(y));
    if (largest < LEAST_NORMAL) { return; }
    let scale = power_of_two(shift_to(0i, largest));
    let unit_x = no_reassociate_entry(x * scale);
    let unit_y = no_reassociate_entry(y * scale);
    let length = sqrt(squared(unit_x) + squared(unit_y));
    let c = unit_x / length;
    let s = unit_y / length;
#for field in fields
    { let p = (*first).{{ field }}; let q = (*second).{{ field }};
      (*first).{{ field }} = times(conj(c), p) + times(conj(s), q); (*second).{{ field }} = times(c, q) - times(s, p); }
#endfor
}

fn test_pivot(task: Task, pivot: E, unknown: u32) {
    raise_state(task.index, 0u, FAILURE, select(0u, failed_at(min(unknown, params.order - 1u)), is_zero(pivot)));
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let task = task_of(item_of(group, lane));
    if (task.index >= params.count) { return; }
    {{ unroll("var open{0} = row_of(task, task.links.x, {0}u);", 2) }}
    for (var link = task.links.x + 1u; link < task.links.y; link++) {
#for r in range(2)
        var kept{{ r }} = Row(open{{ r }}.left0, open{{ r }}.left1, E(0), E(0), open{{ r }}.side, open{{ r }}.right0, open{{ r }}.right1);
        let next{{ r }} = row_of(task, link, {{ r }}u);
        open{{ r }} = Row(E(0), E(0), next{{ r }}.right0, next{{ r }}.right1, next{{ r }}.side, next{{ r }}.left0, next{{ r }}.left1);
#endfor
        {{ unroll("rotate(&kept0, &{0}, kept0.inner0, {0}.inner0);", ["kept1", "open0", "open1"]) }}
        {{ unroll("rotate(&kept1, &{0}, kept1.inner1, {0}.inner1);", ["open0", "open1"]) }}
        {{ unroll("test_pivot(task, kept{0}.inner{0}, unknown_at(link) + {0}u);", 2) }}
        let top = 14u * (link - task.links.x - 1u);
#for field in fields
        {{ unroll("put_pivots(task.index, top + 7u * {0}u + {1}u, task.column, kept{0}.{2});", 2, [loop.index0], [field]) }}
#endfor
    }
    // The last link has only the first unknown and the last.
    if (params.links <= RUN) {
        rotate(&open0, &open1, open0.left1, open1.left1);
        test_pivot(task, open0.left1, 0u);
        test_pivot(task, open1.right0, params.order);
    }
#for field in fields[:5]
    {{ unroll("put_merged(task.index, 5u * {0}u + {1}u, task.column, open{0}.{2});", 2, [loop.index0], [field]) }}
#endfor
}
