//! Expressions, apart from the built-in functions of `math`.

use naga::{BinaryOperator, Expression, Handle, Literal, RelationalFunction, Scalar, TypeInner};

use super::place::{Place, Root};
use super::{Item, Lowerer, ZERO, scalars, unmodelled};
use crate::code::{Op, Reg, Regs};
use crate::lanewise::{self, Bits, Lanewise, SELECT, lanewise};
use crate::shape::Shape;
use crate::{Error, Result};

impl Lowerer<'_> {
    /// An expression that no `Emit` has covered is a constant or a name, and costs no operation.
    pub(super) fn item(&mut self, handle: Handle<Expression>) -> Result<Item> {
        self.frame.items[handle.index()].clone().map_or_else(|| self.evaluate(handle), Ok)
    }

    pub(super) fn value(&mut self, handle: Handle<Expression>) -> Result<Regs> {
        match self.item(handle)? {
            Item::Value(regs) => Ok(regs),
            Item::Pointer(_) => Err(Error::unmodelled("a pointer that is used as a value")),
        }
    }

    pub(super) fn pointer(&mut self, handle: Handle<Expression>) -> Result<Place> {
        match self.item(handle)? {
            Item::Pointer(place) => Ok(place),
            Item::Value(_) => Err(Error::unmodelled("a value that is used as a pointer")),
        }
    }

    fn type_of(&self, handle: Handle<Expression>) -> &TypeInner {
        self.frame.info[handle].ty.inner_with(&self.module.types)
    }

    /// The type of a scalar's, vector's or matrix's components.
    pub(super) fn scalar_of(&self, handle: Handle<Expression>) -> Result<Scalar> {
        self.shape_of(handle)?;
        self.type_of(handle).scalar().ok_or_else(|| unmodelled(self.type_of(handle)))
    }

    /// A matrix's rows and columns.
    pub(super) fn matrix_size(&self, handle: Handle<Expression>) -> Option<(usize, usize)> {
        match *self.type_of(handle) {
            TypeInner::Matrix { rows, columns, .. } => Some((rows as usize, columns as usize)),
            _ => None,
        }
    }

    pub(super) fn evaluate(&mut self, handle: Handle<Expression>) -> Result<Item> {
        let expression = &self.frame.function.expressions[handle];
        Ok(match *expression {
            Expression::FunctionArgument(index) => self.frame.arguments[index as usize].clone(),
            Expression::GlobalVariable(global) => {
                Item::Pointer(self.globals[global.index()].clone()?)
            }
            Expression::LocalVariable(local) => {
                Item::Pointer(self.frame.locals[local.index()].clone())
            }
            Expression::AccessIndex { base, index } => {
                let index = self.constant(index.into());
                self.access(base, index)?
            }
            Expression::Access { base, index } => {
                let mut reg = self.value(index)?[0];
                if self.scalar_of(index)? == Scalar::I32 {
                    reg = self.map(lanewise!(|index: i32| i64::from(index)), &[reg]);
                }
                self.access(base, reg)?
            }
            _ => Item::Value(self.compute(handle, expression)?),
        })
    }

    fn access(&mut self, base: Handle<Expression>, index: Reg) -> Result<Item> {
        let regs = match self.item(base)? {
            Item::Pointer(place) => return self.part(&place, index).map(Item::Pointer),
            Item::Value(regs) => regs,
        };
        let whole = Place::new(Root::Registers(regs), self.name_of(base), self.shape_of(base)?);
        let part = self.part(&whole, index)?;
        // A value never changes, so its registers need no copy.
        part.registers().map_or_else(|| self.load(&part), |regs| Ok(regs.into())).map(Item::Value)
    }

    /// The name of a value, or of the one that it is a part of.
    fn name_of(&self, handle: Handle<Expression>) -> &str {
        let function = self.frame.function;
        match (function.named_expressions.get(&handle), &function.expressions[handle]) {
            (Some(name), _) => name,
            (_, &Expression::Constant(constant)) => {
                self.module.constants[constant].name.as_deref().unwrap_or_default()
            }
            (_, &(Expression::Access { base, .. } | Expression::AccessIndex { base, .. })) => {
                self.name_of(base)
            }
            _ => "(a value)",
        }
    }

    fn compute(&mut self, handle: Handle<Expression>, expression: &Expression) -> Result<Regs> {
        let lacking = || unmodelled(expression);
        Ok(match *expression {
            Expression::Load { pointer } => {
                let place = self.pointer(pointer)?;
                self.load(&place)?
            }
            Expression::ArrayLength(pointer) => {
                let place = self.pointer(pointer)?;
                let (out, of) = (self.fresh(), self.length(&place)?);
                self.emit(Op::Length { out, of });
                [out].into()
            }
            Expression::Swizzle { size, vector, pattern } => {
                let vector = self.value(vector)?;
                pattern[..size as usize]
                    .iter()
                    .map(|&component| vector[component as usize])
                    .collect()
            }
            Expression::Unary { op, expr } => {
                let apply = lanewise::unary(op, self.scalar_of(expr)?).ok_or_else(lacking)?;
                self.apply(apply, &[expr])?
            }
            Expression::Binary { op, left, right } => self.binary(op, left, right)?,
            Expression::Select { condition, accept, reject } => {
                self.apply(SELECT, &[reject, accept, condition])?
            }
            Expression::Relational { fun, argument } => {
                let op = match fun {
                    RelationalFunction::All => BinaryOperator::And,
                    RelationalFunction::Any => BinaryOperator::InclusiveOr,
                    _ => return Err(unmodelled(&fun)),
                };
                let components = self.value(argument)?;
                [self.fold(op, Scalar::BOOL, &components)?].into()
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let args: Vec<_> = [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect();
                self.math(fun, &args)?
            }
            Expression::As { expr, .. } => {
                let apply = lanewise::convert(self.scalar_of(expr)?, self.scalar_of(handle)?);
                self.apply(apply.ok_or_else(lacking)?, &[expr])?
            }
            Expression::Bitcast { expr, .. } => self.bitcast(expr, self.scalar_of(handle)?)?,
            _ => self.construct(expression, Self::value)?,
        })
    }

    pub(super) fn constant_expression(&mut self, handle: Handle<Expression>) -> Result<Regs> {
        self.construct(&self.module.global_expressions[handle], Self::constant_expression)
    }

    /// The expressions that may also stand outside functions. `part` evaluates their operands.
    fn construct(
        &mut self,
        expression: &Expression,
        part: fn(&mut Self, Handle<Expression>) -> Result<Regs>,
    ) -> Result<Regs> {
        let regs: Regs = match *expression {
            Expression::Literal(literal) => [self.constant(bits(literal)?)].into(),
            Expression::Constant(constant) => {
                self.constant_expression(self.module.constants[constant].init)?
            }
            Expression::ZeroValue(ty) => vec![ZERO; scalars(&self.shape(ty)?)?].into(),
            Expression::Splat { size, value } => part(self, value)?.repeat(size as usize).into(),
            Expression::Compose { ty, ref components } => {
                scalars(&self.shape(ty)?)?;
                let parts = components.iter().map(|&component| part(self, component));
                parts.collect::<Result<Vec<_>>>()?.concat().into()
            }
            _ => return Err(unmodelled(expression)),
        };
        self.operations += regs.len() / 16;
        Ok(regs)
    }

    pub(super) fn apply(&mut self, apply: Lanewise, args: &[Handle<Expression>]) -> Result<Regs> {
        let args = args.iter().map(|&arg| self.value(arg)).collect::<Result<Vec<_>>>()?;
        Ok(self.map_each(apply, &args.iter().map(|arg| &arg[..]).collect::<Vec<_>>()))
    }

    pub(super) fn combine(
        &mut self,
        op: BinaryOperator,
        scalar: Scalar,
        a: &[Reg],
        b: &[Reg],
    ) -> Result<Regs> {
        Ok(self.map_each(lanewise::binary(op, scalar).ok_or_else(|| unmodelled(&op))?, &[a, b]))
    }

    pub(super) fn fold(&mut self, op: BinaryOperator, scalar: Scalar, regs: &[Reg]) -> Result<Reg> {
        let step = |total, &reg| Ok(self.combine(op, scalar, &[total], &[reg])?[0]);
        regs[1..].iter().try_fold(regs[0], step)
    }

    fn binary(
        &mut self,
        op: BinaryOperator,
        left: Handle<Expression>,
        right: Handle<Expression>,
    ) -> Result<Regs> {
        let (scalar, a, b) = (self.scalar_of(left)?, self.value(left)?, self.value(right)?);
        // In a product with a matrix, a vector is a row on the left and a column on the right.
        let inner = match (op, self.matrix_size(left), self.matrix_size(right)) {
            (BinaryOperator::Multiply, Some((_, inner)), _) if b.len() > 1 => inner,
            (BinaryOperator::Multiply, _, Some((inner, _))) if a.len() > 1 => inner,
            _ => return self.combine(op, scalar, &a, &b),
        };
        let rows = a.len() / inner;
        let entries = b.chunks(inner).flat_map(|column| (0..rows).map(move |row| (row, column)));
        let entry = |(row, column): (usize, &[Reg])| {
            let row: Vec<Reg> = a[row..].iter().step_by(rows).copied().collect();
            self.dot(scalar, &row, column)
        };
        entries.map(entry).collect()
    }

    fn bitcast(&mut self, value: Handle<Expression>, to: Scalar) -> Result<Regs> {
        let regs = self.value(value)?;
        let (Shape::Scalar(from) | Shape::Vector(_, from)) = self.shape_of(value)? else {
            return Err(Error::unmodelled("this bitcast"));
        };
        Ok(if from.width == to.width {
            regs
        } else if from.width < to.width {
            let join = lanewise!(|low: u64, high: u64| low | high << 32);
            regs.chunks(2).map(|halves| self.map(join, halves)).collect()
        } else {
            let halves = [lanewise!(|a: u32| a), lanewise!(|a: u64| a >> 32)];
            regs.iter().flat_map(|&reg| halves.map(|half| self.map(half, &[reg]))).collect()
        })
    }
}

fn bits(literal: Literal) -> Result<u64> {
    Ok(match literal {
        Literal::Bool(value) => value.encode(),
        Literal::F32(value) => value.encode(),
        Literal::F64(value) => value.encode(),
        Literal::I32(value) => value.encode(),
        Literal::U32(value) => value.encode(),
        Literal::I64(value) => value.encode(),
        Literal::U64(value) => value.encode(),
        _ => return Err(Error::unmodelled("16-bit types")),
    })
}
