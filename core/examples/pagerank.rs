//! PageRank by power iteration: a sparse product for each step, and nothing is read back between.
//!
//!     cargo run --release -p manymat --example pagerank

use manymat::{Context, Pattern, Reduction, Segments};

const PAGES: u32 = 200_000;
const DAMPING: f32 = 0.85;
/// Each step shrinks the error by at least the damping.
const STEPS: usize = 60;

/// Every page links to the next, to the front page, and to one of the square numbers. So one page
/// has 200,000 links to it, a few have hundreds, and most have one.
fn links(page: u32) -> [u32; 3] {
    [(page + 1) % PAGES, 0, page.isqrt().pow(2)]
}

fn main() -> manymat::Result<()> {
    let pages = PAGES as usize;
    let from: Vec<u32> = (0..PAGES).flat_map(|page| [page; 3]).collect();
    let to: Vec<u32> = (0..PAGES).flat_map(links).collect();
    let graph = Pattern::from_triplets([pages, pages], &from, &to)?;

    // A page hands a third of its rank along each link, so ranks flow by the transpose.
    let context = Context::gpu_blocking()?;
    let shares = vec![1.0_f32 / 3.0; to.len()];
    let flow = context.prepare_transposed(&graph)?.with_values(&shares[..])?;
    let uniform = context.upload(&vec![1.0 / pages as f32; pages][..])?;
    let mut ranks = uniform.clone();
    for _ in 0..STEPS {
        ranks = flow.multiply_add(DAMPING, &ranks, 1.0 - DAMPING, &uniform)?;
    }
    let total = context.reduce(&ranks, Segments::fixed(pages), Reduction::Sum)?;

    // The first wait for the GPU. One more step, on the host, should change nothing.
    let (ranks, total) = (ranks.read_blocking()?.into_data(), total.read_blocking()?.data()[0]);
    let mut next = vec![f64::from(1.0 - DAMPING) / pages as f64; pages];
    for (&from, &to) in from.iter().zip(&to) {
        next[to as usize] += f64::from(DAMPING * ranks[from as usize]) / 3.0;
    }
    let change: f64 = next.iter().zip(&ranks).map(|(new, &old)| (new - f64::from(old)).abs()).sum();
    println!(
        "{pages} pages on {}: the front page has {:.4} of {total:.4}, and a further step moves {change:.1e}",
        context.device(),
        ranks[0]
    );
    assert!(change < 1e-5 && (total - 1.0).abs() < 1e-4);
    Ok(())
}
