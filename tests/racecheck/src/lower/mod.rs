//! Turns naga's IR into the register form.
//!
//! WGSL has no recursion, so every call is inlined, and every pointer's variable is then known.
//! Registers are handed out as on a stack, and come back at the end of their block.

mod expression;
mod math;
mod place;
mod statement;

use std::collections::HashMap;

use naga::proc::TypeResolution;
use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{
    AddressSpace, Binding, BuiltIn, Expression, Function, GlobalVariable, Handle, Module, Span,
    StorageAccess, Type, TypeInner,
};
use place::{Place, Root};

use crate::code::{Code, Input, Op, Reg, Regs, Role, Site, Space, Variable};
use crate::lanewise::{COPY, Lanewise};
use crate::mask::MOST_LANES;
use crate::shape::Shape;
use crate::source::Source;
use crate::{Error, Result};

/// Bounds on what a kernel may ask of the host: the scalars of one variable or value, the
/// operations after inlining, the registers of all lanes, and the depth of blocks and calls.
const MOST_SCALARS: u32 = 1 << 20;
const MOST_OPERATIONS: usize = 1 << 23;
const MOST_CELLS: usize = 1 << 27;
const DEEPEST: usize = 200;

/// Register −1 holds zero.
const ZERO: Reg = Reg(-1);

/// What an expression stands for.
#[derive(Clone)]
enum Item {
    Value(Regs),
    Pointer(Place),
}

/// One inlined call.
struct Frame<'a> {
    function: &'a Function,
    info: &'a FunctionInfo,
    arguments: Vec<Item>,
    locals: Vec<Place>,
    /// By expression, once it has been evaluated.
    items: Vec<Option<Item>>,
    result: Regs,
    caller: Option<usize>,
}

impl<'a> Frame<'a> {
    fn new(function: &'a Function, info: &'a FunctionInfo, arguments: Vec<Item>) -> Self {
        let items = vec![None; function.expressions.len()];
        Self {
            function,
            info,
            arguments,
            locals: Vec::new(),
            items,
            result: [].into(),
            caller: None,
        }
    }
}

struct Lowerer<'a> {
    source: &'a Source,
    module: &'a Module,
    info: &'a ModuleInfo,
    code: Code,
    /// By type, and by global variable.
    shapes: Vec<Result<Shape>>,
    globals: Vec<Result<Place>>,
    constants: HashMap<u64, Reg>,
    sites: HashMap<Site, usize>,
    frame: Frame<'a>,
    /// The block being written, its first free register, its depth, and the line being read.
    ops: Vec<Op>,
    free: i32,
    depth: usize,
    line: u32,
    operations: usize,
}

/// The module has one entry point, and no overrides are left in it.
pub fn lower(source: &Source, module: &Module, info: &ModuleInfo) -> Result<Code> {
    let entry = &module.entry_points[0];
    let size = entry.workgroup_size;
    let lanes = size.iter().fold(1_usize, |lanes, &side| lanes.saturating_mul(side as usize));
    if lanes > MOST_LANES {
        return Err(Error::unmodelled(format_args!("workgroups of over {MOST_LANES} lanes")));
    }
    let mut shapes = Vec::new();
    for (_, ty) in module.types.iter() {
        shapes.push(Shape::new(&ty.inner, &shapes, module.to_ctx()));
    }
    let code = Code {
        body: Vec::new(),
        size,
        constants: vec![0],
        registers: 0,
        inputs: Vec::new(),
        variables: Vec::new(),
        sites: Vec::new(),
        uses_subgroups: false,
    };
    let mut lowerer = Lowerer {
        source,
        module,
        info,
        code,
        shapes,
        globals: Vec::new(),
        constants: [(0, ZERO)].into(),
        sites: HashMap::new(),
        frame: Frame::new(&entry.function, info.get_entry_point(0), Vec::new()),
        ops: Vec::new(),
        free: 0,
        depth: 0,
        line: 1,
        operations: 0,
    };
    lowerer.entry_point().map_err(|why| Error::new(format!("line {}: {why}", lowerer.line)))?;
    let code = Code { body: lowerer.ops, ..lowerer.code };
    if (code.registers + code.constants.len()) * lanes > MOST_CELLS {
        return Err(Error::unmodelled("lanes whose variables take over 1 GiB"));
    }
    Ok(code)
}

