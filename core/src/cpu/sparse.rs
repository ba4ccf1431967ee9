//! A sparse matrix times a dense one, each sum a balanced tree over its row.

use rayon::prelude::*;

use super::reduce::tree;
use crate::backend::{Data, SparseProduct};
use crate::staging::{Block, elements};
use crate::{Real, Result};

pub fn multiply<T: Real>(product: SparseProduct) -> Result<Data> {
    let (offsets, columns): (&[u32], &[u32]) =
        (elements(product.offsets), elements(product.columns));
    let (values, b): (&[T], &[T]) = (elements(product.values), elements(product.b.data));
    let addend = product.addend.map(|(beta, c)| (beta, elements::<T>(c)));
    let width = product.b.cols;
    let mut block = Block::zeroed::<T>(product.rows * width)?;
    block.elements_mut::<T>().par_iter_mut().enumerate().for_each(|(at, result)| {
        let (i, j) = (at / width, at % width);
        let term = |e: usize| values[e].into() * b[columns[e] as usize * width + j].into();
        let sum = tree(offsets[i] as usize..offsets[i + 1] as usize, &term, &|x, y| x + y);
        let scaled = product.alpha * sum.unwrap_or(0.0);
        *result = T::from_f64(addend.map_or(scaled, |(beta, c)| scaled + beta * c[at].into()));
    });
    Ok(block.into_data())
}
