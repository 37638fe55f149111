//! Stack slots, and which object a pointer leads to.

use super::keywords::is_volatile;
use super::memory::{Contents, Object};
use super::value::lane_width;
use super::world::PAGE;
use super::{Background, Datum, Lane, Machine, Provenance, Side, Stop};
use crate::ir::{Int, Type, Value};

/// It is several times a whole stack, so only a random count gives a larger slot.
const MAX_SLOT: u64 = 1 << 26;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Location {
    pub object: Provenance,
    pub offset: u64,
}

impl Machine<'_> {
    /// Looks at an object of either kind.
    pub fn inspect<T>(&self, object: Provenance, look: impl FnOnce(&Object) -> T) -> Option<T> {
        match object {
            Provenance::Outer(index) => Some(look(&self.world.object(index))),
            Provenance::Local(index) => Some(look(&self.slots[index as usize].0)),
            Provenance::None | Provenance::Any => None,
        }
    }

    pub fn contents(&mut self, object: Provenance) -> &mut Contents {
        match object {
            Provenance::Local(index) => &mut self.slots[index as usize].1,
            Provenance::Outer(index) => {
                for missing in self.outer.len() as u32..=index {
                    self.outer.push(Contents::new(&self.world.object(missing)));
                }
                &mut self.outer[index as usize]
            }
            Provenance::None | Provenance::Any => unreachable!("only located pointers have contents"),
        }
    }

    /// The object that `pointer` belongs to, which for one made from an integer goes by `size` bytes there.
    pub fn owner(&self, pointer: Lane, size: u64) -> Provenance {
        if pointer.provenance != Provenance::Any {
            return pointer.provenance;
        }
        let slots = (0..self.slots.len() as u32).map(Provenance::Local);
        let holds = |&object: &Provenance| {
            self.inspect(object, |object| object.offset_of(pointer.bits, size).is_some()) == Some(true)
        };
        slots
            .chain((0..self.world.object_count()).map(Provenance::Outer))
            .find(holds)
            .unwrap_or(Provenance::Any)
    }

    /// Where `size` bytes at `pointer` are.
    pub fn locate(&self, pointer: Lane, size: u64) -> Result<Location, Stop> {
        let address =
            pointer.defined().ok_or(Stop::Undefined("an access through an undef or poison pointer"))?;
        let object = self.owner(pointer, size);
        match self.inspect(object, |object| object.offset_of(address, size)) {
            Some(Some(offset)) => Ok(Location { object, offset }),
            Some(None) => Err(Stop::Undefined("an access outside the object that the pointer belongs to")),
            None => Err(Stop::Undefined("an access through a null or dangling pointer")),
        }
    }

    /// Where an access leads that is in no object, and yet may be defined: one through a pointer that
    /// is made from a number, or through null where that is an address like any other.
    pub(super) fn locate_device(&mut self, inst: Value, pointer: Lane, size: u64) -> Option<Location> {
        let (func, address) = (self.func(), pointer.defined()?);
        let is_elsewhere =
            |&operand: &Value| func[operand].ty.address_space().is_some_and(|space| space != 0);
        let null_is_valid = self.has_attribute("null_pointer_is_valid")
            || is_volatile(&func[inst])
            || func.operands(inst).iter().any(is_elsewhere);
        match pointer.provenance {
            Provenance::None if null_is_valid && address.unsigned() < PAGE.into() => {}
            Provenance::Any if self.side == Side::Source => {
                self.doubt("it accesses memory by a bare address")
            }
            Provenance::Any => {}
            _ => return None,
        }
        let object = self.world.page(address)?;
        self.ledger.claim(object, "a new access by a bare address");
        Some(Location { object, offset: self.inspect(object, |page| page.offset_of(address, size))?? })
    }

    pub(super) fn check_alignment(&mut self, pointer: Lane, align: u64) -> Result<(), Stop> {
        let aligned = pointer.bits.unsigned().is_multiple_of(align.max(1).into());
        // A slot that happens to be aligned well enough could as well be placed where it is not.
        let assured = |object: &Object| object.address.trailing_zeros() >= align.trailing_zeros();
        if aligned && pointer.is_local() && self.inspect(pointer.provenance, assured) == Some(false) {
            self.doubt("a stack slot may be misaligned");
        }
        if aligned { Ok(()) } else { Err(Stop::Undefined("a misaligned access")) }
    }

    /// A new stack slot, aligned no better than it must be.
    pub(super) fn push_slot(&mut self, size: u64, align: u64, ty: Type) -> Result<Lane, Stop> {
        let width = lane_width(self.cx(), ty)?;
        let quarter = (1u128 << (width - 1)) >> 1;
        let start = self.slots.last().map_or(0, |(last, _)| last.address + u128::from(last.size) + 16);
        let address = start.max(quarter).next_multiple_of(2 * u128::from(align)) + u128::from(align);
        if size > MAX_SLOT || address + u128::from(size) >= 2 * quarter {
            return Err(Stop::Exotic("a very large stack slot"));
        }
        let object = Object { address, private: true, ..Object::new(size, Background::Undef) };
        let contents = Contents::new(&object);
        self.slots.push((object, contents));
        Ok(Lane::pointer(Int::new(width, address), Provenance::Local(self.slots.len() as u32 - 1)))
    }

    pub(super) fn alloca(&mut self, inst: Value, content: Type) -> Result<Datum, Stop> {
        let func = self.func();
        let count = match func.operands(inst) {
            &[count] => self.definite(count, "an `alloca` of undef or poison size")?.unsigned(),
            _ => 1,
        };
        let each = self.cx().alloc_size(content).ok_or(Stop::Unsupported("a stack slot of no fixed size"))?;
        let size = u64::try_from(count.saturating_mul(each.into())).unwrap_or(u64::MAX);
        // Without an alignment, the target's preferred one holds.
        let written = func[inst].access().and_then(|access| access.align).map(|log| 1 << log);
        let align = written.unwrap_or(self.cx().abi_align(content).unwrap_or(1).max(16));
        let pointer = self.push_slot(size, align, func[inst].ty)?;
        self.slots.last_mut().expect("it was just made").0.align = written;
        let starts =
            |user| func.callee(user).is_some_and(|g| self.program.name(g).starts_with("llvm.lifetime.start"));
        let dormant = self.side == Side::Source
            && func
                .users(inst)
                .any(|user| starts(user) || func[user].op.is_pure() && func.users(user).any(starts));
        self.contents(pointer.provenance).alive = !dormant;
        Ok([pointer].into())
    }
}
