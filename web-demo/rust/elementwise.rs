//! The steps between routines, which work entry by entry. Each has one result.

use manymat::{AnyTensor, Context, Dtype, Named, Real, for_element, for_real, for_scalar};

use crate::arguments::Arguments;
use crate::error::{Result, error};
use crate::js;
use crate::routines::Work;

/// None for the name of another call.
pub fn take(name: &str, arguments: &mut Arguments) -> Option<Result<Work>> {
    Some(match name {
        "add" | "subtract" | "multiply" | "addToDiagonal" | "less" => pair(name.into(), arguments),
        "scale" => scale(arguments),
        "select" => select(arguments),
        "packed" => arguments.array("array").map(|array| giving(move |_| array.packed())),
        _ => return None,
    })
}

fn giving(result: impl Fn(&Context) -> manymat::Result<AnyTensor> + 'static) -> Work {
    Box::new(move |context| Ok(Named::from_iter([("result", result(context)?.into())])))
}

fn pair(name: String, arguments: &mut Arguments) -> Result<Work> {
    let dtype = if name == "less" { arguments.float_type().real() } else { arguments.float_type() };
    let second = if name == "addToDiagonal" { "diagonal" } else { "b" };
    let (a, b) = (arguments.floats("a", dtype)?, arguments.floats(second, dtype)?);
    if name == "less" {
        return Ok(giving(
            move |context| for_real!(dtype, T => Ok(context.less::<T>(&a.typed()?, &b.typed()?)?.into())),
        ));
    }
    Ok(giving(move |context| {
        for_scalar!(dtype, T => {
            let (a, b) = (&a.typed::<T>()?, &b.typed()?);
            let result = match &*name {
                "add" => context.add(a, b),
                "subtract" => context.subtract(a, b),
                "multiply" => context.multiply(a, b),
                _ => context.add_to_diagonal(a, b),
            };
            Ok(result?.into())
        })
    }))
}

fn scale(arguments: &mut Arguments) -> Result<Work> {
    let a = arguments.floats("a", arguments.float_type())?;
    let factor = arguments.next().err().unwrap_or_default();
    let factor = (factor.as_f64())
        .ok_or_else(|| error!(Input, "factor must be a number, not {}", js::describe(&factor)))?;
    let (real, size) = (a.dtype().real(), factor.abs());
    if real == Dtype::F32 && factor.is_finite() && factor != 0.0 && !(size as f32).is_normal() {
        return Err(error!(Input, "factor must be 0 or a normal f32, not {factor:e}"));
    }
    Ok(giving(
        move |context| for_scalar!(a.dtype(), T => Ok(context.scale::<T>(&a.typed()?, Real::from_f64(factor))?.into())),
    ))
}

/// The mask comes last, since a call's first array decides where it runs.
fn select(arguments: &mut Arguments) -> Result<Work> {
    let (a, b, mask) = (arguments.array("a")?, arguments.array("b")?, arguments.array("mask")?);
    if a.dtype() != b.dtype() || mask.dtype() != Dtype::I32 {
        let [mask, a, b] = [mask, a, b].map(|own| own.dtype());
        return Err(error!(
            Input,
            "select takes a mask of i32, and a and b of one type, not {mask}, {a} and {b}"
        ));
    }
    Ok(giving(
        move |context| for_element!(a.dtype(), T => Ok(context.select::<T>(&mask.typed()?, &a.typed()?, &b.typed()?)?.into())),
    ))
}
