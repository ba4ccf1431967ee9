// What the QR factorisations share: the scaling of columns, and the making of a reflector.

// Scaling a column by a power of two only scales that column of R. With its largest entry at
// 2^SCALED no sum of squares overflows, and one under 2^NEGLIGIBLE is far below rounding.
const SCALED = {{ 56 if scalar == "f32" else 500 }}i;
const NEGLIGIBLE = {{ -104 if scalar == "f32" else -960 }}i;

// H = I + gamma·u·uᵀ maps a column to (beta, 0, …). u is the column with `head` as its first entry.
struct Reflector {
    beta: T,
    head: T,
    gamma: T,
    // LAPACK's form of it: H = I − tau·v·vᵀ, with v = u·scale.
    tau: T,
    scale: T,
}

// `guard` holds the sum of squares under which there is nothing to reflect, and the value that tau
// and scale have then.
fn reflector(alpha: T, squares_below: T, guard: vec2<T>) -> Reflector {
    let norm = sqrt(alpha * alpha + squares_below);
    let beta = select(norm, -norm, alpha >= T(0));
    let head = alpha - beta;
    let needed = squares_below > guard.x;
    let over_beta = select(guard.y, T(1) / beta, needed);
    let over_head = select(guard.y, T(1) / head, needed);
    return Reflector(
        select(alpha, beta, needed), head, over_beta * over_head, abs(head * over_beta), over_head,
    );
}

// Every output has a scale or a reflector as a factor, so this makes all of a spoilt member's NaN.
fn guard_of(spoilt: bool) -> vec2<T> {
    return select(vec2(power_of_two(NEGLIGIBLE), T(0)), vec2(infinity(), nan()), spoilt);
}
