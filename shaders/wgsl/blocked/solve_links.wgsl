// Finds the unknowns within each run of links of a tridiagonal system, from those at its ends and its pivot rows.

#include "shared/partitions.wgsl"

fn known(task: Task, i: u32) -> E {
    if (i >= params.order) { return E(0); }
    return get_x(task.index, i, task.side);
}

// A system that has failed has no solution.
fn found(task: Task, i: u32, x: E) {
    if (i >= params.order) { return; }
    let failed = get_state(task.index, 0u, FAILURE) != 0u;
    raise_state(task.index, 0u, PEAK, select(0u, INFINITE, !failed && largest_part(x) >= INFINITE));
    put_x(task.index, i, task.side, select(x, E(nan()), failed));
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let task = task_of(item_of(group, lane));
    if (task.index >= params.count) { return; }
    {{ unroll("var left{0} = E(0); var right{0} = E(0);", 2) }}
    if (params.links <= RUN) {
        {{ unroll("let last{0} = get_merged(task.index, {0}u, task.column);", [1, 2, 4, 7, 9]) }}
        right0 = divided(last9, divisor(last7));
        left1 = divided(minus_times(last4, last2, right0), divisor(last1));
        found(task, 0u, left1);
        found(task, unknown_at(task.links.y), right0);
    } else {
        {{ unroll("left{0} = known(task, unknown_at(task.links.x) + {0}u); right{0} = known(task, unknown_at(task.links.y) + {0}u);", 2) }}
    }
    for (var link = task.links.y - 1u; link > task.links.x; link--) {
        let top = 14u * (link - task.links.x - 1u);
#for r in range(2)
        {{ unroll("let row{0}_{1} = get_pivots(task.index, top + 7u * {0}u + {1}u, task.column);", [r], 7) }}
        let rest{{ r }} = row{{ r }}_4 - times(row{{ r }}_0, left0) - times(row{{ r }}_1, left1) - times(row{{ r }}_2, right0) - times(row{{ r }}_3, right1);
#endfor
        right1 = divided(rest1, divisor(row1_6));
        right0 = divided(minus_times(rest0, row0_6, right1), divisor(row0_5));
        {{ unroll("found(task, unknown_at(link) + {0}u, right{0});", 2) }}
    }
}
