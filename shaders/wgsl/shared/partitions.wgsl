// Long tridiagonal systems are solved in partitions, by orthogonal cyclic reduction.
//
// Rows 2k and 2k + 1 are two equations that link the unknowns of boundary k, which are 2k − 1 and 2k, with those of
// boundary k + 1. Two neighbouring links merge into one when their common boundary is eliminated. Unlike elimination
// within each partition, that cannot break down or grow unless the whole matrix is singular.
//
// A lane owns a run of RUN links for one right-hand side. The runs are the links of the next level.

#include "shared/views.wgsl"
#include "shared/range.wgsl"

const RUN = {{ run }}u;

struct Task {
    index: u32,
    side: u32,
    // Its column in the scratch of this level.
    column: u32,
    links: vec2u,
}

fn task_of(item: u32) -> Task {
    let columns = (params.links + RUN - 1u) / RUN * params.sides;
    let column = item % columns;
    let first = column / params.sides * RUN;
    return Task(item / columns, column % params.sides, column, vec2(first, min(first + RUN, params.links)));
}

// The first unknown of a boundary of this level. Those outside the system are 0.
fn unknown_at(boundary: u32) -> u32 {
    return 2u * min(boundary * params.span, (params.order + 1u) / 2u) - 1u;
}
