//! Statements: control flow, calls, barriers, atomics and subgroup operations.

use naga::{
    AtomicFunction, BinaryOperator, Block, CollectiveOperation, Direction, Expression, Function,
    GatherMode, Handle, MathFunction, Statement, SubgroupOperation, SwitchCase, SwitchValue,
};

use super::{Frame, Item, Lowerer, ZERO, unmodelled};
use crate::Result;
use crate::code::{Barrier, Case, Op, Reg, Regs, Role, SubgroupOp, Update};
use crate::lanewise::{self, Bits, lanewise};

type Expr = Handle<Expression>;

impl Lowerer<'_> {
    pub(super) fn statements(&mut self, block: &Block) -> Result<()> {
        for (statement, &span) in block.span_iter() {
            self.locate(span);
            self.statement(statement)?;
            self.operations += 1;
            self.check_size()?;
        }
        Ok(())
    }

    fn block(&mut self, block: &Block) -> Result<Vec<Op>> {
        self.scoped(|this| this.collect(|this| this.statements(block)))
    }

    fn define(&mut self, expression: Expr, regs: Regs) {
        self.frame.items[expression.index()] = Some(Item::Value(regs));
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match *statement {
            Statement::Emit(ref expressions) => {
                for handle in expressions.clone() {
                    self.locate(self.frame.function.expressions.get_span(handle));
                    self.frame.items[handle.index()] = Some(self.evaluate(handle)?);
                    self.check_size()?;
                }
            }
            Statement::Block(ref block) => self.scoped(|this| this.statements(block))?,
            Statement::If { condition, ref accept, ref reject } => {
                let condition = self.value(condition)?[0];
                let (accept, reject) = (self.block(accept)?, self.block(reject)?);
                self.emit(Op::If { condition, accept, reject });
            }
            Statement::Switch { selector, ref cases } => {
                let selector = self.value(selector)?[0];
                let cases = cases.iter().map(|case| self.case(case)).collect::<Result<_>>()?;
                self.emit(Op::Switch { selector, cases });
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                self.scoped(|this| this.repeat(body, continuing, break_if))?;
            }
            Statement::Break => self.emit(Op::Break),
            Statement::Continue => self.emit(Op::Continue),
            Statement::Return { value } => {
                if let Some(value) = value {
                    let value = self.value(value)?;
                    self.assign(&self.frame.result.clone(), &value);
                }
                self.emit(Op::Return);
            }
            Statement::Call { function, ref arguments, result } => {
                self.call(function, arguments, result)?
            }
            Statement::Store { pointer, value } => {
                let (place, value) = (self.pointer(pointer)?, self.value(value)?);
                self.store(&place, value)?;
            }
            Statement::Atomic { pointer, fun, value, result } => {
                self.atomic(pointer, fun, value, result)?
            }
            Statement::ControlBarrier(flags) => self.barrier(match flags {
                naga::Barrier::WORK_GROUP => Barrier::Workgroup,
                naga::Barrier::STORAGE => Barrier::Storage,
                naga::Barrier::SUB_GROUP => Barrier::Subgroup,
                naga::Barrier::TEXTURE => Barrier::Texture,
                _ => return Err(unmodelled(statement)),
            }),
            Statement::WorkGroupUniformLoad { pointer, result } => {
                let place = self.pointer(pointer)?;
                self.barrier(Barrier::Workgroup);
                let value = self.load(&place)?;
                self.barrier(Barrier::Workgroup);
                self.define(result, value);
            }
            Statement::SubgroupBallot { result, predicate } => {
                let vote = match predicate {
                    Some(predicate) => self.value(predicate)?[0],
                    None => self.constant(true.encode()),
                };
                let words =
                    (0..4).map(|word| self.subgroup(SubgroupOp::Ballot(word), vote)).collect();
                self.define(result, words);
            }
            Statement::SubgroupGather { mode, argument, result } => {
                let op = self.gather(mode)?;
                self.subgroup_each(op, argument, result)?;
            }
            Statement::SubgroupCollectiveOperation { op, collective_op, argument, result } => {
                let op = self.collective(op, collective_op, argument)?;
                self.subgroup_each(op, argument, result)?;
            }
            _ => return Err(unmodelled(statement)),
        }
        Ok(())
    }

    fn case(&mut self, case: &SwitchCase) -> Result<Case> {
        let value = match case.value {
            SwitchValue::I32(value) => Some(value.encode()),
            SwitchValue::U32(value) => Some(value.encode()),
            SwitchValue::Default => None,
        };
        Ok(Case { value, body: self.block(&case.body)?, falls_through: case.fall_through })
    }

    /// The body's values live on in the continuing block, so the two share a scope.
    fn repeat(&mut self, body: &Block, continuing: &Block, break_if: Option<Expr>) -> Result<()> {
        let line = self.line;
        let body = self.collect(|this| this.statements(body))?;
        let continuing = self.collect(|this| {
            this.statements(continuing)?;
            if let Some(condition) = break_if {
                let condition = this.value(condition)?[0];
                this.emit(Op::If { condition, accept: vec![Op::Break], reject: Vec::new() });
            }
            Ok(())
        })?;
        self.emit(Op::Loop { body, continuing, line });
        Ok(())
    }

    fn call(
        &mut self,
        function: Handle<Function>,
        arguments: &[Expr],
        result: Option<Expr>,
    ) -> Result<()> {
        let arguments = arguments.iter().map(|&arg| self.item(arg)).collect::<Result<_>>()?;
        let mut frame =
            Frame::new(&self.module.functions[function], &self.info[function], arguments);
        frame.caller = Some(self.site(Role::Call));
        if let Some(returned) = &frame.function.result {
            frame.result = self.fresh_value(&self.shape(returned.ty)?)?;
        }
        let (caller, line) = (std::mem::replace(&mut self.frame, frame), self.line);
        let body = self.scoped(|this| this.collect(Self::function_body))?;
        let callee = std::mem::replace(&mut self.frame, caller);
        self.line = line;
        self.emit(Op::Call(body));
        if let Some(result) = result {
            self.define(result, callee.result);
        }
        Ok(())
    }

    fn barrier(&mut self, barrier: Barrier) {
        self.code.uses_subgroups |= barrier == Barrier::Subgroup;
        let site = self.site(Role::Check);
        self.emit(Op::Barrier { barrier, site });
    }

    fn atomic(
        &mut self,
        pointer: Expr,
        function: AtomicFunction,
        value: Expr,
        result: Option<Expr>,
    ) -> Result<()> {
        let (place, scalar) = (self.pointer(pointer)?, self.scalar_of(value)?);
        let mut args = [self.value(value)?[0], ZERO];
        let apply = match function {
            AtomicFunction::Add => lanewise::binary(BinaryOperator::Add, scalar),
            AtomicFunction::Subtract => lanewise::binary(BinaryOperator::Subtract, scalar),
            AtomicFunction::And => lanewise::binary(BinaryOperator::And, scalar),
            AtomicFunction::InclusiveOr => lanewise::binary(BinaryOperator::InclusiveOr, scalar),
            AtomicFunction::ExclusiveOr => lanewise::binary(BinaryOperator::ExclusiveOr, scalar),
            AtomicFunction::Min => lanewise::math(MathFunction::Min, scalar),
            AtomicFunction::Max => lanewise::math(MathFunction::Max, scalar),
            AtomicFunction::Exchange { compare: None } => Some(lanewise!(|_: u64, new: u64| new)),
            AtomicFunction::Exchange { compare: Some(expected) } => {
                args[1] = self.value(expected)?[0];
                Some(lanewise!(|old: u64, new: u64, expected: u64| if old == expected {
                    new
                } else {
                    old
                }))
            }
        };
        let apply = apply.ok_or_else(|| unmodelled(&function))?;
        let mut returned = vec![self.fresh()];
        let transfer = self.transfer(&place, &returned, Role::Check)?;
        self.emit(Op::Update(Box::new(Update { transfer, apply, args })));
        if let AtomicFunction::Exchange { compare: Some(_) } = function {
            returned.push(self.map(lanewise!(|a: u64, b: u64| a == b), &[returned[0], args[1]]));
        }
        if let Some(result) = result {
            self.define(result, returned.into());
        }
        Ok(())
    }

    fn gather(&mut self, mode: GatherMode) -> Result<SubgroupOp> {
        let (partner, operand): (fn(u64, u64) -> u64, _) = match mode {
            GatherMode::BroadcastFirst => return Ok(SubgroupOp::First),
            GatherMode::Broadcast(id) | GatherMode::Shuffle(id) => (|_, id| id, id),
            GatherMode::ShuffleDown(delta) => (u64::wrapping_add, delta),
            GatherMode::ShuffleUp(delta) => (u64::wrapping_sub, delta),
            GatherMode::ShuffleXor(mask) => (|own, mask| own ^ mask, mask),
            GatherMode::QuadBroadcast(id) => (|own, id| own & !3 | id & 3, id),
            GatherMode::QuadSwap(direction) => {
                let mask = match direction {
                    Direction::X => 1,
                    Direction::Y => 2,
                    Direction::Diagonal => 3,
                };
                return Ok(SubgroupOp::Shuffle(|own, mask| own ^ mask, self.constant(mask)));
            }
        };
        Ok(SubgroupOp::Shuffle(partner, self.value(operand)?[0]))
    }

    fn collective(
        &mut self,
        op: SubgroupOperation,
        extent: CollectiveOperation,
        value: Expr,
    ) -> Result<SubgroupOp> {
        use SubgroupOperation::*;
        let scalar = self.scalar_of(value)?;
        let apply = match op {
            All | And => lanewise::binary(BinaryOperator::And, scalar),
            Any | Or => lanewise::binary(BinaryOperator::InclusiveOr, scalar),
            Xor => lanewise::binary(BinaryOperator::ExclusiveOr, scalar),
            Add => lanewise::binary(BinaryOperator::Add, scalar),
            Mul => lanewise::binary(BinaryOperator::Multiply, scalar),
            Min => lanewise::math(MathFunction::Min, scalar),
            Max => lanewise::math(MathFunction::Max, scalar),
        };
        let apply = apply.ok_or_else(|| unmodelled(&op))?;
        Ok(match (extent, op) {
            (CollectiveOperation::Reduce, _) => SubgroupOp::Reduce(apply),
            (CollectiveOperation::InclusiveScan, _) => SubgroupOp::InclusiveScan(apply),
            (CollectiveOperation::ExclusiveScan, Add) => SubgroupOp::ExclusiveScan(apply, ZERO),
            (CollectiveOperation::ExclusiveScan, Mul) => {
                SubgroupOp::ExclusiveScan(apply, self.one(scalar)?)
            }
            (CollectiveOperation::ExclusiveScan, _) => return Err(unmodelled(&extent)),
        })
    }

    fn subgroup(&mut self, op: SubgroupOp, value: Reg) -> Reg {
        self.code.uses_subgroups = true;
        let out = self.fresh();
        self.emit(Op::Subgroup { op, out, value });
        out
    }

    fn subgroup_each(&mut self, op: SubgroupOp, value: Expr, result: Expr) -> Result<()> {
        let components = self.value(value)?.iter().map(|&reg| self.subgroup(op, reg)).collect();
        self.define(result, components);
        Ok(())
    }
}
