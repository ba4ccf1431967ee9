//! The sizes of a sparse pattern's schedule, which products with narrow matrices follow. The device writes its
//! words, as `shared/schedule.wgsl` explains them, so these sizes are bounds that hold for any offsets.

use manymat_shaders::ScheduleTile;

use super::check::most_words;
use crate::plan::limits::Limits;
use crate::{Dtype, Pattern, Result};

/// `TILE_WORDS` in `shared/schedule.wgsl`.
const TILE_WORDS: u64 = 4;

/// What the host needs to know of a schedule to have it written, and to launch its tiles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    pub(super) tile: ScheduleTile,
    pub(super) levels: Vec<Level>,
    pub(super) words: u64,
}

/// The most that there is in one dispatch of a product. The first level has just its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Level {
    pub rows: u64,
    pub entries: u64,
    /// The rows and the entries of the next level.
    pub long_rows: u64,
    pub pieces: u64,
    /// The lanes of `sparse_spans.wgsl`.
    pub chunks: u64,
    pub first_tile: u64,
    pub tiles: u64,
    /// The workgroups among which a product shares out the tiles.
    pub groups: u64,
    /// The word at which its list begins.
    pub list: u64,
}

impl Schedule {
    /// The schedule of a pattern on the host, whose longest row is known.
    pub fn of(limits: &Limits, a: &Pattern) -> Result<Option<Self>> {
        Self::new(limits, [a.shape()[0], a.columns().len(), a.longest_row()].map(|len| len as u64))
    }

    /// For these rows and entries, and no row longer than the third, unless the offsets, the columns or the
    /// schedule do not fit one binding.
    pub(crate) fn new(
        limits: &Limits,
        [rows, entries, mut longest]: [u64; 3],
    ) -> Result<Option<Self>> {
        limits.scalar(Dtype::F32)?;
        let (tile, most) = (ScheduleTile::new(&limits.target), most_words(limits));
        if entries.max(rows + 1) > most {
            return Ok(None);
        }
        let mut last = Level::new(tile, [rows, entries, longest], 0);
        let mut levels = vec![last];
        while last.long_rows > 0 {
            longest = (longest + 3).div_ceil((tile.runs * tile.depth).into());
            let sizes = [last.long_rows, last.pieces, longest];
            last = Level::new(tile, sizes, last.first_tile + last.tiles);
            levels.push(last);
        }
        let mut words = (last.first_tile + last.tiles) * (TILE_WORDS + u64::from(tile.runs));
        for level in &mut levels {
            (level.list, words) = (words, words + level.rows);
        }
        Ok((words <= most).then_some(Self { tile, levels, words }))
    }

    /// The length of the array of `u32` that holds it.
    pub fn words(&self) -> usize {
        self.words as usize
    }
}

impl Level {
    fn new(tile: ScheduleTile, [rows, entries, longest]: [u64; 3], first_tile: u64) -> Self {
        let [length, tile_rows, chunk, wave] =
            [tile.runs * tile.depth, tile.rows, tile.chunk, tile.wave].map(u64::from);
        // A tile's runs begin up to three entries before it does, so it may be too short for this many.
        let excess = length - 2;
        let long_rows = if longest >= excess { rows.min(entries / excess) } else { 0 };
        let pieces = (entries + long_rows * (length + 2)) / length * long_rows.min(1);
        let chunks = entries / (chunk * length) + rows / (chunk * tile_rows) + 1;
        // A tile of whole rows ends with its chunk, at the most rows, or where the next row makes an excess.
        // A long row has at most two pieces for each excess in it, and ends one such tile.
        let by_entries = match long_rows {
            0 => entries / excess.saturating_sub(longest).max(excess / 2),
            _ => 3 * entries / excess,
        };
        let tiles = chunks + rows / tile_rows + by_entries;
        // Past one wave, an idle workgroup costs more than a second tile for a busy one.
        let fewest = entries.div_ceil(length).max(rows.div_ceil(tile_rows));
        let groups = fewest.max(wave).min(tiles);
        Self { rows, entries, long_rows, pieces, chunks, first_tile, tiles, groups, list: 0 }
    }
}
