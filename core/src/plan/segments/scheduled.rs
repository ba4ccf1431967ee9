//! Plans a sparse product: by a schedule of its pattern where one serves, and else as a reduction.

use manymat_shaders::{Kernel, Op, ScheduleTile};

use super::product::SparseLayout;
use super::schedule::{Level, Schedule};
use super::task::{INDICES, OFFSETS, RESULTS, Task, VALUES, WEIGHTS};
use super::tiling::{Params, Tiler, slot};
use crate::error::ensure;
use crate::plan::layout::SegmentLayout;
use crate::plan::limits::Limits;
use crate::plan::program::{Binding, Program};
use crate::{Pattern, Result};

impl SparseLayout {
    /// Whether a schedule serves: B is narrow, and each array fits one binding.
    pub fn takes_schedule(&self, limits: &Limits) -> bool {
        self.scheduled_kernels(limits).is_some()
    }

    /// The program for a pattern on the host, and the schedule that it takes for the offsets, if it takes one.
    pub fn program_for(self, limits: &Limits, a: &Pattern) -> Result<(Program, Option<Schedule>)> {
        let schedule = self.takes_schedule(limits).then(|| Schedule::of(limits, a));
        let schedule = schedule.transpose()?.flatten();
        let product = Self { reordered: a.order().is_some(), ..self };
        Ok((product.program(limits, schedule.as_ref(), false)?, schedule))
    }

    fn scheduled_kernels(&self, limits: &Limits) -> Option<[Kernel; 2]> {
        let scalar = limits.scalar(self.dtype).ok()?;
        let fits = self.c.span().max(self.entries as u64)
            <= limits.binding_room() / u64::from(scalar.size());
        let width = u32::try_from(self.b.cols).ok().filter(|_| fits)? / self.pack;
        ScheduleTile::new(&limits.target).kernels(&limits.target, scalar, width, self.pack)
    }

    /// Its arguments are B, the offsets or the words of a `schedule` that serves, the columns, C, the
    /// values, their order, the addend if there is one, and the status if it `reports` one.
    pub fn program(
        self,
        limits: &Limits,
        schedule: Option<&Schedule>,
        reports: bool,
    ) -> Result<Program> {
        let Self { dtype, entries, b, c, pack, .. } = self;
        let room = limits.binding_room();
        ensure!(
            !self.reordered || entries as u64 <= room / dtype.size() as u64,
            Unsupported,
            "{entries} values that are picked through an order do not fit one binding of {room} bytes"
        );
        let layout = SegmentLayout::offsets(b.rows as usize, b.cols as usize, c.rows as usize);
        let product = Some(Self { schedule: schedule.map(|schedule| schedule.words), ..self });
        let task = Task {
            product,
            reports,
            ..Task::new(dtype, layout.through(entries), Op::Weighted { pack })
        };
        match schedule.zip(self.scheduled_kernels(limits)) {
            Some((schedule, kernels)) => Ok(task.tiler(limits)?.follow(self, schedule, kernels)),
            None => task.program(limits),
        }
    }
}

impl Tiler<'_> {
    /// An argument with an element for each entry, and its whole quads.
    fn with_quads(&mut self, argument: usize, size: u32) -> [Binding; 2] {
        let entries = self.sizes.positions;
        let mut first = |len| self.builder.window(argument, size, 0..len).0;
        [first(entries), first(entries / 4 * 4)]
    }

    fn follow(
        mut self,
        product: SparseLayout,
        schedule: &Schedule,
        kernels: [Kernel; 2],
    ) -> Program {
        let (SparseLayout { b, c, pack, .. }, size) = (product, self.sizes.value_size);
        let (values, source_base) = self.builder.window(VALUES, size, b.reach(0..b.rows));
        let (results, results_base) = self.builder.window(RESULTS, size, c.reach(0..c.rows));
        let (source_base, results_base) = (b.base(source_base, pack), c.base(results_base, pack));
        let (words, _) = self.builder.window(OFFSETS, 4, 0..schedule.words);
        let [indices, index_quads] = self.with_quads(INDICES, 4);
        let [weights, weight_quads] = match self.reorder(product) {
            Some(scratch) => [scratch.clone(), scratch],
            None => self.with_quads(WEIGHTS, size),
        };
        let mut bindings = vec![
            (slot::VALUES, values),
            (slot::INDICES, indices),
            (slot::INDEX_QUADS, index_quads),
            (slot::WEIGHTS, weights),
            (slot::QUADS, weight_quads),
        ];
        for (level, &Level { first_tile, groups, entries, pieces, list, .. }) in
            schedule.levels.iter().enumerate()
        {
            let pieces = self.builder.scratch(pieces.max(1) * b.cols * u64::from(size));
            bindings.extend([
                (slot::RESULTS, results.clone()),
                (slot::SPLITS, words.clone()),
                (slot::CARRIES, pieces.clone()),
            ]);
            let [rows, count, list] = [entries, groups, list].map(|word| word as u32);
            let params = Params { rows, count, list, source_base, results_base, ..self.params };
            self.spread(
                &kernels[level.min(1)],
                first_tile..first_tile + groups,
                1,
                params,
                bindings,
            );
            bindings = vec![(slot::VALUES, pieces)];
        }
        self.builder.program
    }
}
