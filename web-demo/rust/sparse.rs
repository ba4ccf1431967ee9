//! The entries of the sparse product.

use std::rc::Rc;

use manymat::{AnyTensor, Context, Named, Pattern, Real, SparsePattern, for_real};
use wasm_bindgen::JsValue;

use crate::arguments::Arguments;
use crate::error::{Result, error};
use crate::routines::{Work, handles};
use crate::tensor::{Handle, Prepared};
use crate::{array, js};

/// Gives A·B, or α·A·B + β·C for `[α, β]` and a C.
pub type Multiply = dyn Fn(&AnyTensor, [f64; 2], Option<&AnyTensor>) -> manymat::Result<AnyTensor>;

type Prepare = dyn Fn(&Context) -> manymat::Result<Rc<SparsePattern>>;

/// `{ shape, columns }` with `offsets` or with `rows`.
fn pattern(value: &JsValue) -> Result<Pattern> {
    let list = |key| array::vector_of_counts(&js::get(value, key), &format!("pattern.{key}"));
    let [offsets, rows] = ["offsets", "rows"].map(|key| !js::get(value, key).is_undefined());
    if offsets == rows {
        return Err(error!(Input, "a pattern is {{ shape, columns }} with either offsets or rows"));
    }
    let shape = (array::shape(value, "pattern")?.try_into())
        .map_err(|shape| error!(Input, "pattern.shape must be [rows, columns], not {shape:?}"))?;
    Ok(match offsets {
        true => Pattern::from_csr_vecs(shape, list("offsets")?, list("columns")?)?,
        false => Pattern::from_triplets(shape, &list("rows")?, &list("columns")?)?,
    })
}

fn multiplier<T: Real>(
    pattern: &SparsePattern,
    values: &AnyTensor,
) -> manymat::Result<Rc<Multiply>> {
    let a = pattern.with_values(&values.typed::<T>()?)?;
    Ok(Rc::new(move |b, factors, c| {
        let (b, [alpha, beta]) = (b.typed()?, factors.map(T::from_f64));
        let product = match c {
            Some(c) => a.multiply_add(alpha, &b, beta, &c.typed()?),
            None => a.multiply(&b),
        };
        product.map(AnyTensor::from)
    }))
}

pub fn sparse(arguments: &mut Arguments) -> Result<Work> {
    // Preparing runs kernels, and so belongs to the work.
    let prepare: Box<Prepare> = match arguments.next() {
        Ok(Handle(_, Some(Prepared::Sparse(prepared, _)))) => {
            Box::new(move |_| Ok(prepared.clone()))
        }
        Ok(_) => Err(error!(Input, "a pattern is a plain object, or an earlier sparse matrix"))?,
        Err(value) => {
            let (pattern, transpose) = (pattern(&value)?, arguments.options.flag("transpose")?);
            let pattern = if transpose { pattern.transposed()? } else { pattern };
            Box::new(move |context| context.prepare(&pattern).map(Rc::new))
        }
    };
    let values = arguments.floats("values", arguments.float_type().real())?;
    Ok(Box::new(move |context| {
        let prepared = prepare(context)?;
        let multiply = for_real!(values.dtype(), T => multiplier::<T>(&prepared, &values))?;
        let matrix = Prepared::Sparse(prepared, multiply);
        Ok(Named::from_iter([("prepared", Handle(values.clone(), Some(matrix)))]))
    }))
}

pub fn spmm(arguments: &mut Arguments) -> Result<Work> {
    let Ok(Handle(values, Some(Prepared::Sparse(_, multiply)))) = arguments.next() else {
        return Err(error!(Input, "spmm takes a matrix that Gpu.sparse has prepared"));
    };
    let b = arguments.floats("b", values.dtype())?;
    // The method has also passed the option as an argument, where it may be a GpuArray.
    let c =
        arguments.options.get("c").map(|_| arguments.floats("c", values.dtype())).transpose()?;
    let (alpha, beta) = (arguments.options.number("alpha")?, arguments.options.number("beta")?);
    if c.is_none() && alpha.or(beta).is_some() {
        return Err(error!(Input, "the options alpha and beta come with the option c"));
    }
    let factors = [alpha, beta].map(|factor| factor.unwrap_or(1.0));
    Ok(Box::new(move |_| handles([("c", multiply(&b, factors, c.as_ref())?)], false)))
}
