//! The entries of the sparse product.

use manymat::{Dtype, Named, Pattern, Tensor};
use wasm_bindgen::JsValue;

use crate::arguments::Arguments;
use crate::error::{Result, error};
use crate::routines::{Work, handles};
use crate::tensor::{Handle, Prepared};
use crate::{array, js};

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
        true => Pattern::from_csr(shape, &list("offsets")?, &list("columns")?)?,
        false => Pattern::from_triplets(shape, &list("rows")?, &list("columns")?)?,
    })
}

fn reals(arguments: &mut Arguments, name: &str) -> Result<Tensor<f32>> {
    Ok(arguments.floats(name, Dtype::F32)?.typed()?)
}

pub fn sparse(arguments: &mut Arguments) -> Result<Work> {
    let prepared = match arguments.next() {
        Ok(Handle(_, Some(Prepared::Sparse(prepared, _)))) => prepared,
        Ok(_) => Err(error!(Input, "a pattern is a plain object, or an earlier sparse matrix"))?,
        Err(value) => {
            let (pattern, transpose) = (pattern(&value)?, arguments.options.flag("transpose")?);
            arguments.context.prepare(&if transpose { pattern.transposed()? } else { pattern })?
        }
    };
    let values = reals(arguments, "values")?;
    Ok(Box::new(move |_| {
        let matrix = Prepared::Sparse(prepared.clone(), prepared.with_values(&values)?.into());
        Ok(Named::from_iter([("prepared", Handle(values.clone().into(), Some(matrix)))]))
    }))
}

pub fn spmm(arguments: &mut Arguments) -> Result<Work> {
    let Ok(Handle(_, Some(Prepared::Sparse(_, a)))) = arguments.next() else {
        return Err(error!(Input, "spmm takes a matrix that Gpu.sparse has prepared"));
    };
    let b = reals(arguments, "b")?;
    // The method has also passed the option as an argument, where it may be a GpuArray.
    let c = arguments.options.get("c").map(|_| reals(arguments, "c")).transpose()?;
    let (alpha, beta) = (arguments.options.number("alpha")?, arguments.options.number("beta")?);
    if c.is_none() && alpha.or(beta).is_some() {
        return Err(error!(Input, "the options alpha and beta come with the option c"));
    }
    let [alpha, beta] = [alpha, beta].map(|factor| factor.unwrap_or(1.0) as f32);
    Ok(Box::new(move |_| {
        let product =
            c.as_ref().map_or_else(|| a.multiply(&b), |c| a.multiply_add(alpha, &b, beta, c));
        handles([("c", product?.into())], false)
    }))
}
