//! The entries of the dense solvers.

use manymat::Transpose::No;
use manymat::Triangle::Lower;
use manymat::{Context, MatrixResult, Tensor, TriangularOptions};

use crate::arguments::Arguments;
use crate::error::{Result, error};
use crate::routines::Work;
use crate::tensor::{Handle, Operand, Prepared};

fn named(name: &'static str, result: MatrixResult<f32>) -> Vec<(&'static str, Handle)> {
    vec![(name, result.matrices.into()), ("status", result.status.into())]
}

pub fn cholesky(arguments: &mut Arguments) -> Result<Work> {
    let a = arguments.floats("a")?;
    Ok(Box::new(move |context| {
        let found = context.cholesky(&a, Lower)?;
        Ok(vec![("l", found.factor().clone().into()), ("status", found.status().clone().into())])
    }))
}

pub fn lu(arguments: &mut Arguments) -> Result<Work> {
    let a = arguments.floats("a")?;
    Ok(Box::new(move |context| {
        let found = context.lu(&a)?;
        Ok(vec![
            ("lu", found.packed().clone().into()),
            ("pivots", found.pivots().clone().into()),
            ("status", found.status().clone().into()),
        ])
    }))
}

pub fn inv(arguments: &mut Arguments) -> Result<Work> {
    let a = arguments.floats("a")?;
    Ok(Box::new(move |context| Ok(named("inverse", context.inverse(&a)?))))
}

pub fn det(arguments: &mut Arguments) -> Result<Work> {
    let a = arguments.floats("a")?;
    Ok(Box::new(move |context| {
        let found = context.determinant(&a)?;
        Ok(vec![
            ("det", found.value.into()),
            ("sign", found.sign.into()),
            ("logabsdet", found.log_abs.into()),
            ("status", found.status.into()),
        ])
    }))
}

pub fn factor(arguments: &mut Arguments) -> Result<Work> {
    let a = arguments.floats("a")?;
    let methods = ["lu", "cholesky", "qr"].map(|method| (method, method));
    let method = arguments.choice("method", &methods)?;
    Ok(Box::new(move |context| {
        let handle = match method {
            Some("cholesky") => (context.cholesky(&a, Lower))
                .map(|found| Handle::prepared(found.status().clone(), Prepared::Cholesky(found))),
            Some("qr") => (context.qr(&a))
                .map(|found| Handle::prepared(found.status().clone(), Prepared::Qr(found))),
            _ => (context.lu(&a))
                .map(|found| Handle::prepared(found.status().clone(), Prepared::Lu(found))),
        };
        Ok(vec![("prepared", handle?)])
    }))
}

/// Takes B, which is one vector, a batch of them with the option `vectors`, or else matrices. The
/// result has as many dimensions.
fn with_sides(
    arguments: &mut Arguments,
    name: &'static str,
    routine: impl Fn(&Context, &Tensor<f32>) -> manymat::Result<MatrixResult<f32>> + 'static,
) -> Result<Work> {
    let b = arguments.floats("b")?;
    let vectors = arguments.flag("vectors")? || b.shape().len() == 1;
    let b = if vectors { b.reshaped([b.shape(), &[1]].concat())? } else { b };
    Ok(Box::new(move |context| {
        let mut result = routine(context, &b)?;
        if let (true, [shape @ .., _]) = (vectors, result.matrices.shape()) {
            result.matrices = result.matrices.reshaped(shape)?;
        }
        Ok(named(name, result))
    }))
}

pub fn solve(arguments: &mut Arguments) -> Result<Work> {
    match arguments.operand("a")? {
        Operand::Floats(a) => with_sides(arguments, "x", move |context, b| context.solve(&a, b)),
        Operand::Prepared(Prepared::Lu(a)) => {
            with_sides(arguments, "x", move |_, b| a.solve(No, b))
        }
        Operand::Prepared(Prepared::Qr(a)) => {
            with_sides(arguments, "x", move |_, b| a.solve(No, b))
        }
        Operand::Prepared(Prepared::Cholesky(a)) => {
            with_sides(arguments, "x", move |_, b| a.solve(b))
        }
        Operand::Prepared(Prepared::Sparse(..)) => {
            Err(error!(Input, "solve takes dense matrices or their factors, not a sparse matrix"))
        }
    }
}

pub fn solve_spd(arguments: &mut Arguments) -> Result<Work> {
    let a = arguments.floats("a")?;
    with_sides(arguments, "x", move |context, b| context.solve_spd(&a, Lower, b))
}

pub fn solve_triangular(arguments: &mut Arguments) -> Result<Work> {
    let a = arguments.floats("a")?;
    let options = (TriangularOptions::new().triangle(arguments.triangle()?))
        .transpose(arguments.transpose("transpose")?)
        .unit_diagonal(arguments.flag("unitDiagonal")?);
    with_sides(arguments, "x", move |context, b| context.solve_triangular(&a, b, &options))
}

pub fn lstsq(arguments: &mut Arguments) -> Result<Work> {
    let a = arguments.floats("a")?;
    with_sides(arguments, "x", move |context, b| context.least_squares(&a, b))
}

pub fn matmul(arguments: &mut Arguments) -> Result<Work> {
    let (a, of_a) = (arguments.floats("a")?, arguments.transpose("transposeA")?);
    if arguments.flag("transposeB")? {
        let b = arguments.floats("b")?;
        let product =
            move |context: &Context| context.matmul(&a, of_a, &b, manymat::Transpose::Yes);
        return Ok(Box::new(move |context| Ok(named("c", product(context)?))));
    }
    with_sides(arguments, "c", move |context, b| context.matmul(&a, of_a, b, No))
}
