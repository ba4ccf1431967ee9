// A member's status, and the verdicts that it is made from.

const NON_FINITE = -1i;
const OVERFLOW = -2i;

fn status_of(spoilt: bool, overflowed: bool, otherwise: i32) -> i32 {
    return select(select(otherwise, OVERFLOW, overflowed), NON_FINITE, spoilt);
}

// Of several verdicts the largest stands: bad input, then the first pivot that failed, then overflow.
const OVERFLOWED = 1u;
const SPOILT = 0xffffffffu;

fn failed_at(k: u32) -> u32 {
    return ~(k + 1u);
}

fn status_from(verdict: u32) -> i32 {
    return status_of(verdict == SPOILT, verdict == OVERFLOWED, select(i32(~verdict), 0i, verdict == 0u));
}
