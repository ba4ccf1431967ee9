// The scale at which a matrix is reduced to tridiagonal or bidiagonal form, and then diagonalised.

// With its largest entry at 2^CONDENSED, no sum of squares leaves the range of f32.
const CONDENSED = 40i;
