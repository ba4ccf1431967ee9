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
    // Where the list has its first row. In the first level that is 0 unless one of its rows is empty.
    list: u32,
    // Unless 0, the tile that its workgroup takes next.
    next: u32,
}
const TILE_WORDS = 7u;
