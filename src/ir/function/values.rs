//! Values: their names, operands and uses.

use std::iter::successors;

use cranelift_entity::EntityList;
use smallvec::SmallVec;

use super::{Block, Edit, Function, Value, ValueData, growth};
use crate::ir::{Annotations, Constant, ConstantKind, Flags, Global, Int, Op, Text, Type};

impl Function {
    /// A new instruction, not yet in a block.
    pub fn create(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.make_room();
        self.values.push(ValueData {
            op,
            ty,
            flags: Flags::empty(),
            last_arity: 0,
            block: None.into(),
            previous: None.into(),
            next: None.into(),
            operands: self.uses.add(operands),
            targets: EntityList::new(),
            position: 0,
            annotations: Annotations::default(),
        })
    }

    /// Gives its form to a value that was created without operands, and is in no block yet.
    pub fn fill(&mut self, inst: Value, op: Op, operands: &[Value], targets: &[Block]) {
        debug_assert!(!self.is_placed(inst) && self.operands(inst).is_empty());
        let data = &mut self.values[inst];
        (data.op, data.targets) = (op, EntityList::from_slice(targets, &mut self.targets));
        self.uses.set_all(inst, &mut data.operands, operands);
        (0..targets.len()).for_each(|index| self.entry_places.note(inst, targets, index));
    }

    /// A copy of an instruction, with its name and debug records, not yet in a block.
    pub fn duplicate(&mut self, original: Value) -> Value {
        let operands = SmallVec::<[Value; 8]>::from_slice(self.operands(original));
        let data = self.values[original].clone();
        self.make_room();
        let copy = self.values.push(ValueData {
            block: None.into(),
            operands: self.uses.add(&operands),
            targets: data.targets.deep_clone(&mut self.targets),
            ..data
        });
        self.name_after(copy, original);
        self.add_debug_records(copy, self.debug[original].clone());
        copy
    }

    fn make_room(&mut self) {
        if self.values.len() >= self.room {
            let more = growth(self.values.len());
            self.room = self.values.len() + more;
            self.values.reserve_exact(more);
            self.uses.reserve(more);
        }
    }

    /// As spelled after the `%`; empty if it is numbered. The printer makes names unique.
    pub fn name(&self, value: Value) -> &Text {
        &self.names[self.name_indices[value] as usize]
    }

    pub fn set_name(&mut self, value: Value, name: Text) {
        let index = self.add_name(name);
        self.set_name_index(value, index);
    }

    pub(super) fn add_name(&mut self, name: Text) -> u32 {
        if name.is_empty() {
            return 0;
        }
        self.names.push(name);
        self.names.len() as u32 - 1
    }

    pub fn name_after(&mut self, value: Value, model: Value) {
        self.set_name_index(value, self.name_indices[model]);
    }

    fn set_name_index(&mut self, value: Value, index: u32) {
        self.touch(value);
        if self.name_indices[value] != index {
            if self.name_indices.get(value).is_none() {
                self.name_indices.resize(self.room);
            }
            self.name_indices[value] = index;
        }
    }

    /// The one value that stands for this constant.
    pub fn intern(&mut self, constant: Constant) -> Value {
        if let Some(value) = self.interned(&constant) {
            return value;
        }
        let value = self.create(Op::Constant(self.constants.len() as u32), constant.ty, &[]);
        if self.constants.len() == self.constants.capacity() {
            self.constants.reserve_exact(growth(self.constants.len()));
        }
        self.constants.insert(constant, value);
        value
    }

