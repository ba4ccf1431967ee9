//! The inputs of a case on matrices, and the check of its results.

use manymat::cross_check::{Contender, CrossCheck};
use manymat::field::Field;
use manymat::registry::{Call, InputKind, Results};
use manymat::{
    AnyArray, Array, Context, Dtype, QrMode, Scalar, Transpose, for_scalar, routines, with_array,
};

use crate::Result;

/// The singular values of A.
#[derive(Clone, Copy, PartialEq)]
pub enum Spectrum {
    /// Those of uniform random entries.
    Random,
    /// They fall geometrically from 1 to 10⁻⁶.
    Graded,
    /// A quarter of them fall so from 1 to 0.1, and the others are 0.
    LowRank,
}

impl Spectrum {
    /// A system has one right-hand side, and a product's B is square.
    pub fn inputs(
        self,
        call: &Call,
        dtype: Dtype,
        batch: usize,
        [m, n]: [usize; 2],
    ) -> Result<Vec<AnyArray>> {
        let kinds = Vec::from_iter(call.info().inputs.iter().map(|input| input.kind));
        if m != n && kinds[0].is_square() {
            Err(format!("{call} takes square matrices"))?;
        }
        let mut inputs = call.samples(
            dtype,
            batch,
            [m, n, if kinds.contains(&InputKind::Sides) { 1 } else { n }],
        )?;
        if self != Self::Random {
            let is_hermitian =
                call.hermitian_triangle().is_some() || kinds[0] == InputKind::WholeHermitian;
            inputs[0] =
                for_scalar!(dtype, T => self.matrices::<T>(batch, [m, n], is_hermitian)?.into());
        }
        Ok(inputs)
    }

    /// U·Σ·Vᴴ for random U and V.
    fn matrices<T: Scalar>(
        self,
        batch: usize,
        [m, n]: [usize; 2],
        is_hermitian: bool,
    ) -> Result<Array<T>> {
        let (cpu, k) = (Context::cpu(), m.min(n));
        let (rank, least) = if self == Self::Graded { (k, 1e-6_f64) } else { (k.div_ceil(4), 0.1) };
        let random = routines::find("matmul")?.call().with("transpose_b", "yes")?.samples(
            T::DTYPE,
            batch,
            [m, rank, n],
        )?;
        let basis =
            |at: usize| cpu.qr(random[at].typed::<T>()?)?.q(QrMode::Reduced).map(|q| q.matrices);
        let (u, v) = (basis(0)?.read_blocking()?, basis(usize::from(!is_hermitian))?);
        let values = (0..rank).map(|j| least.powf(j as f64 / (rank - 1).max(1) as f64)).cycle();
        let scaled = u
            .data()
            .iter()
            .zip(values)
            .map(|(x, value)| T::narrow(x.widen() * T::Wide::from_parts(value, 0.0)));
        let scaled = Array::new(u.shape(), scaled.collect())?;
        Ok(cpu
            .matmul(&scaled, Transpose::No, &v, Transpose::Conjugate)?
            .matrices
            .read_blocking()?)
    }
}

/// These members of a batch of one dimension.
pub fn members_of(array: &AnyArray, members: &[usize]) -> AnyArray {
    let (inner, len) = (&array.shape()[1..], array.shape()[1..].iter().product::<usize>());
    with_array!(array, array => {
        let entries = members.iter().flat_map(|member| &array.data()[member * len..][..len]);
        Array::new([&[members.len()], inner].concat(), entries.copied().collect()).expect("they fill it").into()
    })
}

/// Every member must succeed and pass LAPACK's ratios. A routine that has none must agree with the CPU.
pub fn judge(call: &Call, inputs: &[AnyArray], results: &Results) -> Result<()> {
    let status =
        results.get("status").map_or(Ok(&[][..]), |status| status.typed().map(Array::data))?;
    if let Some((member, why)) = manymat::failures(status).next() {
        Err(format!("member {member}: {why}"))?;
    }
    let inputs = Vec::from_iter(inputs);
    let ratios = call.ratios(&inputs, results)?;
    if let Some((member, ratios)) = ratios.iter().enumerate().find(|(_, ratios)| !ratios.passed()) {
        Err(format!("member {member}: {ratios:?}"))?;
    }
    if ratios.is_empty() {
        let report = CrossCheck::new().call(
            call,
            &inputs,
            Contender::given("timed", results),
            &Context::cpu(),
        )?;
        if !report.passed() {
            Err(report.to_string())?;
        }
    }
    Ok(())
}
