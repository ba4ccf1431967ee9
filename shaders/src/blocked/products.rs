//! The steps that multiply matrices in tiles.

use super::{Batch, Builder, Step, tuning};
use crate::tuning::blocked::Sums;
use crate::{Target, View};

/// Which entries of a product's operand are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// All.
    Full,
    /// Those below the diagonal, which is ones.
    UnitLower,
    /// Those above it.
    UnitUpper,
    /// For a B whose first columns are the adjoint of A: those as for `UnitLower`, and all of the others.
    Augmented,
}

/// What a product does to C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Update {
    Set,
    Subtract,
}

/// A·B, into C.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Product {
    pub a: (View, Kind),
    pub b: (View, Kind),
    pub c: View,
    pub update: Update,
    /// The pieces that each sum is cut into. C has the rows of A for each.
    pub slices: u32,
    /// Whether only the lower triangle of C is written.
    pub lower: bool,
}

impl Product {
    /// Of full matrices, in one slice.
    pub fn new(a: View, b: View, c: View, update: Update) -> Self {
        Self { a: (a, Kind::Full), b: (b, Kind::Full), c, update, slices: 1, lower: false }
    }
}

impl Builder {
    fn tiled(self, target: &Target, tuned: tuning::Product) -> Self {
        (self.with("down", tuned.down).with("across", tuned.across))
            .with("tall", tuned.tall)
            .with("wide", tuned.wide)
            .with("depth", tuned.depth)
            .with("has_interior", tuned.has_interior)
            .within(target, tuned.registers)
            .tuned(tuned)
    }
}

impl Batch<'_> {
    /// Multiplies.
    pub fn product(self, product: Product) -> Step {
        self.checked_product(product, None)
    }

    /// Multiplies, and records in any `state` whether an operand or C is not finite.
    pub fn checked_product(self, product: Product, state: Option<View>) -> Step {
        let Product { mut a, mut b, mut c, update, slices, lower } = product;
        // The kernel's lanes run along the rows of C.
        let swapped = !c.lies_by_rows() && slices == 1 && !lower && b.1 != Kind::Augmented;
        if swapped {
            let transposed = |(view, kind): (View, Kind)| match kind {
                Kind::Full | Kind::Augmented => (view.transposed(), kind),
                Kind::UnitLower => (view.transposed(), Kind::UnitUpper),
                Kind::UnitUpper => (view.transposed(), Kind::UnitLower),
            };
            (a, b, c) = (transposed(b), transposed(a), c.transposed());
        }
        let (rows, columns, depth) = (a.0.rows, b.0.cols, a.0.cols);
        let sums = match update {
            _ if [a.1, b.1] != [Kind::Full; 2] => Sums::Reflectors,
            Update::Set if depth >= 64 => Sums::Long,
            _ => Sums::Other,
        };
        let is_plain = sums == Sums::Long && slices == 1 && !lower;
        if let Some(step) = is_plain.then(|| self.product_of_packs([a.0, b.0, c], state)).flatten()
        {
            return step;
        }
        let tuned = tuning::product(self.target, self.scalar, [rows, columns, depth], sums);
        let [height, width, _] = tuned.tile();
        let slice_depth = depth.div_ceil(slices);
        (self.builder("blocked/product.wgsl", tuned.down * tuned.across).named("update", update))
            .tiled(self.target, tuned)
            .with("checks", state.is_some())
            // The order of complex factors shows in the rounding, which no layout may change.
            .with("swapped", swapped && self.scalar.is_complex())
            .named("a_kind", a.1)
            .named("b_kind", b.1)
            .with("a_along_k", a.0.lies_by_rows())
            .with("b_along_k", !b.0.lies_by_rows())
            .read("a", a.0)
            .read("b", b.0)
            .write("c", c)
            .write("state", state)
            .number("rows", rows)
            .number("columns", columns)
            .number("depth", depth)
            .number("slices", slices)
            .number("slice_depth", slice_depth)
            .number("lower", lower)
            .groups(
                slices * rows.div_ceil(height) * columns.div_ceil(width),
                u64::from(height * width) * u64::from(slice_depth.max(16)),
            )
    }

    /// The step for matrices that are whole tiles in aligned packs, if these are.
    fn product_of_packs(self, [a, b, c]: [View; 3], state: Option<View>) -> Option<Step> {
        let sides @ [rows, columns, depth] = [a.rows, b.cols, a.cols];
        let tuned = tuning::product_of_packs(self.target, self.scalar, sides)?;
        let [height, width, _] = tuned.tile();
        let [a_packs, b_packs] =
            [a, b].map(|view| view.transposed_if(!view.lies_by_rows()).in_packs());
        let builder = self.builder("blocked/product_packs.wgsl", tuned.down * tuned.across);
        let step = (Builder { in_packs: true, ..builder }.tiled(self.target, tuned))
            .with("unrolled", tuning::UNROLLED)
            .with("checks", state.is_some())
            .with("a_along_k", a.lies_by_rows())
            .with("b_along_k", !b.lies_by_rows())
            .read("a", a_packs?)
            .read("b", b_packs?)
            .write("c", c.in_packs()?)
            .write("state", state)
            .number("rows", rows)
            .number("columns", columns)
            .number("depth", depth);
        Some(step.groups(
            rows / height * (columns / width),
            u64::from(height * width) * u64::from(depth),
        ))
    }
}
