//! The primitives that form and apply the reflectors of packed factors.

#[cfg(feature = "cpu")]
use super::reflectors::FromLeft;
use super::steps::Reflectors;
use crate::routines::prelude::*;
use crate::{QrMode, Side, Transpose, Triangle};

/// Which reflectors of packed factors are meant, in LAPACK's layout of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chain {
    Qr,
    /// For the upper triangle, that of the lower one with rows, columns and τ in reverse order.
    Tridiagonal(Triangle),
    BidiagonalQ,
    /// Their conjugates lie along the rows.
    BidiagonalP,
}

impl Chain {
    /// How far beyond the diagonal of `rows`×`cols` factors each reflector has its leading 1.
    pub fn offset(self, rows: usize, cols: usize) -> usize {
        usize::from(match self {
            Self::Qr => false,
            Self::Tridiagonal(_) => true,
            Self::BidiagonalQ => rows < cols,
            Self::BidiagonalP => rows >= cols,
        })
    }

    /// The values of τ that a member has.
    pub fn taus(self) -> Extent {
        if matches!(self, Self::Tridiagonal(_)) { Extent::OffDiagonal } else { Extent::Diagonal }
    }

    #[cfg(feature = "cpu")]
    fn for_cpu(self, factors: Matrices) -> manymat_cpu::Chain {
        manymat_cpu::Chain {
            offset: self.offset(factors.rows, factors.cols),
            along_rows: self == Self::BidiagonalP,
            reversed: self == Self::Tridiagonal(Triangle::Upper),
        }
    }

    fn operands(self) -> [Operand; 2] {
        [Operand::input("factors"), Operand::input("tau").of(self.taus(), Entries::Own)]
    }

    fn validate(self, factors: [usize; 2]) -> Result<()> {
        match self {
            Self::Tridiagonal(_) => expect_square("the Q of a tridiagonal form", factors),
            _ => Ok(()),
        }
    }

    /// As columns that run downwards, and whether rows and columns were reversed to make it so.
    fn reflectors(self, [factors, tau]: [View; 2]) -> (Reflectors, bool) {
        let offset = self.offset(factors.rows as usize, factors.cols as usize) as u32;
        let reversed = self == Self::Tridiagonal(Triangle::Upper);
        let factors = factors.adjoint_if(self == Self::BidiagonalP);
        let [factors, tau] = [factors, tau].map(|view| view.reversed_if(reversed));
        (Reflectors { factors, tau, offset }, reversed)
    }
}

/// The columns of a Q or the rows of an R, for these factors: those that the caller has `chosen`, or else
/// those of the mode.
pub(super) fn inner_size(
    mode: QrMode,
    factors: [usize; 2],
    chosen: Option<usize>,
    [name, what]: [&str; 2],
) -> Result<usize> {
    let [least, most] = [QrMode::Reduced, QrMode::Complete].map(|mode| mode.inner_size(factors));
    let size = chosen.unwrap_or(mode.inner_size(factors));
    ensure!(
        (least..=most).contains(&size),
        Input,
        "{name} needs {least} to {most} {what}, not {size}"
    );
    Ok(size)
}

/// Forms the product of a chain. P is formed as Pᴴ.
#[derive(Clone, Debug)]
pub struct Orgqr(pub Chain, pub QrMode);

impl Orgqr {
    fn output(&self) -> &'static str {
        if self.0 == Chain::BidiagonalP { "ph" } else { "q" }
    }

    /// The columns of the product that it forms from factors of this shape.
    pub fn columns(&self, [rows, cols]: [usize; 2]) -> usize {
        self.1.inner_size(if self.0 == Chain::BidiagonalP { [cols, rows] } else { [rows, cols] })
    }
}

impl Signature for Orgqr {
    fn operands(&self) -> Vec<Operand> {
        [self.0.operands(), [Operand::output(self.output()), Operand::STATUS]].concat()
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        self.0.validate(given[0])?;
        let ([m, n], chosen) = (given[0], |side: usize| given.get(1).map(|shape| shape[side]));
        Ok(vec![match self.0 {
            Chain::BidiagonalP => [inner_size(self.1, [n, m], chosen(0), ["ph", "rows"])?, n],
            _ => [m, inner_size(self.1, [m, n], chosen(1), ["q", "columns"])?],
        }])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let (reflectors, reversed) = self.0.reflectors(views.of(["factors", "tau"]));
        let q = views[self.output()].adjoint_if(self.0 == Chain::BidiagonalP).reversed_if(reversed);
        planner.apply_q(reflectors, None, q, views["status"]);
    }
}

impl Dense for Orgqr {
    fn lapack_name(&self) -> &'static str {
        "orgqr"
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, inputs: &[Matrices]) -> Option<CpuKernel> {
        Some(CpuKernel::FormQ {
            chain: self.0.for_cpu(inputs[0]),
            cols: self.columns(inputs[0].shape()),
        })
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        super::cpu::form_q::<T>(self.0.of(inputs), self.columns(inputs[0].shape()))
    }
}

/// Multiplies by the product of a chain, which is that of QR or of a tridiagonal form.
#[derive(Clone, Debug)]
pub struct Ormqr(pub Chain, pub Side, pub Transpose);

impl Signature for Ormqr {
    fn operands(&self) -> Vec<Operand> {
        [
            &self.0.operands()[..],
            &[Operand::input("c"), Operand::output("product"), Operand::STATUS],
        ]
        .concat()
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        self.0.validate(given[0])?;
        self.1.validate(given[0][0], given[1][0], given[1][1]).map(|()| vec![given[1]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let Self(chain, side, transpose) = *self;
        // Qᵀ is the adjoint of the Q of the conjugates.
        let packed =
            views.of(["factors", "tau"]).map(|x| x.conjugated_if(transpose == Transpose::Yes));
        let (reflectors, reversed) = chain.reflectors(packed);
        // C·Q = (Qᴴ·Cᴴ)ᴴ
        let right = side == Side::Right;
        let [c, product] =
            views.of(["c", "product"]).map(|x| x.adjoint_if(right).reversed_if(reversed));
        planner.apply_q(
            reflectors,
            Some((c, right != (transpose != Transpose::No))),
            product,
            views["status"],
        );
    }
}

impl Dense for Ormqr {
    fn lapack_name(&self) -> &'static str {
        "ormqr"
    }

    #[cfg(feature = "cpu")]
    fn cpu_kernel(&self, inputs: &[Matrices]) -> Option<CpuKernel> {
        let FromLeft { adjoint, conjugates } = FromLeft::new(self.1, self.2);
        let order =
            manymat_cpu::Order { transposed: self.1 == Side::Right, conjugated: conjugates };
        Some(CpuKernel::ApplyQ { chain: self.0.for_cpu(inputs[0]), order, adjoint })
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        super::cpu::apply_q::<T>(self.0.of(inputs), self.1, self.2, inputs[2])
    }
}
