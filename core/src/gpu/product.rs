//! The dispatches of a sparse matrix times a dense one: a segmented sum of the rows of B that A's
//! columns pick, weighted by A's values.

use manymat_shaders::{self as shaders, Kernel, Op, ScheduleTile};

use super::program::{Binding, Program};
use super::schedule::{Level, Schedule};
use super::strided::Strided;
use super::task::{INDICES, OFFSETS, ORDER, RESULTS, Task, VALUES, WEIGHTS};
use super::tiling::{Params, Tiler, slot};
use super::{Layout, SegmentLayout};
use crate::error::ensure;
use crate::{Dtype, Gpu, Result};

/// C = α·A·B + β·C, apart from A's offsets.
#[derive(Clone, Copy)]
pub(super) struct Product {
    pub dtype: Dtype,
    pub entries: usize,
    /// Whether A's values are picked through an order.
    pub reordered: bool,
    pub b: Strided,
    pub c: Strided,
    /// The bits of α and of β, the low word first.
    pub factors: [[u32; 2]; 2],
    /// The neighbouring columns that are read and written as one vector.
    pub pack: u32,
    /// The words of the schedule that takes the offsets' place, if one does.
    pub schedule: Option<u64>,
}

impl Product {
    pub fn new(
        dtype: Dtype,
        entries: usize,
        [b, c]: [Layout; 2],
        factors: [f64; 2],
    ) -> Result<Self> {
        ensure!(b.cols == c.cols, Input, "B has {} columns, but C has {}", b.cols, c.cols);
        let (b, c) = (Strided::new(b, "B", false)?, Strided::new(c, "C", true)?);
        let factors = factors.map(|factor| match dtype {
            _ if factor == 0.0 => [0; 2],
            Dtype::F32 => [(factor as f32).to_bits(), 0],
            _ => [factor.to_bits() as u32, (factor.to_bits() >> 32) as u32],
        });
        let fits = |&pack: &u32| {
            pack as usize * dtype.size() <= 16 && b.has_packs(pack) && c.has_packs(pack)
        };
        let pack = [4, 2].into_iter().find(fits).unwrap_or(1);
        Ok(Self { dtype, entries, reordered: false, b, c, factors, pack, schedule: None })
    }

    /// Its kernels for a schedule of such tiles, if B is narrow and each array fits one binding.
    pub fn scheduled(&self, gpu: &Gpu, tile: ScheduleTile) -> Option<[Kernel; 2]> {
        let (target, scalar) = gpu.target(self.dtype).ok()?;
        let fits =
            self.c.span().max(self.entries as u64) <= gpu.binding_room() / u64::from(scalar.size());
        let width = u32::try_from(self.b.cols).ok().filter(|_| fits)? / self.pack;
        tile.kernels(target, scalar, width, self.pack)
    }

    /// Its buffers are B, the offsets or the schedule, the columns, the status, C, the values and
    /// their order.
    pub fn program(self, gpu: &Gpu, schedule: Option<(&Schedule, [Kernel; 2])>) -> Result<Program> {
        let Self { dtype, entries, b, c, pack, .. } = self;
        let room = gpu.binding_room();
        ensure!(
            !self.reordered || entries as u64 <= room / dtype.size() as u64,
            Unsupported,
            "{entries} values that are picked through an order do not fit one binding of {room} bytes"
        );
        let layout = SegmentLayout::offsets(b.rows as usize, b.cols as usize, c.rows as usize);
        let product =
            Some(Self { schedule: schedule.as_ref().map(|(schedule, _)| schedule.words), ..self });
        let task = Task {
            dtype,
            layout: layout.through(entries),
            op: Op::Weighted { pack },
            ddof: 0,
            product,
        };
        match schedule {
            Some((schedule, kernels)) => task.tiler(gpu)?.follow(self, schedule, kernels),
            None => task.program(gpu),
        }
    }
}

impl Tiler<'_> {
    /// Where the values lie in the order of A's rows, if that is not the argument itself.
    pub(super) fn reorder(&mut self, product: Product) -> Result<Option<Binding>> {
        let (entries, size) = (self.sizes.positions, self.sizes.value_size);
        if !product.reordered {
            return Ok(None);
        }
        let weights = self.builder.scratch(entries.max(4) * u64::from(size))?;
        let bindings = vec![
            (slot::VALUES, self.builder.window(WEIGHTS, size, 0..entries)?.0),
            (slot::INDICES, self.builder.window(ORDER, 4, 0..entries)?.0),
            (slot::WEIGHTS, weights.clone()),
        ];
        let kernel = shaders::sparse_order(self.target, self.scalar);
        self.spread(&kernel, 0..entries, kernel.size(), self.params, bindings)?;
        Ok(Some(weights))
    }

    /// An argument with an element for each entry, and its whole quads.
    fn with_quads(&mut self, argument: usize, size: u32) -> Result<[Binding; 2]> {
        let entries = self.sizes.positions;
        let mut first = |len| self.builder.window(argument, size, 0..len).map(|(bound, _)| bound);
        Ok([first(entries)?, first(entries / 4 * 4)?])
    }

    fn follow(
        mut self,
        product: Product,
        schedule: &Schedule,
        kernels: [Kernel; 2],
    ) -> Result<Program> {
        let (Product { b, c, pack, .. }, size) = (product, self.sizes.value_size);
        let (values, source_base) = self.builder.window(VALUES, size, b.reach(0..b.rows))?;
        let (results, results_base) = self.builder.window(RESULTS, size, c.reach(0..c.rows))?;
        let (source_base, results_base) = (b.base(source_base, pack), c.base(results_base, pack));
        let (words, _) = self.builder.window(OFFSETS, 4, 0..schedule.words)?;
        let [indices, index_quads] = self.with_quads(INDICES, 4)?;
        let [weights, weight_quads] = match self.reorder(product)? {
            Some(scratch) => [scratch.clone(), scratch],
            None => self.with_quads(WEIGHTS, size)?,
        };
        let mut bindings = vec![
            (slot::VALUES, values),
            (slot::INDICES, indices),
            (slot::INDEX_QUADS, index_quads),
            (slot::WEIGHTS, weights),
            (slot::QUADS, weight_quads),
        ];
        for (level, &Level { first_tile, tiles, entries, pieces }) in
            schedule.levels.iter().enumerate()
        {
            let pieces = self.builder.scratch(pieces.max(1) * b.cols * u64::from(size))?;
            bindings.extend([
                (slot::RESULTS, results.clone()),
                (slot::SPLITS, words.clone()),
                (slot::CARRIES, pieces.clone()),
            ]);
            let params = Params { rows: entries as u32, source_base, results_base, ..self.params };
            self.spread(
                &kernels[level.min(1)],
                first_tile..first_tile + tiles,
                1,
                params,
                bindings,
            )?;
            bindings = vec![(slot::VALUES, pieces)];
        }
        self.builder.finish()
    }
}
