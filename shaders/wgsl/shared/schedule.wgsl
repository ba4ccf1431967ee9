// The schedule of a sparse pattern, which `sparse_tiles.wgsl` writes and `sparse_scheduled.wgsl` reads.
//
// A tile is whole rows, or a piece of a long row, which is one that no tile holds. The long rows of one
// level are the rows of the next, and the sums of their pieces are its entries.
//
// For each tile the schedule has a `Tile`, and then a word for each run of DEPTH entries. Bit i is set
// if the run's entry i ends a row, and the upper half counts the tile's sums before the run's own.
// After all tiles comes a list for each level, with a word for each of its rows. In the first level
// that is the number of the row's sum in its tile, or NO_SUM. In the others it is the row of the matrix.

const DEPTH = {{ depth }}u;
const NO_SUM = 0xffffffffu;

struct Tile {
    // Its entries. Its runs begin at the multiple of four at or before the first.
    first: u32,
    stop: u32,
    // The most runs from the end of one row to that of the next.
    reach: u32,
    // The rows that it writes from `output` on, or none if that is the number of its piece.
    rows: u32,
    output: u32,
    // Whether one of those rows is empty.
    has_empty_row: bool,
    // Whether its workgroup goes on to the tile that lies as many further on as there are workgroups.
    is_followed: bool,
}

// A product holds these in registers throughout, and with more of them fewer workgroups would run at once.
const TILE_WORDS = 4u;

fn words_of(tile: Tile) -> vec4u {
    let flags = u32(tile.has_empty_row) * 2u + u32(tile.is_followed);
    return vec4(tile.first, tile.stop, tile.output, (tile.rows << 16u) | (tile.reach << 2u) | flags);
}

fn tile_of(words: vec4u) -> Tile {
    let reach = (words.w >> 2u) & 0x3fffu;
    return Tile(words.x, words.y, reach, words.w >> 16u, words.z, (words.w & 2u) != 0u, (words.w & 1u) != 0u);
}
