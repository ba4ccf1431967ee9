//! Point-cloud normals: the covariance of each point's neighbours, and then its eigenvector of least
//! variance. The covariances never leave the GPU.
//!
//!     cargo run --release -p manymat --example normals

use std::f32::consts::TAU;

use manymat::{Array, Context, CovarianceOptions, EighOptions, Segments, failures};

/// The cloud is a torus, sampled on a grid of this many steps each way, so that its normals and its
/// neighbours are known. For a scan, take the neighbours from a k-d tree.
const STEPS: usize = 400;

/// The point at a grid position, and the true normal there.
fn torus(index: usize) -> ([f32; 3], [f32; 3]) {
    let [around, across] =
        [index / STEPS, index % STEPS].map(|step| step as f32 * TAU / STEPS as f32);
    let normal = [across.cos() * around.cos(), across.cos() * around.sin(), across.sin()];
    let ring = [2.0 * around.cos(), 2.0 * around.sin(), 0.0];
    (std::array::from_fn(|k| ring[k] + normal[k]), normal)
}

/// The 3×3 block of the grid around a position.
fn neighbours(index: usize) -> [u32; 9] {
    let shifted = |step: usize, by: usize| (step + STEPS + by - 1) % STEPS;
    std::array::from_fn(|k| {
        (shifted(index / STEPS, k / 3) * STEPS + shifted(index % STEPS, k % 3)) as u32
    })
}

fn main() -> manymat::Result<()> {
    let count = STEPS * STEPS;
    let points = Array::new([count, 3], (0..count).flat_map(|index| torus(index).0).collect())?;
    let indices: Vec<u32> = (0..count).flat_map(neighbours).collect();

    let context = Context::gpu_blocking()?;
    let segments = Segments::fixed(9).through(&indices);
    let covariance = context.covariance(&points, segments, &CovarianceOptions::new())?;
    let eigen = context.eigh(&covariance.matrices, &EighOptions::new())?;

    // The first wait for the GPU. Eigenvalues ascend, so the normal is column 0.
    let vectors = eigen.vectors.read_blocking()?;
    let failed = failures(eigen.status.read_blocking()?.data()).count();
    let degrees_off = |(index, v): (usize, &[f32])| {
        let [x, y, z] = torus(index).1;
        let cross = [v[3] * z - v[6] * y, v[6] * x - v[0] * z, v[0] * y - v[3] * x];
        cross.iter().map(|c| c * c).sum::<f32>().sqrt().asin().to_degrees()
    };
    let worst = vectors.data().chunks(9).enumerate().map(degrees_off).max_by(f32::total_cmp);
    let worst = worst.unwrap_or(f32::NAN);
    println!(
        "{count} normals on {}: {failed} failed, the worst is {worst:.4}° off",
        context.device()
    );
    assert!(failed == 0 && worst < 0.05);
    Ok(())
}
