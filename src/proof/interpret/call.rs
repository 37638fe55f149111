//! Calls: finding the callee, and deciding whether it is run or stands for unknown code.

use super::compute::Typed;
use super::invocation::Invocation;
use super::promise::Promise;
use super::{Callee, Datum, Event, Lane, Machine, Provenance, REWRITING, Stop};
use crate::ir::{ConstantKind, Flags, Function, Global, Text, TypeKind, Value};

impl<'a> Machine<'a> {
    pub(super) fn call(&mut self, inst: Value) -> Result<Option<Event>, Stop> {
        let (func, site) = (self.func(), self.site(inst));
        let (&callee, operands) = func.operands(inst).split_last().expect("a call has a callee");
        let mut arguments = self.typed_operands(operands)?.into_vec();
        for (index, (ty, value)) in arguments.iter_mut().enumerate() {
            let mut promise = Promise::of_attributes(site.of_argument(index));
            promise.dereferenceable = promise.dereferenceable.max(site.copied(index).unwrap_or(0));
            self.hold_to(&promise, *ty, value)?;
            if func[inst].flags.intersects(Flags::FAST) {
                self.apply_float_flags_to_all(func[inst].flags, *ty, value);
                self.doubt("it makes a call with fast-math flags");
            }
        }

        let is_intrinsic =
            func.callee(inst).is_some_and(|callee| self.program.name(callee).starts_with("llvm."));
        self.record_tail(
            site,
            &arguments.iter().map(|(_, value)| &value[..]).collect::<Vec<_>>(),
            is_intrinsic,
        );
        if !func[inst].flags.is_empty() {
            let callee = func.callee(inst).map(|callee| self.program.name(callee));
            for flag in func[inst].flags & REWRITING {
                self.ledger.claim((callee, flag), "a new fast-math flag on a call");
            }
        }

        let global = match (func.callee(inst), func.constant(callee).map(|constant| &constant.kind)) {
            (Some(global), _) if self.cx().signature(global).is_some() => global,
            (_, Some(ConstantKind::Other { text, .. })) => {
                return self.call_unknown(site, Callee::Named(text.as_ref().into()), arguments);
            }
            _ => {
                let pointer = self.scalar(callee)?;
                match self.function_at(pointer)? {
                    Some(global) => global,
                    None => return self.call_unknown(site, Callee::Pointer(pointer), arguments),
                }
            }
        };
        self.call_global(inst, global, arguments)
    }

    fn function_at(&self, pointer: Lane) -> Result<Option<Global>, Stop> {
        if pointer.defined().is_none_or(|address| address.is_zero()) {
            return Err(Stop::Undefined("a call of null, undef or poison"));
        }
        let name = self.inspect(self.owner(pointer, 1), |object| {
            if object.address == pointer.bits.unsigned() {
                self.program.global(object.name.as_ref()?)
            } else {
                None
            }
        });
        Ok(name.flatten().filter(|&global| self.cx().signature(global).is_some()))
    }

    fn call_global(
        &mut self,
        inst: Value,
        global: Global,
        arguments: Vec<Typed>,
    ) -> Result<Option<Event>, Stop> {
        let (name, mut site) = (self.program.name(global), self.site(inst));
        if let Some(intrinsic) = name.strip_prefix("llvm.") {
            self.record_pledges(site, |position| (name, position));
            return self.intrinsic(inst, intrinsic, arguments);
        }
        let signature = self.cx().signature(global).expect("the callee is a function");
        let convention = |spelled: &'a Text| if spelled == "ccc" { "" } else { spelled.as_str() };
        if convention(&signature.convention) != convention(&site.call.convention) {
            return Err(Stop::Undefined("a call with the wrong calling convention"));
        }
        let variadic = matches!(signature.ty.kind(), TypeKind::Function { variadic: true, .. });
        let exact = !self.cx().is_interposable(global);
        let body = if exact { self.program.body(global) } else { None };
        let wanted = self.scope.deep || self.scope.entered.contains(name);
        match body {
            Some(_) if signature.ty != site.call.ty && self.scope.entered.contains(name) => {
                return Err(Stop::Undefined("a call at the wrong function type"));
            }
            _ if signature.ty != site.call.ty => self.doubt("it calls a function at another type"),
            Some(body) if wanted && !variadic => return self.call_body(site, body, arguments).map(|()| None),
            Some(_) if !wanted => self.skipped_a_body = true,
            _ if signature.defined && exact => self.doubt("it calls a function that cannot be run"),
            _ if self.scope.altered.contains(name) => {
                self.doubt("the two modules declare a callee differently")
            }
            _ if self.scope.understood.contains(name) => {
                self.doubt("the change may rest on what a library function does")
            }
            _ => {}
        }
        if site.declared.is_none() && signature.ty == site.call.ty {
            self.doubt("it calls a known function through a pointer");
            site.declared = Some(signature);
        }
        self.call_unknown(site, Callee::Named(name.into()), arguments)
    }

    fn call_body(
        &mut self,
        site: Invocation<'a>,
        body: &'a Function,
        arguments: Vec<Typed>,
    ) -> Result<(), Stop> {
        // Its parameters may have moved, and their attributes with them.
        let name = self.program.name(body.global);
        self.record_pledges(site, |position| (name, position.min(2)));
        let first_slot = self.slots.len();
        let mut values: Vec<Datum> = Vec::new();
        for (index, (ty, value)) in arguments.iter().enumerate().take(body.params().len()) {
            let mut value = value.clone();
            if let Some(size) = site.copied(index)
                && ty.is_ptr()
            {
                let bytes = self.read_range(self.locate(value[0], size)?, size)?;
                value[0] =
                    self.push_slot(size, Promise::of_attributes(site.of_argument(index)).align.max(16), *ty)?;
                self.write_bytes(self.locate(value[0], size)?, &bytes)?;
            } else if ty.is_ptr()
                && site.argument_has(index, "noalias")
                && !self.is_only_way(value[0], &arguments)
            {
                self.doubt("it may break a callee's promise of `noalias`");
            }
            values.push(value);
        }
        self.enter(body, values, first_slot)
    }

    /// Whether a callee can reach the object of `pointer` through no other pointer.
    fn is_only_way(&mut self, pointer: Lane, arguments: &[Typed]) -> bool {
        let object = self.owner(pointer, 0);
        let passed = arguments.iter().flat_map(|(_, value)| value).filter(|lane| lane.provenance == object);
        if passed.count() != 1 || matches!(object, Provenance::None | Provenance::Any) {
            return false;
        }
        let contents = self.contents(object);
        !contents.shared && !contents.stored
    }
}
