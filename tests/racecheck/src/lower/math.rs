//! The built-in functions that mix components, written in terms of those that do not.

use naga::BinaryOperator::{
    Add, Divide, InclusiveOr, Less, Multiply, ShiftLeft, ShiftRight, Subtract,
};
use naga::{Expression, Handle, MathFunction, Scalar, UnaryOperator};

use super::{Lowerer, ZERO, unmodelled};
use crate::Result;
use crate::code::{Reg, Regs};
use crate::lanewise::{self, SELECT, lanewise};

impl Lowerer<'_> {
    pub(super) fn math(
        &mut self,
        function: MathFunction,
        handles: &[Handle<Expression>],
    ) -> Result<Regs> {
        use MathFunction::*;
        let scalar = self.scalar_of(handles[0])?;
        if let Some(apply) = lanewise::math(function, scalar) {
            return self.apply(apply, handles);
        }
        let args = handles.iter().map(|&arg| self.value(arg)).collect::<Result<Vec<_>>>()?;
        let lacking = || unmodelled(&function);
        let rows = self.matrix_size(handles[0]).map_or(1, |(rows, _)| rows);
        Ok(match (function, &args[..]) {
            (Dot, [a, b]) => [self.dot(scalar, a, b)?].into(),
            (Dot4I8Packed | Dot4U8Packed, [a, b]) => {
                let unpack = if function == Dot4I8Packed { Unpack4xI8 } else { Unpack4xU8 };
                let (a, b) = (self.unpack(unpack, a)?, self.unpack(unpack, b)?);
                [self.dot(Scalar::U32, &a, &b)?].into()
            }
            (Length, [a]) => self.norm(scalar, a)?,
            (Distance, [a, b]) => {
                let difference = self.combine(Subtract, scalar, a, b)?;
                self.norm(scalar, &difference)?
            }
            (Normalize, [a]) => {
                let norm = self.norm(scalar, a)?;
                self.combine(Divide, scalar, a, &norm)?
            }
            (Cross, [a, b]) => {
                let plus =
                    self.combine(Multiply, scalar, &[a[1], a[2], a[0]], &[b[2], b[0], b[1]])?;
                let minus =
                    self.combine(Multiply, scalar, &[a[2], a[0], a[1]], &[b[1], b[2], b[0]])?;
                self.combine(Subtract, scalar, &plus, &minus)?
            }
            (FaceForward, [normal, a, b]) => {
                let dot = self.dot(scalar, a, b)?;
                let facing = self.combine(Less, scalar, &[dot], &[ZERO])?;
                let negate = lanewise::unary(UnaryOperator::Negate, scalar).ok_or_else(lacking)?;
                let flipped = self.map_each(negate, &[normal]);
                self.map_each(SELECT, &[&flipped, normal, &facing])
            }
            (Reflect, [incident, normal]) => {
                let dot = self.dot(scalar, normal, incident)?;
                let twice = self.combine(Add, scalar, &[dot], &[dot])?;
                let along = self.combine(Multiply, scalar, &twice, normal)?;
                self.combine(Subtract, scalar, incident, &along)?
            }
            (Refract, [incident, normal, ratio]) => {
                self.refract(scalar, incident, normal, ratio)?
            }
            (Transpose, [a]) => {
                (0..rows).flat_map(|row| a[row..].iter().step_by(rows)).copied().collect()
            }
            (Determinant, [a]) => [self.determinant(scalar, a, rows)?].into(),
            (Modf | Frexp, [a]) => {
                let members = lanewise::split(function, scalar).ok_or_else(lacking)?;
                members.map(|member| self.map_each(member, &[a])).concat().into()
            }
            (InsertBits, [a, bits, offset, count]) => {
                let field =
                    self.map_each(lanewise::field(scalar).ok_or_else(lacking)?, &[offset, count]);
                let moved = self.combine(ShiftLeft, scalar, bits, offset)?;
                let merge = lanewise!(|a: u64, bits: u64, field: u64| a & !field | bits & field);
                self.map_each(merge, &[a, &moved, &field])
            }
            (_, [a]) => match lanewise::pack(function) {
                Some(field) => {
                    let (fields, places) =
                        (self.map_each(field, &[a]), self.places(a.len() as u64));
                    let fields = self.combine(ShiftLeft, Scalar::U32, &fields, &places)?;
                    [self.fold(InclusiveOr, Scalar::U32, &fields)?].into()
                }
                None => self.unpack(function, a)?,
            },
            _ => return Err(lacking()),
        })
    }

    pub(super) fn dot(&mut self, scalar: Scalar, a: &[Reg], b: &[Reg]) -> Result<Reg> {
        let products = self.combine(Multiply, scalar, a, b)?;
        self.fold(Add, scalar, &products)
    }

    pub(super) fn one(&mut self, scalar: Scalar) -> Result<Reg> {
        let convert = lanewise::convert(Scalar::U32, scalar).ok_or_else(|| unmodelled(&scalar))?;
        Ok(self.constant(lanewise::once(convert, [1, 0, 0])))
    }

    fn root(&mut self, scalar: Scalar, a: &[Reg]) -> Result<Regs> {
        let root = lanewise::math(MathFunction::Sqrt, scalar).ok_or_else(|| unmodelled(&scalar))?;
        Ok(self.map_each(root, &[a]))
    }

    fn norm(&mut self, scalar: Scalar, a: &[Reg]) -> Result<Regs> {
        let squares = self.dot(scalar, a, a)?;
        self.root(scalar, &[squares])
    }

    fn refract(
        &mut self,
        scalar: Scalar,
        incident: &[Reg],
        normal: &[Reg],
        ratio: &[Reg],
    ) -> Result<Regs> {
        let (one, cosine) = ([self.one(scalar)?], [self.dot(scalar, normal, incident)?]);
        // k = 1 − ratio²·(1 − cosine²), which is negative where all is reflected.
        let mut k = self.combine(Multiply, scalar, &cosine, &cosine)?;
        k = self.combine(Subtract, scalar, &one, &k)?;
        k = self.combine(Multiply, scalar, ratio, &k)?;
        k = self.combine(Multiply, scalar, ratio, &k)?;
        k = self.combine(Subtract, scalar, &one, &k)?;
        let (root, scaled) =
            (self.root(scalar, &k)?, self.combine(Multiply, scalar, ratio, &cosine)?);
        let weight = self.combine(Add, scalar, &scaled, &root)?;
        let along = self.combine(Multiply, scalar, &weight, normal)?;
        let bent = self.combine(Multiply, scalar, ratio, incident)?;
        let refracted = self.combine(Subtract, scalar, &bent, &along)?;
        let reflected = self.combine(Less, scalar, &k, &[ZERO])?;
        Ok(self.map_each(SELECT, &[&refracted, &[ZERO], &reflected]))
    }

    /// Expands along the first column.
    fn determinant(&mut self, scalar: Scalar, a: &[Reg], order: usize) -> Result<Reg> {
        if order == 1 {
            return Ok(a[0]);
        }
        let mut total = ZERO;
        for row in 0..order {
            let kept = (order..a.len()).filter(|at| at % order != row);
            let minor =
                self.determinant(scalar, &kept.map(|at| a[at]).collect::<Vec<_>>(), order - 1)?;
            let term = self.combine(Multiply, scalar, &[a[row]], &[minor])?;
            total =
                self.combine(if row % 2 == 0 { Add } else { Subtract }, scalar, &[total], &term)?
                    [0];
        }
        Ok(total)
    }

    /// Where each of `count` equal fields of a word begins.
    fn places(&mut self, count: u64) -> Regs {
        (0..count).map(|field| self.constant(32 / count * field)).collect()
    }

    fn unpack(&mut self, function: MathFunction, word: &[Reg]) -> Result<Regs> {
        let (count, component) = lanewise::unpack(function).ok_or_else(|| unmodelled(&function))?;
        let places = self.places(count);
        let fields = self.combine(ShiftRight, Scalar::U32, word, &places)?;
        Ok(self.map_each(component, &[&fields]))
    }
}
