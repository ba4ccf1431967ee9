//! A type as the checker sees it: a tree whose leaves are scalars.

use std::fmt::Write;
use std::sync::Arc;

use naga::proc::{GlobalCtx, IndexableLength};
use naga::{Scalar, ScalarKind, TypeInner};

use crate::{Error, Result};

/// What offsets count.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    /// Scalars with no padding: in registers and in workgroup memory.
    Scalars,
    /// The 32-bit words of WGSL's layout: in buffers.
    Words,
}

#[derive(Clone)]
pub enum Shape {
    Scalar(Scalar),
    Atomic(Scalar),
    Vector(u32, Scalar),
    /// An array or a matrix's columns. A runtime array has no length. The stride is in words.
    Array {
        element: Arc<Shape>,
        len: Option<u32>,
        stride: u32,
    },
    Struct {
        members: Arc<[Member]>,
        scalars: u32,
    },
}

pub struct Member {
    name: String,
    shape: Shape,
    scalars_before: u32,
    words_before: u32,
}

impl Shape {
    /// `known` holds the shapes of the module's types, as far as `inner` refers to them.
    pub fn new(inner: &TypeInner, known: &[Result<Self>], context: GlobalCtx) -> Result<Self> {
        Ok(match *inner {
            TypeInner::Scalar(scalar) => Self::Scalar(modelled(scalar)?),
            TypeInner::Atomic(scalar) => Self::Atomic(modelled(scalar)?),
            TypeInner::Vector { size, scalar } => Self::Vector(size.into(), modelled(scalar)?),
            TypeInner::Matrix { columns, rows, scalar } => Self::Array {
                element: Arc::new(Self::Vector(rows.into(), modelled(scalar)?)),
                len: Some(columns.into()),
                stride: u32::from(rows).next_power_of_two() * width(scalar, Unit::Words),
            },
            TypeInner::Array { base, size, stride } => Self::Array {
                element: Arc::new(known[base.index()].clone()?),
                len: match size.resolve(context).map_err(|why| Error::new(why.to_string()))? {
                    IndexableLength::Known(len) => Some(len),
                    IndexableLength::Dynamic => None,
                },
                stride: stride / 4,
            },
            TypeInner::Struct { ref members, .. } => {
                let mut scalars = 0_u32;
                let members = members.iter().map(|member| {
                    let shape = known[member.ty.index()].clone()?;
                    let scalars_before = scalars;
                    scalars = scalars.saturating_add(shape.scalars());
                    let name = member.name.clone().unwrap_or_default();
                    Ok(Member { name, shape, scalars_before, words_before: member.offset / 4 })
                });
                Self::Struct { members: members.collect::<Result<_>>()?, scalars }
            }
            TypeInner::Image { .. } | TypeInner::Sampler { .. } => {
                return Err(Error::unmodelled("textures and samplers"));
            }
            TypeInner::BindingArray { .. } => return Err(Error::unmodelled("binding arrays")),
            ref other => return Err(Error::unmodelled(format_args!("the type {other:?}"))),
        })
    }

    /// How many scalars it holds, with one element in a runtime array.
    pub fn scalars(&self) -> u32 {
        match self {
            Self::Scalar(_) | Self::Atomic(_) => 1,
            Self::Vector(len, _) => *len,
            Self::Array { element, len, .. } => element.scalars().saturating_mul(len.unwrap_or(1)),
            Self::Struct { scalars, .. } => *scalars,
        }
    }

    /// How many parts it has, unless it is a runtime array.
    pub fn parts(&self) -> Option<u32> {
        match self {
            Self::Scalar(_) | Self::Atomic(_) => Some(0),
            Self::Vector(len, _) => Some(*len),
            Self::Array { len, .. } => *len,
            Self::Struct { members, .. } => Some(members.len() as u32),
        }
    }

    /// The offset and the shape of a component, element or member.
    pub fn part(&self, index: u32, unit: Unit) -> (u32, Self) {
        match self {
            Self::Scalar(_) | Self::Atomic(_) => (0, self.clone()),
            Self::Vector(_, scalar) => (index * width(*scalar, unit), Self::Scalar(*scalar)),
            Self::Array { element, stride, .. } => {
                let stride = if unit == Unit::Words { *stride } else { element.scalars() };
                (index * stride, Self::clone(element))
            }
            Self::Struct { members, .. } => {
                let Member { shape, scalars_before, words_before, .. } = &members[index as usize];
                (if unit == Unit::Words { *words_before } else { *scalars_before }, shape.clone())
            }
        }
    }

    /// Visits the offset and the width of each scalar, in order.
    pub fn leaves(&self, unit: Unit, start: u32, visit: &mut impl FnMut(u32, u32)) {
        if let Self::Scalar(scalar) | Self::Atomic(scalar) = self {
            visit(start, width(*scalar, unit));
        }
        for index in 0..self.parts().unwrap_or(1) {
            let (offset, part) = self.part(index, unit);
            part.leaves(unit, start + offset, visit);
        }
    }

    /// Appends the way to the scalar at an offset, such as `[3].pivot.x`.
    pub fn describe(&self, unit: Unit, offset: u32, path: &mut String) {
        let index = match self {
            Self::Scalar(_) | Self::Atomic(_) => return,
            Self::Vector(..) | Self::Array { .. } => offset / self.part(1, unit).0,
            Self::Struct { members, .. } => (1..members.len() as u32)
                .take_while(|&at| self.part(at, unit).0 <= offset)
                .count() as u32,
        };
        _ = match self {
            Self::Vector(..) => write!(path, ".{}", ['x', 'y', 'z', 'w'][index as usize % 4]),
            Self::Struct { members, .. } => write!(path, ".{}", members[index as usize].name),
            _ => write!(path, "[{index}]"),
        };
        let (start, part) = self.part(index, unit);
        part.describe(unit, offset - start, path);
    }
}

fn width(scalar: Scalar, unit: Unit) -> u32 {
    if unit == Unit::Words && scalar.width == 8 { 2 } else { 1 }
}

fn modelled(scalar: Scalar) -> Result<Scalar> {
    if scalar.kind == ScalarKind::Bool || scalar.width >= 4 {
        Ok(scalar)
    } else {
        Err(Error::unmodelled("16-bit types"))
    }
}
