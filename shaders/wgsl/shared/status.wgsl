// A member's status, and the failure codes that it is made from.

const NON_FINITE = -1i;
const OVERFLOW = -2i;
// No convergence, in a routine whose other positive statuses count pivots.
const UNCONVERGED = 0x7fffffffi;

fn status_of(non_finite: bool, overflowed: bool, otherwise: i32) -> i32 {
    return select(select(otherwise, OVERFLOW, overflowed), NON_FINITE, non_finite);
}

// Failure codes combine by their maximum: bad input outranks the first pivot that failed, and that
// outranks overflow. 0 is success.
const OVERFLOWED = 1u;
const NON_FINITE_INPUT = 0xffffffffu;

fn failed_at(k: u32) -> u32 {
    return ~(k + 1u);
}

fn status_from(failure: u32) -> i32 {
    return status_of(failure == NON_FINITE_INPUT, failure == OVERFLOWED, select(i32(~failure), 0i, failure == 0u));
}
