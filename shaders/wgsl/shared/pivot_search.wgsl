// The search for a pivot among the lanes of a subgroup (iamax).

const NO_PLACE = 0xffffffffu;

// The least `place` among the lanes of the largest `size`, and that size's magnitude. One with NO_PLACE is no candidate.
fn find_pivot(size: T, place: u32) -> vec2u {
    let word = select(0u, magnitude(size), place != NO_PLACE);
    let largest = subgroupMax(word);
    var leads = word == largest;
#if scalar == "f64"
    let low_word = select(0u, u32(bitcast<u64>(size) & 0xfffffffflu), leads & (place != NO_PLACE));
    leads &= low_word == subgroupMax(low_word);
#endif
    return vec2(subgroupMin(select(NO_PLACE, place, leads)), largest);
}

// Where a row lies once step k has swapped row k with that at the pivot's `place`.
fn swapped(position: u32, k: u32, place: u32) -> u32 {
    return select(select(position, place, position == k), k, position == place);
}
