//! The arrays that a dense routine reads and writes, and its rule for their shapes.

use manymat_shaders::View;

use super::planner::Planner;
use crate::error::ensure;
use crate::{Dtype, Named, Result};

/// A dense routine as planning sees it.
pub trait Signature {
    /// The inputs, of which the first holds matrices, and then the outputs.
    fn operands(&self) -> Vec<Operand>;

    /// Checks the shapes of the input matrices, and gives those of the output matrices. Where the
    /// caller has chosen those, they follow the inputs in `given`. By default there is one, like the
    /// first input.
    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        Ok(vec![given[0]])
    }

    /// Adds the steps for some members. An output may be the very view that is the first input.
    fn plan(&self, planner: &mut Planner, views: &Named<View>);
}

/// The type of an array's elements, in a routine on some type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Entries {
    /// The routine's own.
    Own,
    /// That of its real parts.
    Real,
    /// That of complex numbers with those parts.
    Complex,
    /// `i32`
    I32,
    /// `u32`
    U32,
}

impl Entries {
    /// In a routine on `dtype`.
    pub fn of(self, dtype: Dtype) -> Dtype {
        match self {
            Self::Own => dtype,
            Self::Real => dtype.real(),
            Self::Complex => dtype.complex(),
            Self::I32 => Dtype::I32,
            Self::U32 => Dtype::U32,
        }
    }
}

/// What each member has in an array, in a routine whose first input is m×n. All but matrices are packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Matrix,
    /// min(m, n) entries.
    Diagonal,
    /// One fewer.
    OffDiagonal,
    /// n entries.
    Columns,
    Single,
}

impl Extent {
    /// How many entries that is, unless it is a matrix.
    pub fn entries(self, [rows, cols]: [usize; 2]) -> usize {
        match self {
            Self::Diagonal => rows.min(cols),
            Self::OffDiagonal => rows.min(cols).saturating_sub(1),
            Self::Columns => cols,
            Self::Matrix | Self::Single => 1,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub name: &'static str,
    pub entries: Entries,
    pub extent: Extent,
    pub written: bool,
    /// Whether back ends take one member for the whole batch as it is, and not as a broadcast.
    pub shared: bool,
    /// Whether its sides have no limit, since kernels only pick entries from it.
    pub unbounded: bool,
}

impl Operand {
    pub const STATUS: Self = Self::output("status").of(Extent::Single, Entries::I32);

    /// Matrices that are read.
    pub const fn input(name: &'static str) -> Self {
        Self {
            name,
            entries: Entries::Own,
            extent: Extent::Matrix,
            written: false,
            shared: false,
            unbounded: false,
        }
    }

    /// Matrices that are written.
    pub const fn output(name: &'static str) -> Self {
        Self { written: true, ..Self::input(name) }
    }

    pub const fn of(self, extent: Extent, entries: Entries) -> Self {
        Self { extent, entries, ..self }
    }

    pub const fn shared(self) -> Self {
        Self { shared: true, ..self }
    }

    pub const fn unbounded(self) -> Self {
        Self { unbounded: true, ..self.shared() }
    }
}

/// Checks that matrices are square, as `routine` needs them.
pub fn expect_square(routine: &str, [rows, cols]: [usize; 2]) -> Result<()> {
    ensure!(rows == cols, Input, "{routine} needs square matrices, not {rows}×{cols}");
    Ok(())
}