    /// The same, if the function has ever had that constant.
    pub(super) fn interned(&self, constant: &Constant) -> Option<Value> {
        self.constants.get(constant).copied()
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<&Constant> {
        let Op::Constant(index) = self[value].op else { return None };
        self.constants.get_index(index as usize).map(|(constant, _)| constant)
    }

    /// The constants that are in use.
    pub fn constants(&self) -> impl Iterator<Item = (&Constant, Value)> {
        self.constants_that(|_| true)
    }

    /// Those of them that pass a test, which is quicker to ask than whether they are in use.
    pub fn constants_that(
        &self,
        test: impl Fn(&Constant) -> bool,
    ) -> impl Iterator<Item = (&Constant, Value)> {
        let all = self.constants.iter().map(|(constant, &value)| (constant, value));
        all.filter(move |&(constant, value)| test(constant) && self.is_used(value))
    }

    /// The value of a constant integer, or of every lane of a constant vector.
    #[inline]
    pub fn int(&self, value: Value) -> Option<Int> {
        self.constant(value)?.as_int()
    }

    #[inline(always)]
    pub fn operands(&self, user: Value) -> &[Value] {
        self.uses.operands(self[user].operands)
    }

    #[inline]
    pub fn types_of(&self, values: &[Value]) -> SmallVec<[Type; 8]> {
        let mut types = SmallVec::new();
        values.iter().for_each(|&value| types.push(self[value].ty));
        types
    }

    /// The operator and operands that compute a value, seeing through the fields of checked arithmetic.
    #[inline(always)]
    pub fn operation(&self, value: Value) -> (Op, &[Value]) {
        let (op, operands) = (self[value].op, self.operands(value));
        if let Op::ExtractValue(path) = op {
            self.field(operands[0], path[0]).unwrap_or((op, operands))
        } else {
            (op, operands)
        }
    }

    fn field(&self, checked: Value, index: u32) -> Option<(Op, &[Value])> {
        Some((self[checked].op.fields()?[index as usize], self.operands(checked)))
    }

    /// The user of a value that has one use.
    pub fn sole_user(&self, value: Value) -> Option<Value> {
        if self.use_count(value) == 1 { self.users(value).next() } else { None }
    }

    pub fn use_count(&self, value: Value) -> usize {
        self.uses.count(value)
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.use_count(value) > 0
    }

    pub fn set_operand(&mut self, user: Value, index: usize, value: Value) {
        self.record(Edit::Changed(user));
        self.touch(self.operands(user)[index]);
        self.uses.set(self[user].operands, index, value);
    }

    pub fn set_operands(&mut self, user: Value, operands: &[Value]) {
        self.record(Edit::Changed(user));
        self.touch_operands(user);
        self.uses.set_all(user, &mut self.values[user].operands, operands);
    }

    /// Has an instruction promise more, which leaves true all that is known of it.
    pub fn add_flags(&mut self, inst: Value, flags: Flags) {
        self.touch(inst);
        self.values[inst].flags |= flags;
    }

    pub fn replace_all_uses(&mut self, old: Value, new: Value) {
        if old != new {
            self.touch(old);
            self.uses.name_heir(old, new);
            while let Some((user, index)) = { self.uses(old).next() } {
                self.record(Edit::Changed(user));
                self.uses.set(self[user].operands, index, new);
            }
        }
    }

    /// What stands for `value` now: itself, what replaced it, or nothing if it was just removed.
    pub fn survivor(&self, value: Value) -> Option<Value> {
        self.heirs(value).find(|&value| self.exists(value))
    }

    /// A value, what took over its uses, what took over those, and so on.
    pub fn heirs(&self, value: Value) -> impl Iterator<Item = Value> {
        successors(Some(value), |&value| self.uses.heir(value)).take(self.values.len())
    }

    /// Whether it is a constant, a parameter or an instruction in a block.
    pub fn exists(&self, value: Value) -> bool {
        match self[value].op {
            Op::Constant(_) => true,
            Op::Param(index) => self.params.get(index as usize) == Some(&value),
            _ => self.is_placed(value),
        }
    }

    /// The function that a call names directly.
    #[inline]
    pub fn callee(&self, call: Value) -> Option<Global> {
        if !self[call].op.is_call() {
            return None;
        }
        let &callee = self.operands(call).last()?;
        if let ConstantKind::Global(global) = self.constant(callee)?.kind { Some(global) } else { None }
    }

    pub fn arguments(&self, call: Value) -> &[Value] {
        &self.operands(call)[..self[call].call().map_or(0, |call| call.arguments.len())]
    }
}
