// What the three stages of a QR iteration in several dispatches hand on: `rotations`, one row of numbers a member.
//
// It begins with the band, as pairs. Then come the exponent of the matrix's largest magnitude, the last row that has not
// deflated, and the number of pages in use. Pages follow, one for each side in turn. A page has whole sweeps, and then
// a 0. A sweep is its length, and tan(θ/2) for each rotation, filled up with zeros to a multiple of four.

const EXPONENT = {{ summary }}u;
const LAST = EXPONENT + 1u;
const PAGES = EXPONENT + 2u;
const PAGE = {{ page_len }}u;

fn page_start(page: u32, side: u32) -> u32 {
    return EXPONENT + 4u + (page * {{ sides | length }}u + side) * PAGE;
}

// A length lies in the low bits of a word, from which it takes no conversion to read it.
fn length_entry(rotations: u32) -> T {
    return from_word(word_of(T(1)) | rotations);
}

fn length_in(entry: T) -> u32 {
    return word_of(entry) & 0xffu;
}

fn sweep_len(rotations: u32) -> u32 {
    return rotations / 4u * 4u + 4u;
}
