// The reduction itself: a Partial result for a run of rows, the identity, how two neighbouring
// runs combine (the earlier one first), and how a finished segment is written.

#set float = scalar in ["f32", "f64"]
@group(0) @binding(1) var<storage, read_write> results: array<{{ "i32" if op in ["argmin", "argmax"] else "T" }}>;

#if op in ["min", "max", "argmin", "argmax"]
#set least = op in ["min", "argmin"]
// Whether the later value displaces the earlier. The first NaN stays.
fn displaces(earlier: T, later: T) -> bool {
#if float
    return !is_nan(earlier) & (is_nan(later) | (later {{ "<" if least else ">" }} earlier));
#else
    return later {{ "<" if least else ">" }} earlier;
#endif
}

#endif
#if op == "covariance"
@group(0) @binding(2) var<storage, read_write> means: array<T>;

// One entry of the covariance: two coordinates of `count` rows. Their means are kept as a distance
// from the first row, since a difference of two rows is exact where they are close.
struct Partial {
    pivot: vec2<T>,
    shift: vec2<T>,
    // The mean product of the deviations.
    moment: T,
    count: u32,
}

fn identity() -> Partial {
    return Partial();
}

fn combine(a: Partial, b: Partial) -> Partial {
    if (a.count == 0u) { return b; }
    if (b.count == 0u) { return a; }
    let count = a.count + b.count;
    let weights = vec2(T(a.count), T(b.count)) * (T(1) / T(count));
    let gap = (b.pivot - a.pivot) + (b.shift - a.shift);
    let between = (weights.x * gap.x) * (weights.y * gap.y);
    let moment = weights.x * a.moment + weights.y * b.moment + between;
    return Partial(a.pivot, a.shift + weights.y * gap, moment, count);
}

// Columns count through the lower triangle, row by row.
fn coordinates(column: u32) -> vec2u {
    let i = u32((sqrt(f32(8u * column + 2u)) - 1.0) * 0.5);
    return vec2(i, column - i * (i + 1u) / 2u);
}

fn finish(segment: u32, column: u32, total: Partial, length: u32) {
    let at = coordinates(column);
    let first = segment * WIDTH * WIDTH - params.results_base;
    let scaled = total.moment * (T(length) / T(max(length - params.ddof, 1u)));
    let entry = select(nan(), scaled, length > params.ddof);
    results[first + at.x * WIDTH + at.y] = entry;
    if (at.x == at.y) {
        let mean = select(nan(), total.pivot.x + total.shift.x, length > 0u);
        means[segment * WIDTH + at.x - params.means_base] = mean;
    } else {
        results[first + at.y * WIDTH + at.x] = entry;
    }
}
#elif op in ["argmin", "argmax"]
struct Partial {
    value: T,
    row: i32,
}

fn identity() -> Partial {
    return Partial(T(0), -1);
}

fn combine(a: Partial, b: Partial) -> Partial {
    let later = (a.row < 0) | ((b.row >= 0) & displaces(a.value, b.value));
    return Partial(select(a.value, b.value, later), select(a.row, b.row, later));
}

fn finish(segment: u32, column: u32, total: Partial, length: u32) {
    results[segment * WIDTH + column - params.results_base] = total.row;
}
#else
alias Partial = T;

fn identity() -> Partial {
#if op == "min"
    return {{ "infinity()" if float else "0x7fffffff" if scalar == "i32" else "0xffffffff" }};
#elif op == "max"
    return {{ "-infinity()" if float else "-0x80000000" if scalar == "i32" else "0" }};
#else
    return T({{ 1 if op == "prod" else 0 }});
#endif
}

fn combine(a: Partial, b: Partial) -> Partial {
#if op in ["min", "max"]
    return select(a, b, displaces(a, b));
#else
    return a {{ "*" if op == "prod" else "+" }} b;
#endif
}

fn finish(segment: u32, column: u32, total: Partial, length: u32) {
#if op == "mean"
    let result = select(nan(), total / T(max(length, 1u)), length > 0u);
#else
    let result = total;
#endif
    results[segment * WIDTH + column - params.results_base] = result;
}
#endif