impl Lowerer<'_> {
    fn entry_point(&mut self) -> Result<()> {
        for argument in &self.frame.function.arguments {
            let regs = self.input(argument.ty, argument.binding.as_ref())?;
            self.frame.arguments.push(Item::Value(regs.into()));
        }
        for (handle, variable) in self.module.global_variables.iter() {
            // One that cannot be modelled is reported where it is used.
            let place = match self.frame.info[handle].is_empty() {
                true => self.place(Root::Unused, variable.name.as_deref(), variable.ty),
                false => self.global(variable),
            };
            self.globals.push(place);
        }
        self.function_body()
    }

    fn input(&mut self, ty: Handle<Type>, binding: Option<&Binding>) -> Result<Vec<Reg>> {
        let input = match (binding, &self.module.types[ty].inner) {
            (Some(Binding::BuiltIn(builtin)), _) => match builtin {
                BuiltIn::LocalInvocationId => Input::LocalId,
                BuiltIn::LocalInvocationIndex => Input::LocalIndex,
                BuiltIn::GlobalInvocationId => Input::GlobalId,
                BuiltIn::WorkGroupId => Input::GroupId,
                BuiltIn::NumWorkGroups => Input::Groups,
                BuiltIn::NumSubgroups => Input::Subgroups,
                BuiltIn::SubgroupId => Input::SubgroupId,
                BuiltIn::SubgroupSize => Input::SubgroupSize,
                BuiltIn::SubgroupInvocationId => Input::SubgroupLane,
                other => return Err(Error::unmodelled(format_args!("the built-in {other:?}"))),
            },
            (None, TypeInner::Struct { members, .. }) => {
                let parts =
                    members.iter().map(|member| self.input(member.ty, member.binding.as_ref()));
                return Ok(parts.collect::<Result<Vec<_>>>()?.concat());
            }
            _ => return Err(Error::unmodelled("an argument of `main` that is not built in")),
        };
        self.code.uses_subgroups |= matches!(
            input,
            Input::Subgroups | Input::SubgroupId | Input::SubgroupSize | Input::SubgroupLane
        );
        let regs = self.fresh_value(&self.shape(ty)?)?;
        self.code.inputs.extend(regs.iter().enumerate().map(|(axis, &reg)| (reg, input, axis)));
        Ok(regs.to_vec())
    }

    fn global(&mut self, variable: &GlobalVariable) -> Result<Place> {
        let (name, shape) = (variable.name.as_deref(), self.shape(variable.ty)?);
        let space = match variable.space {
            AddressSpace::Private => {
                let init = variable.init.map(|init| self.constant_expression(init)).transpose()?;
                return self.own_variable(name, variable.ty, init);
            }
            AddressSpace::WorkGroup => scalars(&shape).map(|_| Space::Workgroup)?,
            AddressSpace::Storage { access } if access != StorageAccess::LOAD => Space::Storage,
            AddressSpace::Storage { .. } | AddressSpace::Uniform => Space::ReadOnly,
            other => return Err(Error::unmodelled(format_args!("the address space {other:?}"))),
        };
        let inner = &self.module.types[variable.ty].inner;
        self.code.variables.push(Variable {
            name: name.unwrap_or_default().to_owned(),
            shape,
            space,
            binding: variable.binding.map(|number| (number.group, number.binding)),
            least_bytes: inner.try_size(self.module.to_ctx()).unwrap_or(u32::MAX) as usize,
        });
        self.place(Root::Shared(self.code.variables.len() - 1), name, variable.ty)
    }

    /// A variable that each lane has for itself, holding `init` or zeros.
    fn own_variable(
        &mut self,
        name: Option<&str>,
        ty: Handle<Type>,
        init: Option<Regs>,
    ) -> Result<Place> {
        let count = scalars(&self.shape(ty)?)?;
        let regs =
            (0..count).map(|at| self.map(COPY, &[init.as_ref().map_or(ZERO, |regs| regs[at])]));
        let root = Root::Registers(regs.collect());
        self.check_size()?;
        self.place(root, name, ty)
    }

    /// Lowers the present frame's function into the present block.
    fn function_body(&mut self) -> Result<()> {
        for (_, local) in self.frame.function.local_variables.iter() {
            let init = local.init.map(|init| self.value(init)).transpose()?;
            let place = self.own_variable(local.name.as_deref(), local.ty, init)?;
            self.frame.locals.push(place);
        }
        self.statements(&self.frame.function.body)
    }

    /// Runs `lower`, and then takes back the registers that it took.
    fn scoped<R>(&mut self, lower: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        if self.depth == DEEPEST {
            return Err(Error::unmodelled(format_args!(
                "blocks and calls nested over {DEEPEST} deep"
            )));
        }
        let free = self.free;
        self.depth += 1;
        let result = lower(self)?;
        (self.free, self.depth) = (free, self.depth - 1);
        Ok(result)
    }

    /// The operations that `lower` makes, as a block of their own.
    fn collect(&mut self, lower: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<Op>> {
        let outer = std::mem::take(&mut self.ops);
        lower(self)?;
        Ok(std::mem::replace(&mut self.ops, outer))
    }

    fn emit(&mut self, op: Op) {
        self.operations += 1;
        self.ops.push(op);
    }

    fn check_size(&self) -> Result<()> {
        if self.operations > MOST_OPERATIONS {
            return Err(Error::unmodelled("a kernel this long, with its calls inlined"));
        }
        Ok(())
    }

    fn fresh(&mut self) -> Reg {
        self.free += 1;
        self.code.registers = self.code.registers.max(self.free as usize);
        Reg(self.free - 1)
    }

    fn fresh_value(&mut self, shape: &Shape) -> Result<Regs> {
        Ok((0..scalars(shape)?).map(|_| self.fresh()).collect())
    }

    fn constant(&mut self, bits: u64) -> Reg {
        *self.constants.entry(bits).or_insert_with(|| {
            self.code.constants.push(bits);
            Reg(-(self.code.constants.len() as i32))
        })
    }

    fn map(&mut self, apply: Lanewise, args: &[Reg]) -> Reg {
        let (out, args) = (self.fresh(), std::array::from_fn(|at| *args.get(at).unwrap_or(&ZERO)));
        self.emit(Op::Map { apply, out, args });
        out
    }

    /// Applies an operation to each component. A scalar argument serves for all of them.
    fn map_each(&mut self, apply: Lanewise, args: &[&[Reg]]) -> Regs {
        let components = 0..args.iter().map(|arg| arg.len()).max().unwrap_or(0);
        let pick = |at: usize| args.iter().map(|arg| arg[at % arg.len()]).collect::<Vec<_>>();
        components.map(|at| self.map(apply, &pick(at))).collect()
    }

    fn locate(&mut self, span: Span) {
        self.line = self.source.line_of(span).unwrap_or(self.line);
    }

    /// The site of the present line.
    fn site(&mut self, role: Role) -> usize {
        let site = Site { line: self.line, caller: self.frame.caller, role };
        *self.sites.entry(site).or_insert_with(|| {
            self.code.sites.push(site);
            self.code.sites.len() - 1
        })
    }

    fn shape(&self, ty: Handle<Type>) -> Result<Shape> {
        self.shapes[ty.index()].clone()
    }

    fn shape_of(&self, expression: Handle<Expression>) -> Result<Shape> {
        match &self.frame.info[expression].ty {
            TypeResolution::Handle(ty) => self.shape(*ty),
            TypeResolution::Value(inner) => Shape::new(inner, &self.shapes, self.module.to_ctx()),
        }
    }
}

/// How many scalars a value has, if the checker can hold so many.
fn scalars(shape: &Shape) -> Result<usize> {
    match shape.scalars() {
        count @ ..=MOST_SCALARS => Ok(count as usize),
        _ => Err(Error::unmodelled(format_args!("a value of over {MOST_SCALARS} scalars"))),
    }
}

/// For what naga's IR has and the checker lacks. It is named by its variant.
fn unmodelled(construct: &impl std::fmt::Debug) -> Error {
    let text = format!("{construct:?}");
    let name = text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    Error::unmodelled(format_args!("the operation {name}"))
}
