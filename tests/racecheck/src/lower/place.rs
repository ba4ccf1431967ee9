//! Pointers: indexing them, and loading and storing through them.

use std::sync::Arc;

use naga::{Handle, Type};

use super::{Lowerer, ZERO, scalars};
use crate::code::{Address, Index, Leaf, Length, Op, Reg, Regs, Role, Transfer};
use crate::lanewise::COPY;
use crate::shape::{Shape, Unit};
use crate::{Error, Result};

#[derive(Clone)]
pub enum Root {
    /// A lane's own variable, or a value that is indexed.
    Registers(Regs),
    /// The index of a variable that lanes share.
    Shared(usize),
    /// A global variable that the kernel never reads or writes.
    Unused,
}

/// A part of a variable.
#[derive(Clone)]
pub struct Place {
    pub root: Root,
    pub name: Arc<str>,
    pub shape: Shape,
    pub at: Address,
    /// For a component, the place and the extent of its vector.
    vector: Option<(Address, u32)>,
}

impl Place {
    pub fn new(root: Root, name: &str, shape: Shape) -> Self {
        Self { root, name: name.into(), shape, at: Address { own: ZERO, fixed: 0 }, vector: None }
    }

    /// Its registers, if it lies in the same ones for every lane.
    pub fn registers(&self) -> Option<&[Reg]> {
        let Root::Registers(regs) = &self.root else { return None };
        (self.at.own == ZERO)
            .then(|| &regs[self.at.fixed as usize..][..self.shape.scalars() as usize])
    }
}

impl Lowerer<'_> {
    pub(super) fn place(&self, root: Root, name: Option<&str>, ty: Handle<Type>) -> Result<Place> {
        Ok(Place::new(root, name.unwrap_or_default(), self.shape(ty)?))
    }

    fn unit(&self, place: &Place) -> Unit {
        match place.root {
            Root::Shared(variable) => self.code.variables[variable].space.unit(),
            _ => Unit::Scalars,
        }
    }

    pub(super) fn length(&self, place: &Place) -> Result<Length> {
        Ok(match place.shape.parts() {
            Some(len) => Length::Fixed(len),
            None => {
                let stride = place.shape.part(1, Unit::Words).0;
                Length::Bound { variable: variable(place)?, start: place.at.fixed, stride }
            }
        })
    }

    /// The component, element or member that a register names. An index that is not known to be
    /// within bounds is checked when it runs.
    pub(super) fn part(&mut self, place: &Place, index: Reg) -> Result<Place> {
        let unit = self.unit(place);
        let known = (index.0 < 0).then(|| self.code.constants[(-index.0 - 1) as usize]);
        let (at, shape) =
            match known.filter(|&index| index < place.shape.parts().unwrap_or(0).into()) {
                Some(index) => {
                    let (offset, shape) = place.shape.part(index as u32, unit);
                    (Address { fixed: place.at.fixed + offset, ..place.at }, shape)
                }
                None => {
                    let (stride, shape) = place.shape.part(1, unit);
                    let (out, site, length) =
                        (self.fresh(), self.site(Role::Check), self.length(place)?);
                    let (base, name) = (place.at.own, place.name.clone());
                    self.emit(Op::Index(Box::new(Index {
                        out,
                        base,
                        index,
                        stride,
                        length,
                        name,
                        site,
                    })));
                    (Address { own: out, ..place.at }, shape)
                }
            };
        let vector = match place.shape {
            Shape::Vector(len, _) => Some((place.at, place.shape.part(len, unit).0)),
            _ => None,
        };
        Ok(Place { root: place.root.clone(), name: place.name.clone(), shape, at, vector })
    }

    pub(super) fn load(&mut self, place: &Place) -> Result<Regs> {
        if let Some(regs) = place.registers() {
            return Ok(self.map_each(COPY, &[regs]));
        }
        let to = self.fresh_value(&place.shape)?;
        let op = match &place.root {
            Root::Registers(from) => {
                Op::Gather { to: to.clone(), from: from.clone(), at: place.at }
            }
            _ => Op::Load(Box::new(self.transfer(place, &to, Role::Check)?)),
        };
        self.emit(op);
        Ok(to)
    }

    pub(super) fn store(&mut self, place: &Place, from: Regs) -> Result<()> {
        if let Some(to) = place.registers() {
            self.assign(to, &from);
            return Ok(());
        }
        let role = if place.vector.is_some() { Role::ComponentWrite } else { Role::Check };
        let op = match &place.root {
            Root::Registers(to) => Op::Scatter { to: to.clone(), at: place.at, from },
            _ => Op::Store(Box::new(self.transfer(place, &from, role)?)),
        };
        self.emit(op);
        Ok(())
    }

    pub(super) fn assign(&mut self, to: &[Reg], from: &[Reg]) {
        to.iter().zip(from).for_each(|(&to, &from)| self.emit(Op::Assign { to, from }));
    }

    pub(super) fn transfer(&mut self, place: &Place, regs: &[Reg], role: Role) -> Result<Transfer> {
        let mut leaves = Vec::with_capacity(scalars(&place.shape)?);
        place.shape.leaves(self.unit(place), 0, &mut |offset, width| {
            leaves.push(Leaf { reg: regs[leaves.len()], offset, width });
        });
        self.operations += leaves.len();
        Ok(Transfer {
            variable: variable(place)?,
            at: place.at,
            leaves,
            atomic: matches!(place.shape, Shape::Atomic(_)),
            vector: place.vector,
            site: self.site(role),
        })
    }
}

fn variable(place: &Place) -> Result<usize> {
    match place.root {
        Root::Shared(variable) => Ok(variable),
        _ => Err(Error::unmodelled(format_args!("this use of `{}`", place.name))),
    }
}
