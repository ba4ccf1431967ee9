// What the kernels of least squares share. They work on the R of a QR factorisation whose columns were
// scaled, and on the state of that matrix.
//
// A member that may be rank-deficient gets a basis of 2n + 2 rows. Each of its columns is R·z above z, for some z.
// Those that span the range of R have orthogonal upper halves. The others have orthogonal lower halves,
// which span the null space of the matrix in its own units. The next row holds the sum of squares of the
// half that is orthogonal, and the last that of each column of R.

#include "shared/views.wgsl"
#include "shared/range.wgsl"

// Words of the state: whether the member may be rank-deficient, and n less its rank.
const MAY_BE_DEFICIENT = PIVOTS;
const NULLITY = PIVOTS + 1u;
// The rank of a member that blocked/tall_least_squares.wgsl has left unsolved. Only such members have states.
const PENDING = -1i;

// Whether a column, at unit length, may lie within the cutoff of the span of the others. That distance is 1
// over the length of its row in R⁻¹, whose squares are those of its entries times the cutoff.
fn may_be_deficient(diagonal: E, column_squares: T, row_squares: T, row_largest: u32) -> bool {
    return is_zero(diagonal) || exponent_of(row_largest) >= BIAS / 2 - 8 || column_squares * row_squares >= T(1);
}

// The shift that column j of the matrix was given.
fn column_shift(index: u32, j: u32) -> i32 {
#if singular
    return shift_to(CONDENSED, get_matrix(index, 0u, LARGEST));
#else
    return unit_shift(get_matrix(index, 0u, OWN + 2u * j));
#endif
}
#if singular

#include "shared/condensed.wgsl"
#endif
