//! Loads, stores and atomic operations.

use smallvec::SmallVec;

use super::keywords::{has_keyword, is_volatile, keywords};
use super::lanewise::combiner;
use super::objects::Location;
use super::promise::Promise;
use super::value::{lane_count, leaves, reinterpret, to_bytes};
use super::{Background, Datum, Event, Lane, Machine, Provenance, Stop, Volatile, mix};
use crate::ir::{Flags, Op, Predicate, Type, Value, ValueData};

const ATOMICS: &str = "a change to atomic accesses, their orderings or their scopes";

impl Machine<'_> {
    fn size_of(&self, ty: Type) -> Result<u64, Stop> {
        self.cx().store_size(ty).ok_or(Stop::Unsupported("an access of no fixed size"))
    }

    fn read(&mut self, place: Location, ty: Type, promise: &Promise) -> Result<Datum, Stop> {
        let contents = self.contents(place.object);
        if let (Background::Arbitrary(key), None) = (contents.background, contents.written.get(place.offset))
        {
            self.world.prepare(key, place.offset, ty, promise)?;
        }
        let mut value = Datum::new();
        for (leaf, within) in leaves(self.cx(), ty)? {
            let start = place.offset + within;
            let bytes =
                (start..start + self.size_of(leaf)?).map(|offset| self.read_byte(place.object, offset));
            let mut bytes = bytes.collect::<Result<SmallVec<[Lane; 8]>, _>>()?;
            let has_local = |lanes: &[Lane]| lanes.iter().any(|lane| lane.is_local());
            let (had_local, lanes) = (has_local(&bytes), reinterpret(self.cx(), &mut bytes, leaf)?);
            if had_local && !has_local(&lanes) {
                self.doubt("part of the address of a stack slot is loaded");
            }
            value.extend(lanes);
        }
        Ok(value)
    }

    /// The bytes of a value in memory.
    fn image(&self, ty: Type, mut value: &[Lane]) -> Result<SmallVec<[Lane; 8]>, Stop> {
        let mut bytes = SmallVec::new();
        for (leaf, within) in leaves(self.cx(), ty)? {
            let lanes = value.split_off(..lane_count(leaf)).unwrap_or_default();
            bytes.resize(within as usize, self.padding(8));
            bytes.extend(to_bytes(self.cx(), lanes, |width| self.padding(width)));
        }
        bytes.resize(self.size_of(ty)? as usize, self.padding(8));
        Ok(bytes)
    }

    /// Runs a `load`, `store`, `atomicrmw`, `cmpxchg` or `fence`, which others may observe.
    pub(super) fn access(&mut self, inst: Value) -> Result<(Datum, Option<Event>), Stop> {
        let (func, cx) = (self.func(), self.cx());
        let (data, operands) = (&func[inst], func.operands(inst));
        let (acquire, release) = ordering(data);
        let (pointer, ty) = match data.op {
            Op::Fence => {
                self.ledger.step(manner(data), ATOMICS);
                return Ok((Datum::new(), Some(Event::Fence { acquire, release })));
            }
            Op::Load => (operands[0], data.ty),
            Op::Store => (operands[1], func[operands[0]].ty),
            _ => (operands[0], func[operands[1]].ty),
        };
        let (pointer, size) = (self.scalar(pointer)?, self.size_of(ty)?);
        let place = self.reach(inst, pointer, size, data.op != Op::Load)?;
        let align = match data.access() {
            Some(access) => access.align.map(|log| 1 << log).or(cx.abi_align(ty)),
            None => {
                let words = keywords(data);
                words.windows(2).find(|pair| pair[0] == "align").and_then(|pair| pair[1].parse().ok())
            }
        };
        self.check_alignment(pointer, align.unwrap_or(size))?;

        let volatile = is_volatile(data);
        let is_outer = matches!(place.object, Provenance::Outer(_));
        let (result, stored) = match data.op {
            Op::Load => {
                let promise = Promise::default().with_metadata(cx, data);
                let mut value = self.read(place, ty, &promise)?;
                // A device may answer each load in another way.
                let key = mix(("volatile", self.world.clock.get()));
                if volatile && is_outer && self.world.toss(key, 50) {
                    value = self.world.result(key, ty, &promise)?;
                    self.doubt("a volatile load may give another value than memory holds");
                }
                self.hold_to(&promise, ty, &mut value)?;
                (value, None)
            }
            Op::Store => (Datum::new(), Some(self.operand(operands[0])?)),
            _ => {
                let old = self.read(place, ty, &Promise::default())?;
                self.update(inst, ty, old)?
            }
        };
        let bytes = stored.map_or(Ok(SmallVec::new()), |value| self.image(ty, &value))?;
        if !bytes.is_empty() {
            self.write_bytes(place, &bytes)?;
        }

        let may_halt = data.op == Op::Store && !self.is_within("willreturn");
        let volatile = volatile.then(|| Volatile { pointer, size, stored: bytes.into_vec(), may_halt });
        // Nothing synchronizes through a variable that no thread writes.
        let is_fixed =
            self.inspect(place.object, |o| o.constant || o.steady && o.background == Background::Initializer);
        let visible = self.contents(place.object).shared && is_fixed == Some(false);
        if visible && data.access().is_none_or(|access| access.is_ordered()) {
            self.ledger.step((is_outer.then_some((place.object, place.offset)), size, manner(data)), ATOMICS);
        }
        let (acquire, release) = (acquire && visible, release && visible);
        let observed = volatile.is_some() || acquire || release;
        Ok((result, observed.then_some(Event::Access { volatile, acquire, release })))
    }

    /// The result of an `atomicrmw` or `cmpxchg` that found `old`, and what it stores.
    fn update(&mut self, inst: Value, ty: Type, old: Datum) -> Result<(Datum, Option<Datum>), Stop> {
        let func = self.func();
        let (data, operands) = (&func[inst], func.operands(inst));
        let given = self.operand(operands[1])?;
        if data.op == Op::CmpXchg {
            let equal = self.lanewise(
                Op::ICmp(Predicate::Eq),
                Flags::empty(),
                ty,
                Type::bool(),
                &[old[0], given[0]],
            )?;
            let success = equal.defined().ok_or(Stop::Exotic("a `cmpxchg` of undef or poison"))?;
            if has_keyword(data, "weak") {
                self.doubt("a weak `cmpxchg` may fail");
            }
            let stored = if success.is_one() { Some(self.operand(operands[2])?) } else { None };
            return Ok(([old[0], equal].into_iter().collect(), stored));
        }
        let name = match keywords(data).into_iter().find(|&word| word != "volatile").unwrap_or_default() {
            "xchg" => return Ok((old, Some(given))),
            "max" => "smax",
            "min" => "smin",
            "usub_sat" => "usub.sat",
            name => name,
        };
        let op = combiner(name, ty).ok_or(Stop::Unsupported("an unusual `atomicrmw`"))?;
        let new = old.iter().zip(&given).map(|(&a, &b)| self.lanewise(op, Flags::empty(), ty, ty, &[a, b]));
        let new = new.collect::<Result<_, _>>()?;
        Ok((old, Some(new)))
    }
}

/// A hash of the kind of an atomic instruction, its orderings and its scope.
fn manner(inst: &ValueData) -> u64 {
    let matters = |word: &&str| {
        word.starts_with("syncscope")
            || matches!(*word, "monotonic" | "acquire" | "release" | "acq_rel" | "seq_cst" | "weak")
    };
    mix((inst.op, keywords(inst).into_iter().filter(matters).collect::<Vec<_>>()))
}

/// Whether an access acquires, and whether it releases.
fn ordering(inst: &ValueData) -> (bool, bool) {
    let words = keywords(inst);
    let has = |word| words.contains(&word);
    let both = has("acq_rel") || has("seq_cst");
    ((both || has("acquire")) && inst.op != Op::Store, (both || has("release")) && inst.op != Op::Load)
}
