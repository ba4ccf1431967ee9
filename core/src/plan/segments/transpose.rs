//! Plans the transposition of a sparse pattern on the device: a stable radix sort of its entries by column.

use manymat_shaders::{Kernel, TransposeKernels};

use super::check::{COLUMNS, OFFSETS, PatternSizes, most_words, words};
use crate::Result;
use crate::error::ensure;
use crate::plan::builder::Builder;
use crate::plan::limits::Limits;
use crate::plan::program::{Binding, Program};

/// The arguments after the offsets and the columns.
const ORDER: usize = 2;
const NEW_OFFSETS: usize = 3;
const NEW_COLUMNS: usize = 4;
const NEW_ORDER: usize = 5;

/// The bits of a digit in `sparse_sort.wgsl`.
const DIGIT_BITS: u32 = 8;
const RADIX: u64 = 1 << DIGIT_BITS;

/// `step` in `sparse_transpose.wgsl`.
enum Step {
    Keys,
    Offsets,
    Rows,
}

/// The transposition of a pattern, each of whose arrays fits one binding.
#[derive(Clone, Copy, Debug)]
pub struct CsrTranspose {
    sizes: PatternSizes,
    /// Whether the pattern's values are picked through an order.
    pub reordered: bool,
    /// Whether it validates the pattern, and gives a status.
    pub reports: bool,
}

impl CsrTranspose {
    /// With no order, and with a status.
    pub fn new(limits: &Limits, shape: [usize; 2], entries: usize) -> Result<Self> {
        let sizes = PatternSizes::new(limits, shape, entries, None)?;
        let counts = RADIX * (tiles(&TransposeKernels::new(&limits.target), sizes.entries) + 1);
        let (longest, most) = (sizes.rows.max(sizes.cols) + 1, most_words(limits));
        ensure!(
            longest.max(sizes.entries).max(counts) <= most,
            Unsupported,
            "to be transposed on the device, {entries} entries and {longest} offsets must fit bindings of {most} \
             words; Pattern::transposed takes any"
        );
        Ok(Self { sizes, reordered: false, reports: true })
    }

    /// Its arguments are the offsets, the columns and the order, the same three of the transpose, and the status if
    /// it reports one.
    pub fn program(self, limits: &Limits) -> Program {
        let PatternSizes { rows, cols, entries, .. } = self.sizes;
        let mut arguments = self.sizes.arguments();
        arguments.extend([
            words("order", if self.reordered { entries } else { 0 }, false),
            words("transposed_offsets", cols + 1, true),
            words("transposed_columns", entries, true),
            words("transposed_order", entries, true),
        ]);
        let mut builder = Builder::new(limits, arguments);
        if self.reports {
            self.sizes.check(&mut builder, limits);
        }
        let [offsets, columns, order, new_offsets, new_columns, new_order] =
            [OFFSETS, COLUMNS, ORDER, NEW_OFFSETS, NEW_COLUMNS, NEW_ORDER].map(|argument| {
                builder.window(argument, 4, 0..builder.program.arguments[argument].bytes / 4).0
            });
        let [keys, places, entry_rows] = [(); 3].map(|()| builder.scratch(4 * entries.max(1)));
        let kernels = TransposeKernels::new(&limits.target);
        let around =
            |builder: &mut Builder, step: Step, lanes: u64, [keys, places]: [Binding; 2]| {
                let size = u64::from(kernels.around.size());
                let bound = [&offsets, &columns, &order, &keys, &places, &entry_rows, &new_offsets];
                let params = [lanes, step as u64, rows, cols, entries, self.reordered.into()];
                // A search takes up to 32 loads.
                launch(builder, &kernels.around, [lanes.div_ceil(size), size, 32], &params, &bound);
            };

        // Keys reach one past the last column. The passes go to and fro, and end in the results.
        let passes = if entries == 0 { 0 } else { cols.ilog2() / DIGIT_BITS + 1 };
        let (mut from, mut to) = ([new_columns, new_order], [keys, places]);
        if passes % 2 == 1 {
            (from, to) = (to, from);
        }
        around(&mut builder, Step::Keys, entries, from.clone());
        let (tiles, rounds) = (tiles(&kernels, entries), u64::from(kernels.rounds));
        let (counts, [count, scan, scatter]) =
            (builder.scratch(4 * RADIX * (tiles + 1)), &kernels.sort);
        for pass in 0..passes {
            let params = [entries, tiles, (pass * DIGIT_BITS).into()];
            let bound = [&counts, &from[0], &from[1], &to[0], &to[1]];
            let run = tiles.div_ceil(scan.size().into()) + u64::from(scan.size());
            launch(&mut builder, count, [tiles, 1, rounds], &params, &bound[..2]);
            launch(&mut builder, scan, [RADIX, 1, run], &params, &bound[..1]);
            launch(&mut builder, scatter, [tiles, 1, 16 * rounds + RADIX], &params, &bound);
            (from, to) = (to, from);
        }
        around(&mut builder, Step::Offsets, cols + 1, from.clone());
        around(&mut builder, Step::Rows, entries, from);
        builder.program
    }
}

fn tiles(kernels: &TransposeKernels, entries: u64) -> u64 {
    entries.div_ceil(u64::from(kernels.rounds * kernels.sort[0].size()))
}

/// Launches so many workgroups, whose lanes make about `loads` accesses each. The parameters follow a dispatch's
/// first workgroup times `unit`, and the bindings are numbered from 1.
fn launch(
    builder: &mut Builder,
    kernel: &Kernel,
    [groups, unit, loads]: [u64; 3],
    params: &[u64],
    bound: &[&Binding],
) {
    let work = loads * u64::from(kernel.size());
    for run in builder.runs(kernel, work, groups) {
        let params =
            Vec::from_iter([run.start * unit].iter().chain(params).map(|&word| word as u32));
        let bindings = (1..).zip(bound.iter().copied().cloned()).collect();
        builder.launch(kernel, &params, bindings, ((run.end - run.start) as u32, work));
    }
}
