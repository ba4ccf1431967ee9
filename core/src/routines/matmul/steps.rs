//! The matrix product.

use manymat_shaders::blocked::{Pass, Product, Scaling, Source, Update};
use manymat_shaders::{self as shaders, Family, View};

use crate::plan::Planner;

/// The longest inner product of the kernel for small matrices.
const SHORT: u32 = 256;
/// A long inner product is summed in slices of at least this many terms, and in at most this many.
const SLICE: u32 = 1024;

impl Planner<'_> {
    /// For a product that needs no status: one whose failure leaves NaN or an infinity in it.
    pub(crate) fn multiply(&mut self, a: View, b: View, product: View) {
        self.without_status(|planner, status| planner.matmul(a, b, product, status));
    }

    pub(crate) fn matmul(&mut self, a: View, b: View, product: View, status: View) {
        if a.is_empty() || b.is_empty() {
            return self.zeros(product, status);
        }
        let prefers_tiles = shaders::prefers_tiles(self.batch.target, [a.rows, b.cols, a.cols]);
        if self.holds(Family::Product, &[product]) && a.cols <= SHORT && !prefers_tiles {
            let views = [("a", a), ("b", b), ("product", product), ("status", status)];
            return self.run_whole(
                &views.map(|(name, view)| (name, Some(view))),
                &[],
                |target, scalar| {
                    shaders::matmul(target, scalar, a.shape(), b.shape(), product.shape())
                },
            );
        }
        let state = self.state(0);
        // The slices take at most a quarter of the larger operand's memory.
        let slices = (a.cols / SLICE.max(4 * a.rows.min(b.cols))).clamp(1, SLICE);
        let sums = if slices > 1 { self.matrix(slices * a.rows, b.cols) } else { product };
        let whole = Product { slices, ..Product::new(a, b, sums, Update::Set) };
        self.run(|batch| batch.checked_product(whole, Some(state)));
        if slices > 1 {
            self.copy_out(Pass::new(Source::Summed(sums), product, Scaling::None), state);
        }
        self.run(|batch| batch.finish(product, state, status));
    }
}
